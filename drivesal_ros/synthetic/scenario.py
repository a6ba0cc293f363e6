"""A generated drive at the level of tracks: who is where, and when."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.transforms import planar, transform_points, wrap_angle
from drivesal_ros.scene.vocabulary import SIGNALS, Answer, Intention
from drivesal_ros.synthetic.junction import Junction, Route

STEP_S = 0.1
START_NS = 1_700_000_000_000_000_000
_ANNOUNCE_M = 30.0  # a turn is announced this far before it starts


@dataclass(frozen=True, eq=False)
class Scenario:
    """N actors and the ego car, sampled every `STEP_S` at T times. Poses are world x, y, heading.

    The heading of a light or sign is the direction in which its face points.
    """

    junction: Junction
    cast: Agents  # what never changes; of `position_m`, only the height is filled
    poses: Floats  # (T, N, 3)
    lights: Ints  # (T, N)
    driven: Bools  # (N,) has a driver, unlike a parked car
    our_signals: tuple[int, ...]  # tracks of the lights or signs that govern the ego car's arm
    ego_route: Route
    ego_along_m: Floats  # (T,)

    @property
    def duration_s(self) -> float:
        """The last time that can be asked for."""
        return (len(self.poses) - 1) * STEP_S

    def ego_pose(self, time_s: float) -> Floats:
        """The pose of `base_link`."""
        return self._at(self._ego_poses, time_s)

    def actor_poses(self, time_s: float) -> Floats:
        """The pose (N, 3) of each actor."""
        return self._at(self.poses, time_s)

    def ego_state(self, time_s: float) -> EgoState:
        """The ego car's speed and yaw rate."""
        x_mps, y_mps, yaw_rate_radps = self._at(self._ego_rates, time_s).tolist()
        return EgoState(float(np.hypot(x_mps, y_mps)), yaw_rate_radps)

    def intention(self, time_s: float) -> Intention:
        """The route's turn from shortly before it until it is nearly made; else straight."""
        route, along_m = self.ego_route, self._at(self.ego_along_m, time_s)
        announced = route.turn_start_m - _ANNOUNCE_M < along_m < route.turn_end_m - 2
        return route.intention if announced else Intention.STRAIGHT

    def to_stop_line_m(self, time_s: float) -> float:
        """From `base_link` on to the ego car's stop line; negative once past it."""
        line_m = self.junction.stop_line_m(self.ego_route.arm)
        return float(line_m - self._at(self.ego_along_m, time_s))

    def governing(self, time_s: float) -> tuple[int, ...]:
        """Tracks of the signals that bind the ego car: ours, until it is past the stop line."""
        return self.our_signals if self.to_stop_line_m(time_s) > 0 else ()

    def route_ahead(self, time_s: float, length_m: float = 80.0) -> Floats:
        """The ego car's true route in `base_link`: x, y and heading (M, 3), a vertex a metre."""
        along_m = self._at(self.ego_along_m, time_s) + np.arange(length_m + 1)
        return self._to_base(self.junction.bend(self.ego_route.poses(along_m)), time_s)

    def truth(self, time_s: float) -> LabelledFrame:
        """Every actor in `base_link`, however far or hidden, always in the order of `cast`."""
        ego = self.ego_state(time_s)
        poses = self._to_base(self.actor_poses(time_s), time_s)
        turn = planar(0, 0, -self.ego_pose(time_s)[2])
        velocity_mps = transform_points(turn, self._at(self._rates, time_s)[:, :2])
        faces_us = (np.cos(poses[:, 2]) < -np.sqrt(0.5)) & (poses[:, 0] > 0)
        agents = replace(
            self.cast,
            position_m=np.column_stack([poses[:, :2], self.cast.position_m[:, 2]]),
            yaw_rad=poses[:, 2],
            velocity_mps=velocity_mps,
            relative_velocity_mps=velocity_mps - [ego.speed_mps, 0],
            light=self.lights[round(time_s / STEP_S)],
            facing=np.where(faces_us, Answer.YES, Answer.NO) * self.cast.is_a(*SIGNALS),
        )
        count = len(agents)
        return LabelledFrame(
            stamp_ns=START_NS + round(time_s * 1e9),
            agents=agents,
            ego=ego,
            intention=self.intention(time_s),
            occlusion=np.full(count, np.nan),
            votes=np.zeros((count, 4), int),
            captions=(None,) * count,
        )

    def accelerations_mps2(self, time_s: float) -> Floats:
        """How fast each actor gains speed."""
        speed_mps = np.hypot(self._rates[..., 0], self._rates[..., 1])
        return self._at(np.gradient(speed_mps, STEP_S, axis=0), time_s)

    @cached_property
    def _ego_poses(self) -> Floats:
        return self.junction.bend(self.ego_route.poses(self.ego_along_m))

    @cached_property
    def _ego_rates(self) -> Floats:
        return np.gradient(self._ego_poses, STEP_S, axis=0)

    @cached_property
    def _rates(self) -> Floats:
        return np.gradient(self.poses, STEP_S, axis=0)

    def _at(self, series: Floats, time_s: float) -> Floats:
        if not 0 <= time_s <= self.duration_s + 1e-6:
            raise ValueError(f"{time_s} s is outside the scenario's {self.duration_s:.1f} s")
        step = min(int(time_s / STEP_S), len(series) - 2)
        return series[step] + (series[step + 1] - series[step]) * (time_s / STEP_S - step)

    def _to_base(self, poses: Floats, time_s: float) -> Floats:
        ego = self.ego_pose(time_s)
        ground_m = transform_points(planar(0, 0, -ego[2]), poses[:, :2] - ego[:2])
        return np.column_stack([ground_m, wrap_angle(poses[:, 2] - ego[2])])
