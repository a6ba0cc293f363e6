"""The path that the ego car is expected to take."""

from dataclasses import dataclass, replace

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.transforms import wrap_angle
from drivesal_ros.scene.vocabulary import RIDERS, VEHICLES, Intention, IntentionSource, TurnSignal
from drivesal_ros.settings.vehicle import VehicleSettings

STEP_M = 1.0
_ALONG_M = np.arange(0, 80 + STEP_M, STEP_M)
_TURN_RADIUS_M = 9.0
_TURN_CURVATURE_PER_M = 1 / 30  # tighter than a bend in the road
_MAX_CURVATURE_PER_M = 1 / 5
_TOWN_MPS = 5.0  # turns a yaw rate into a bend where the speed is unknown

# How far the road may differ from the present bend, and how well a vehicle's axis shows it.
_CURVATURE_STD_AT_1_MPS, _CURVATURE_STD_SHARE = 0.012, 0.8
_SETTLING_M, _BEND_LENGTH_M = 8.0, 20.0
_AXIS_STD_RAD, _OFF_ROAD_M = 0.045, 6.0
_ASKEW_DRIVEN_RAD, _ASKEW_PARKED_RAD = 0.4, 0.2
_MOST_WITNESSES = 32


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


def predict_path(
    ego: EgoState, stated: Intention | None, vehicle: VehicleSettings, traffic: Agents | None = None
) -> EgoPath:
    """Make the turn that was announced. Else carry on the present bend, as `traffic` does."""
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
    elif traffic is not None:
        std_per_m = _CURVATURE_STD_AT_1_MPS / np.sqrt(max(speed_mps, 2.0))
        std_per_m += _CURVATURE_STD_SHARE * abs(curvature_per_m)
        heading_rad = _follow(traffic, heading_rad.clip(-np.pi / 2, np.pi / 2), std_per_m)
    path = EgoPath.from_headings(heading_rad.clip(-np.pi / 2, np.pi / 2))
    return replace(path, intention=intention, intention_source=source)


def _follow(traffic: Agents, prior_rad: Floats, curvature_std_per_m: float) -> Floats:
    """Vehicles ahead, driven or parked, mostly lie along the road. A Gaussian process fits them.

    One that is far from the path, or askew to it, counts for little.
    """
    vx_mps, vy_mps = traffic.velocity_mps.T
    driven = traffic.is_a(*VEHICLES, *RIDERS) & (np.hypot(vx_mps, vy_mps) > 2.0)
    axis_rad = np.where(traffic.is_a(*VEHICLES), traffic.yaw_rad, np.nan)
    axis_rad = np.where(driven, np.arctan2(vy_mps, vx_mps), axis_rad)
    x_m, y_m = traffic.position_m[:, :2].T
    rows = np.flatnonzero(np.isfinite(axis_rad + y_m) & (x_m > 0))
    rows = rows[np.lexsort((y_m[rows], x_m[rows] + 3 * np.abs(y_m[rows])))[:_MOST_WITNESSES]]

    def covariance(first_m: Floats, second_m: Floats) -> Floats:
        first, second = (
            curvature_std_per_m * m**2 / (m + _SETTLING_M) for m in (first_m, second_m)
        )
        apart = (first_m[:, None] - second_m) / _BEND_LENGTH_M
        return np.outer(first, second) * np.exp(-(apart**2) / 2)

    usual_rad = np.where(driven[rows], _ASKEW_DRIVEN_RAD, _ASKEW_PARKED_RAD)
    heading_rad = prior_rad
    for _ in range(3 if len(rows) else 0):
        path = EgoPath.from_headings(heading_rad)
        along_m, left_m, there_rad = path.locate(traffic.position_m[rows, :2])
        along_m = along_m.clip(0, _ALONG_M[-1])
        askew_rad = wrap_angle(2 * (axis_rad[rows] - there_rad)) / 2
        doubt = (1 + (left_m / _OFF_ROAD_M) ** 2) * (1 + (askew_rad / usual_rad) ** 2)
        weights = np.linalg.solve(
            covariance(along_m, along_m) + np.diag((_AXIS_STD_RAD * doubt) ** 2),
            there_rad + askew_rad - np.interp(along_m, _ALONG_M, prior_rad),
        )
        heading_rad = prior_rad + covariance(_ALONG_M, along_m) @ weights
    return heading_rad


def _curvature_per_m(ego: EgoState, vehicle: VehicleSettings) -> float:
    curvature_per_m = ego.yaw_rate_radps / (max(ego.speed_mps, 2.0) if ego.known else _TOWN_MPS)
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
