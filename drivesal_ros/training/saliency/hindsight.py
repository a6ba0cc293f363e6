"""Crossing labels from hindsight.

A pedestrian is crossing if, within `HORIZON_S`, they move sideways by a good step and are at some
time in the lane that the ego car went on to drive, ahead of where it is now.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivesal_ros.agents.given import GivenTracks
from drivesal_ros.saliency.intent import HORIZON_S, REACH_M, crossing_features, crossing_margins_m
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.path import STEP_M, EgoPath, predict_path
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings.vehicle import VehicleSettings
from drivesal_ros.synthetic.random_scenes import random_scenario

_MIN_WATCHED_S = 2.0  # to say that somebody did not cross
_SIDE_M = 15.0
_MAX_SPEED_MPS = 30 / 3.6  # twice the default gate, which a user may raise
_EVERY_S = 0.2
_NOISE_MPS = 0.25  # our own tracks are rougher than a data set's
_NOISE_M = 0.15


@dataclass(frozen=True)
class Crossings:
    """N sightings of pedestrians in one drive."""

    features: Floats
    noisy_features: Floats
    crossed: Bools

    @property
    def extrapolated(self) -> Bools:
        """The baseline: the labels' own rule, if everyone kept their velocity."""
        return self.features[:, 0] > 0


def label_drive(frames: Sequence[LabelledFrame]) -> Crossings:
    """Inputs come from the past alone, as the node would have them; labels from the future."""
    given, seen, poses = GivenTracks(), [], [np.eye(4)]
    trails = defaultdict(list)
    times_s = np.array([frame.stamp_ns - frames[0].stamp_ns for frame in frames]) / 1e9
    for index, frame in enumerate(frames):
        agents = given.update(frame.stamp_ns, frame.agents, frame.ego)
        if index:
            step = given.ego.later_from_earlier(times_s[index] - times_s[index - 1])
            poses.append(poses[-1] @ np.linalg.inv(step))
        people = agents[agents.is_a(AgentClass.PEDESTRIAN)]
        seen.append((people, agents, given.ego))
        world_m = transform_points(poses[-1], people.position_m[:, :2])
        for track, point_m in zip(people.track, world_m, strict=True):
            trails[track].append((times_s[index], *point_m))

    trail_of, driven = {track: np.array(t) for track, t in trails.items()}, np.array(poses)
    random, rows, due_s = np.random.default_rng(0), [], 0.0
    for index, (people, agents, ego) in enumerate(seen):
        now_s = times_s[index]
        if now_s < due_s or not len(people) or not abs(ego.speed_mps) <= _MAX_SPEED_MPS:
            continue
        due_s = now_s + _EVERY_S - 1e-2
        path = predict_path(ego, frames[index].intention, VehicleSettings(), agents)
        now_from_world = np.linalg.inv(poses[index])
        lane = _driven_path(now_from_world @ driven[index:])
        noisy = replace(
            people,
            position_m=random.normal(people.position_m, _NOISE_M),
            velocity_mps=random.normal(people.velocity_mps, _NOISE_MPS),
        )
        features, noisy_features = crossing_features(people, path), crossing_features(noisy, path)
        x_m, y_m = people.position_m[:, :2].T
        near = (x_m > 0) & (x_m < REACH_M) & (abs(y_m) < _SIDE_M)
        for row in np.flatnonzero(near & np.isfinite(features).all(axis=1)):
            trail = trail_of[people.track[row]]
            trail = trail[(trail[:, 0] >= now_s) & (trail[:, 0] <= now_s + HORIZON_S)]
            trail_m = transform_points(now_from_world, trail[:, 1:])
            crossed = crossing_margins_m(lane, trail_m).min() > 0
            if crossed or trail[-1, 0] - now_s >= _MIN_WATCHED_S:
                rows.append((features[row], noisy_features[row], crossed))
    columns = [np.array([row[column] for row in rows]) for column in range(3)]
    return Crossings(*columns)


def label_scene(number: int) -> Crossings:
    """The same for a generated scene."""
    scenario = random_scenario(number)
    return label_drive([scenario.truth(t) for t in np.arange(0, scenario.duration_s, _EVERY_S)])


def join(drives: Sequence[Crossings]) -> Crossings:
    """The sightings of one or more drives together."""
    columns = zip(*(vars(drive).values() for drive in drives), strict=True)
    return Crossings(*map(np.concatenate, columns))


def _driven_path(poses: Floats) -> EgoPath:
    """Through poses (T, 4, 4) that start at the origin, and straight on after the last."""
    points_m = np.vstack([poses[:, :2, 3], poses[-1, :2, 3] + 2 * REACH_M * poses[-1, :2, 0]])
    travelled_m = np.append(0, np.linalg.norm(np.diff(points_m, axis=0), axis=1).cumsum())
    along_m = np.arange(0, REACH_M + _SIDE_M, STEP_M)
    heading_rad = np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))
    return EgoPath(
        np.column_stack([np.interp(along_m, travelled_m, axis) for axis in points_m.T]),
        np.interp(along_m, travelled_m[:-1], heading_rad),
    )
