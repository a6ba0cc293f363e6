"""What really happened after a frame. It goes into labels, never into the model's inputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.path import STEP_M, EgoPath
from drivesal_ros.scene.transforms import planar, transform_points
from drivesal_ros.scene.vocabulary import Answer
from drivesal_ros.synthetic import scenario as generated

FUTURE_S = np.arange(0, 5.01, 0.25)
_ROUTE_M = np.arange(0, 80 + STEP_M, STEP_M)


@dataclass(frozen=True)
class Moment:
    """A frame with its future, in that frame's `base_link`."""

    frame: LabelledFrame
    route: EgoPath  # the one that the ego car took
    future_m: Floats  # (N, len(FUTURE_S), 2)
    governs: Bools  # a light or sign that binds the ego car

    def only(self, rows: Bools) -> "Moment":
        """The same moment with fewer agents."""
        frame = replace(
            self.frame,
            agents=self.frame.agents[rows],
            occlusion=self.frame.occlusion[rows],
            votes=self.frame.votes[rows],
            captions=tuple(self.frame.captions[row] for row in np.flatnonzero(rows)),
        )
        return Moment(frame, self.route, self.future_m[rows], self.governs[rows])


def recorded_moments(frames: Sequence[LabelledFrame], rows: slice) -> Iterator[Moment]:
    """The moments of `frames[rows]`. The frames must have their velocities."""
    times_s = np.array([frame.stamp_ns - frames[0].stamp_ns for frame in frames]) / 1e9
    world_from_base = [np.eye(4)]
    for frame, interval_s in zip(frames[1:], np.diff(times_s), strict=True):
        step = frame.ego.later_from_earlier(interval_s)
        world_from_base.append(world_from_base[-1] @ np.linalg.inv(step))
    poses = np.array(world_from_base)

    sightings = defaultdict(list)
    for frame, time_s, pose in zip(frames, times_s, poses, strict=True):
        place_m = transform_points(pose, frame.agents.position_m[:, :2])
        velocity_mps = np.nan_to_num(frame.agents.velocity_mps) @ pose[:2, :2].T
        for track, state in zip(
            frame.agents.track, np.hstack([place_m, velocity_mps]), strict=True
        ):
            sightings[track].append([time_s, *state])
    trails = {track: np.array(trail).T for track, trail in sightings.items()}

    for now in range(len(frames))[rows]:
        agents, base_from_world = frames[now].agents, np.linalg.inv(poses[now])
        future_m = np.array([_follow(trails[t], times_s[now] + FUTURE_S) for t in agents.track])
        future_m = transform_points(base_from_world, future_m.reshape(-1, len(FUTURE_S), 2))
        route = _route(base_from_world @ poses[now:])
        yield Moment(frames[now], route, future_m, _seems_to_govern(agents))


def generated_moment(scenario: generated.Scenario, time_s: float) -> Moment:
    """A moment of a generated scene. Past the scene's end, actors keep their velocity."""
    frame, ego = scenario.truth(time_s), scenario.ego_pose(time_s)
    steps = np.rint((time_s + FUTURE_S) / generated.STEP_S).astype(int)
    last = len(scenario.poses) - 1
    beyond = (steps - last).clip(min=0)[:, None, None]
    poses = scenario.poses[steps.clip(max=last)] + beyond * np.diff(scenario.poses[-2:], axis=0)
    future_m = transform_points(np.linalg.inv(planar(*ego)), poses[..., :2].swapaxes(0, 1))
    route = scenario.route_ahead(time_s)
    governs = np.isin(frame.agents.track, scenario.governing(time_s))
    return Moment(frame, EgoPath(route[:, :2], route[:, 2]), future_m, governs)


def _follow(trail: Floats, times_s: Floats) -> Floats:
    seen_s, x_m, y_m = trail[:3]
    known_m = np.column_stack([np.interp(times_s, seen_s, x_m), np.interp(times_s, seen_s, y_m)])
    return known_m + (times_s - seen_s[-1]).clip(min=0)[:, None] * trail[3:, -1]


def _route(base_from_later: Floats) -> EgoPath:
    travel_m = np.linalg.norm(np.diff(base_from_later[:, :2, 3], axis=0), axis=1)
    turn_rad = np.unwrap(np.arctan2(base_from_later[:, 1, 0], base_from_later[:, 0, 0]))
    return EgoPath.from_headings(np.interp(_ROUTE_M, np.append(0, travel_m.cumsum()), turn_rad))


def _seems_to_govern(agents: Agents) -> Bools:
    return (agents.facing == Answer.YES) & (agents.position_m[:, 0] > 0)
