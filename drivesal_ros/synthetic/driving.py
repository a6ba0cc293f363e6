"""How a generated driver moves along a route."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.vocabulary import Light
from drivesal_ros.synthetic.junction import Junction, Route
from drivesal_ros.synthetic.scenario import STEP_S

_HARDEST_BRAKING_MPS2 = 7.5
_RUNS_YELLOW_MPS2 = 4.5  # a driver who would have to brake harder for the light drives on
_SIDEWAYS_MPS2 = 2.2
_CLEARANCE_M = 0.3
_STANDING_GAP_M = 2.2
_FORESIGHT_STEPS = 30


@dataclass(frozen=True)
class Driver:
    """A way of driving."""

    cruise_mps: float
    start_mps: float = math.inf  # less, where the road ahead asks for it
    braking_mps2: float = 2.2
    speeding_up_mps2: float = 1.8
    headway_s: float = 1.3
    halts_s: tuple[float, float] = (0.0, 0.0)  # brakes to a halt between these times
    heeds: bool = True  # signals and other road users


@dataclass(frozen=True)
class Others:
    """The N road users whom a driver gives way to."""

    poses: Floats  # (T, N, 3)
    size_m: Floats  # (N, 3)


def drive(
    junction: Junction, route: Route, start_m: float, size_m: Floats, driver: Driver, others: Others
) -> Floats:
    """Distance along the route at each step."""
    steps, front_m = len(others.poses), float(size_m[0]) / 2
    obstacles = _obstacles(route, start_m, size_m, others) if driver.heeds else [[]] * steps
    lights = junction.lights(route.arm, np.arange(steps) * STEP_S)
    closed = ((lights == Light.RED) | (lights == Light.YELLOW)).tolist()
    line_m = junction.stop_line_m(route.arm) - front_m - 0.5
    stand_s = 1.0 if junction.has_stop_sign(route.arm) else 0.0
    turn_end_m = route.turn_end_m if route.side else -math.inf
    twice_braking = 2 * driver.braking_mps2

    along_m, speed_mps, travelled = float(start_m), min(driver.cruise_mps, driver.start_mps), []
    for step in range(steps):
        next_m = along_m + speed_mps * STEP_S * (step > 0)
        allowed = driver.cruise_mps**2  # each limit is a squared speed
        if along_m < turn_end_m:
            room_m = max(route.turn_start_m - next_m, 0)
            allowed = min(allowed, _SIDEWAYS_MPS2 * route.radius_m + twice_braking * room_m)
        if driver.heeds and (closed[step] or stand_s > 0):
            can_stop = speed_mps**2 < 2 * _RUNS_YELLOW_MPS2 * (line_m + 0.5 - along_m)
            if can_stop or (step == 0 and along_m < line_m):
                allowed = min(allowed, twice_braking * (line_m - next_m))
                stand_s -= STEP_S * (line_m - along_m < 0.3)
        for rear_m, their_mps in obstacles[step]:
            if rear_m > along_m:
                gap_m = rear_m - next_m - front_m - _STANDING_GAP_M - driver.headway_s * their_mps
                allowed = min(allowed, their_mps**2 + twice_braking * gap_m)
        wanted_mps = math.sqrt(max(allowed, 0))
        if driver.halts_s[0] <= step * STEP_S < driver.halts_s[1]:
            wanted_mps = min(wanted_mps, max(speed_mps - driver.braking_mps2 * STEP_S, 0))
        if step == 0:
            speed_mps = min(speed_mps, wanted_mps)
        else:
            wanted_mps = min(wanted_mps, speed_mps + driver.speeding_up_mps2 * STEP_S)
            speed_mps = max(wanted_mps, speed_mps - _HARDEST_BRAKING_MPS2 * STEP_S)
            along_m += speed_mps * STEP_S
        travelled.append(along_m)
    return np.array(travelled)


def _obstacles(route: Route, start_m: float, size_m: Floats, others: Others) -> list[list]:
    """For each step: the near end and the speed along the route of all that is, or nears, on it."""
    along_m, off_m, heading_rad = route.locate(others.poses[..., :2])
    half_length_m, half_width_m = others.size_m[:, :2].T / 2
    reach_m = size_m[1] / 2 + _CLEARANCE_M
    near = ((off_m < reach_m + half_length_m) & (along_m > start_m)).any(axis=0)
    along_m, off_m = along_m[:, near], off_m[:, near]
    half_length_m, half_width_m = half_length_m[near], half_width_m[near]

    angle_rad = others.poses[:, near, 2] - heading_rad[:, near]
    cos, sin = np.abs(np.cos(angle_rad)), np.abs(np.sin(angle_rad))
    on_route = off_m < reach_m + half_length_m * sin + half_width_m * cos
    rear_m = np.where(on_route, along_m - half_length_m * cos - half_width_m * sin, np.inf)
    followed = np.cos(angle_rad) > 0.8
    speed_mps = np.gradient(along_m, STEP_S, axis=0).clip(min=0) * (followed & on_route)

    crossing_m = np.where(followed, np.inf, rear_m)
    foreseen_m = minimum_filter1d(
        crossing_m, _FORESIGHT_STEPS, axis=0, mode="nearest", origin=-_FORESIGHT_STEPS // 2
    )
    return np.stack([np.minimum(rear_m, foreseen_m), speed_mps], axis=-1).tolist()
