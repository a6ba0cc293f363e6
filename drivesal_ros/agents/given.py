"""Velocities and image boxes for tracks that come with their ids: a vehicle's own, or a table's."""

from dataclasses import replace

import numpy as np

from drivesal_ros.agents import motion
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.transforms import box_corners, wrap_angle
from drivesal_ros.scene.vocabulary import VEHICLES, AgentClass

_FORGET_S = 1.0
_POSITION_STD_M = 0.08
_BEARING_STD_RAD = 0.003  # an error in ego yaw moves far agents most
_FIRST_SPEED_STD_MPS = 20.0
_ACCELERATION_STD_MPS2 = 1.5
_WALKING_ACCELERATION_STD_MPS2 = 0.7
_YAW_RATE_SMOOTHING_S = 0.2


class GivenTracks:
    """Filters each id's positions over time. What the tracks state themselves is kept."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all tracks."""
        self.ego = EgoState()  # as last used: an unknown yaw rate is estimated from the tracks
        self._stamp_ns = 0
        self._last = Agents.of(0)
        self._track: Ints = np.empty(0, int)
        self._unseen_s: Floats = np.empty(0)
        self._acceleration_std_mps2: Floats = np.empty(0)
        self._state: Floats = np.empty((0, 4))
        self._covariance: Floats = np.empty((0, 4, 4))

    def update(
        self, stamp_ns: int, agents: Agents, ego: EgoState, camera: Camera | None = None
    ) -> Agents:
        """The same rows, completed. A track's velocity is unknown until its second frame."""
        interval_s = (stamp_ns - self._stamp_ns) / 1e9
        if not 0 <= interval_s <= _FORGET_S or ego.known != self.ego.known:
            self.reset()
            interval_s = 0.0
        if ego.known and np.isnan(ego.yaw_rate_radps):
            ego = replace(ego, yaw_rate_radps=self._yaw_rate_radps(agents, interval_s))
        self.ego, self._stamp_ns, self._last = ego, stamp_ns, agents

        velocity_mps, std_mps = self._filter(agents, interval_s)
        own_mps = np.array([ego.speed_mps, 0.0])
        ground_mps = _or(agents.velocity_mps, velocity_mps if ego.known else np.nan)
        relative_mps = ground_mps - own_mps if ego.known else velocity_mps
        agents = replace(
            agents,
            velocity_mps=ground_mps,
            relative_velocity_mps=_or(agents.relative_velocity_mps, relative_mps),
            velocity_std_mps=np.where(
                np.isnan(agents.velocity_mps[:, 0]), std_mps, agents.velocity_std_mps
            ),
        )
        return with_boxes(agents, camera)

    def _yaw_rate_radps(self, agents: Agents, interval_s: float) -> float:
        """Most vehicles do not turn, so their common change of heading is the ego car's."""
        vehicles = agents[agents.is_a(*VEHICLES)]
        _, now, before = np.intersect1d(vehicles.track, self._last.track, return_indices=True)
        turns_rad = wrap_angle(2 * (self._last.yaw_rad[before] - vehicles.yaw_rad[now])) / 2
        turns_rad = turns_rad[np.isfinite(turns_rad)]
        if len(turns_rad) < 2 or interval_s == 0:
            return np.nan
        # The zero breaks a tie in favour of driving straight on.
        measured = float(np.median(np.append(turns_rad, 0.0))) / interval_s
        earlier = float(np.nan_to_num(self.ego.yaw_rate_radps))
        return measured + (earlier - measured) * float(np.exp(-interval_s / _YAW_RATE_SMOOTHING_S))

    def _filter(self, agents: Agents, interval_s: float) -> tuple[Floats, Floats]:
        state, covariance = motion.predict(
            self._state,
            self._covariance,
            interval_s,
            (self.ego if self.ego.known else EgoState()).later_from_earlier(interval_s),
            self._acceleration_std_mps2,
        )
        placed = np.flatnonzero(np.isfinite(agents.position_m[:, :2]).all(axis=1))
        track, position_m = agents.track[placed], agents.position_m[placed, :2]
        std_m = _POSITION_STD_M + _BEARING_STD_RAD * np.linalg.norm(position_m, axis=1)
        noise_m2 = std_m[:, None, None] ** 2 * np.eye(2)

        new_state = np.hstack([position_m, np.zeros_like(position_m)])
        new_covariance = np.tile(np.eye(4) * _FIRST_SPEED_STD_MPS**2, (len(placed), 1, 1))
        new_covariance[:, :2, :2] = noise_m2
        _, seen, known = np.intersect1d(track, self._track, return_indices=True)
        new_state[seen], new_covariance[seen] = motion.correct(
            state[known], covariance[known], position_m[seen], noise_m2[seen]
        )

        kept = self._unseen_s + interval_s < _FORGET_S
        kept[known] = False
        walks = agents.is_a(AgentClass.PEDESTRIAN)[placed]
        agility = np.where(walks, _WALKING_ACCELERATION_STD_MPS2, _ACCELERATION_STD_MPS2)
        self._track = np.append(track, self._track[kept])
        self._unseen_s = np.append(np.zeros(len(track)), self._unseen_s[kept] + interval_s)
        self._acceleration_std_mps2 = np.append(agility, self._acceleration_std_mps2[kept])
        self._state = np.vstack([new_state, state[kept]])
        self._covariance = np.concatenate([new_covariance, covariance[kept]])

        velocity_mps, std_mps = np.full((len(agents), 2), np.nan), np.full(len(agents), np.nan)
        measured = seen[new_covariance[seen, 2, 2] < _FIRST_SPEED_STD_MPS**2 / 2]
        velocity_mps[placed[measured]] = new_state[measured, 2:]
        std_mps[placed[measured]] = np.sqrt(new_covariance[measured, 2, 2])
        return velocity_mps, std_mps


def with_boxes(agents: Agents, camera: Camera | None) -> Agents:
    """The agents, with each missing image box projected from the 3D box."""
    if camera is None:
        return agents
    size_m = agents.sizes_or_typical_m()
    corners_m = box_corners(agents.position_m, size_m, np.nan_to_num(agents.yaw_rad))
    return replace(agents, box_px=_or(agents.box_px, camera.boxes_of(corners_m)))


def _or(stated: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isnan(stated), fallback, stated)
