"""Ego motion from each of the message types that carry it."""

import math
from dataclasses import replace
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Intention, TurnSignal
from drivesal_ros.settings.inputs import EgoSettings

MAX_SPEED_MPS = 90.0
MAX_YAW_RATE_RADPS = 2.5
MAX_STEERING_RAD = 1.2
_MAX_SIDEWAYS_MPS = 3.0


def decode_ego(message: Any, settings: EgoSettings) -> EgoState:
    """The motion in a message of any type of `Role.EGO`, before `scaled`."""
    if hasattr(message, "state"):
        state = message.state
        return EgoState(state.speed, state.yaw_rate, state.steering, turn_signal(state.turn_signal))
    if hasattr(message, "longitudinal_velocity"):
        return EgoState(float(message.longitudinal_velocity), float(message.heading_rate))
    if hasattr(message, "data"):
        return EgoState(float(message.data))
    twist = message
    while hasattr(twist, "twist"):
        twist = twist.twist
    x, y = twist.linear.x, twist.linear.y
    if settings.twist_frame == "body":
        if abs(y * settings.speed_scale) > max(_MAX_SIDEWAYS_MPS, 0.3 * abs(x)):
            raise DrivesalError(
                f"The ego velocity is {x:.1f} forward and {y:.1f} sideways, which no car does. If "
                "it is along the map's axes, set inputs.ego.twist_frame to world."
            )
        return EgoState(x, twist.angular.z)
    speed = math.hypot(x, y)
    if hasattr(message, "pose"):
        heading_rad = yaw_of(message.pose.pose.orientation)
        speed = math.copysign(speed, x * math.cos(heading_rad) + y * math.sin(heading_rad))
    return EgoState(speed, twist.angular.z)


def scaled(ego: EgoState, settings: EgoSettings) -> tuple[EgoState, str | None]:
    """The state in our units, and a warning if a value that no car reaches was made unknown."""
    values = {
        "speed_mps": (ego.speed_mps * settings.speed_scale, MAX_SPEED_MPS),
        "yaw_rate_radps": (ego.yaw_rate_radps * settings.yaw_rate_scale, MAX_YAW_RATE_RADPS),
        "steering_rad": (ego.steering_rad, MAX_STEERING_RAD),
    }
    advice = {
        "speed_mps": "speed is {:.4g} m/s. For km/h, set inputs.ego.speed_scale to 0.27778.",
        "yaw_rate_radps": "yaw rate is {:.4g} rad/s. For degrees, set inputs.ego.yaw_rate_scale "
        "to 0.017453, or to -0.017453 if they run clockwise.",
        "steering_rad": "steering angle is {:.4g} rad. It must be that of the road wheels.",
    }
    warning, kept = None, dict[str, Any]()
    for name, (value, limit) in values.items():
        kept[name] = value if abs(value) <= limit else math.nan
        if abs(value) > limit:
            warning = f"Left out as implausible: the ego {advice[name].format(value)}"
    return replace(ego, **kept), warning


def between(before: EgoState, after: EgoState, weight: float) -> EgoState:
    """The state `weight` of the way from one to the other."""

    def mix(first: float, second: float) -> float:
        return first + weight * (second - first)

    return EgoState(
        mix(before.speed_mps, after.speed_mps),
        mix(before.yaw_rate_radps, after.yaw_rate_radps),
        mix(before.steering_rad, after.steering_rad),
        before.turn_signal,
    )


def turn_signal(value: int) -> TurnSignal:
    """The signal of our own message or of Autoware's, which number them alike."""
    return TurnSignal(value) if value in set(TurnSignal) else TurnSignal.UNKNOWN


def decode_intention(message: Any) -> Intention:
    """What an EgoIntention states."""
    if message.intention not in set(Intention):
        raise DrivesalError(f"{message.intention} is not one of EgoIntention's constants.")
    return Intention(message.intention)


def yaw_of(q: Any) -> float:
    """The heading of a quaternion; NaN if it is all zeros."""
    sin, cos = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    return math.atan2(sin, cos) if sin or cos else math.nan
