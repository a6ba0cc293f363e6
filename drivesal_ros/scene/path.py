"""The path that the ego car is expected to take."""

from dataclasses import dataclass, replace

import numpy as np

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Intention, IntentionSource, TurnSignal
from drivesal_ros.settings.vehicle import VehicleSettings

STEP_M = 1.0
_ALONG_M = np.arange(0, 80 + STEP_M, STEP_M)
_TURN_RADIUS_M = 9.0
_TURN_CURVATURE_PER_M = 1 / 30  # tighter than a bend in the road
_MAX_CURVATURE_PER_M = 1 / 5


@dataclass(frozen=True)
class EgoPath:
    """A line on the ground from `base_link`'s origin, with a vertex every `STEP_M`."""

    points_m: Floats  # (M, 2)
    heading_rad: Floats  # (M,)
    intention: Intention = Intention.STRAIGHT
    intention_source: IntentionSource = IntentionSource.DEFAULT

    @classmethod
    def from_headings(cls, heading_rad: Floats) -> "EgoPath":
        """The path with these headings at its vertices."""
        middle_rad = (heading_rad[1:] + heading_rad[:-1]) / 2
        steps_m = STEP_M * np.column_stack([np.cos(middle_rad), np.sin(middle_rad)])
        return cls(np.vstack([[0, 0], steps_m.cumsum(axis=0)]), heading_rad)

    def locate(self, ground_m: Floats) -> tuple[Floats, Floats, Floats]:
        """For points (..., 2): distance along the path, offset to its left, its heading there."""
        gaps = (self.points_m**2).sum(axis=1) - 2 * ground_m @ self.points_m.T
        nearest = gaps.argmin(axis=-1)
        x, y = np.moveaxis(ground_m - self.points_m[nearest], -1, 0)
        heading_rad = self.heading_rad[nearest]
        cos, sin = np.cos(heading_rad), np.sin(heading_rad)
        return nearest * STEP_M + cos * x + sin * y, cos * y - sin * x, heading_rad

    def pose_at(self, along_m: Floats) -> tuple[Floats, Floats]:
        """Position (..., 2) and heading at distances along the path, straight on past its ends."""
        nearest = np.rint(along_m / STEP_M).clip(0, len(self.points_m) - 1).astype(int)
        heading_rad = self.heading_rad[nearest]
        tangent = np.stack([np.cos(heading_rad), np.sin(heading_rad)], axis=-1)
        rest_m = along_m - nearest * STEP_M
        return self.points_m[nearest] + rest_m[..., None] * tangent, heading_rad


def predict_path(ego: EgoState, stated: Intention | None, vehicle: VehicleSettings) -> EgoPath:
    """Carry on the present bend, fading with distance, or make the turn that was announced."""
    curvature_per_m = _curvature_per_m(ego, vehicle)
    intention, source = _intention(ego, stated, curvature_per_m)
    speed_mps = max(np.nan_to_num(ego.speed_mps), 0.0)
    fade_m = max(8.0, 2.5 * speed_mps)
    heading_rad = curvature_per_m * fade_m * (1 - np.exp(-_ALONG_M / fade_m))
    side = {Intention.STRAIGHT: 0, Intention.LEFT: 1, Intention.RIGHT: -1}[intention]
    if side and side * curvature_per_m < _TURN_CURVATURE_PER_M:
        # With no map, the turn is put where the car could have slowed down for it.
        start_m = 4.0 + max(speed_mps**2 - 9.0, 0.0) / 3.0
        heading_rad += side * ((_ALONG_M - start_m) / _TURN_RADIUS_M).clip(0, np.pi / 2)
    path = EgoPath.from_headings(heading_rad.clip(-np.pi / 2, np.pi / 2))
    return replace(path, intention=intention, intention_source=source)


def _curvature_per_m(ego: EgoState, vehicle: VehicleSettings) -> float:
    curvature_per_m = ego.yaw_rate_radps / max(ego.speed_mps, 2.0)
    if np.isfinite(ego.steering_rad) and not (ego.speed_mps > 2 and np.isfinite(curvature_per_m)):
        curvature_per_m = np.tan(ego.steering_rad) / vehicle.wheelbase_m
    return float(np.nan_to_num(curvature_per_m).clip(-_MAX_CURVATURE_PER_M, _MAX_CURVATURE_PER_M))


def _intention(
    ego: EgoState, stated: Intention | None, curvature_per_m: float
) -> tuple[Intention, IntentionSource]:
    if stated is not None:
        return stated, IntentionSource.TOPIC
    if ego.turn_signal in (TurnSignal.LEFT, TurnSignal.RIGHT):
        return Intention[ego.turn_signal.name], IntentionSource.TURN_SIGNAL
    if abs(curvature_per_m) >= _TURN_CURVATURE_PER_M:
        return Intention.LEFT if curvature_per_m > 0 else Intention.RIGHT, IntentionSource.STEERING
    return Intention.STRAIGHT, IntentionSource.DEFAULT
