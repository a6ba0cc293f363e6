"""Ranking a track table, which has no pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from drivesal_ros.agents.given import GivenTracks
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.result import Ranking
from drivesal_ros.settings import Settings


def with_velocities(frames: Iterable[LabelledFrame]) -> Iterator[LabelledFrame]:
    """The frames, with the velocities and ego yaw rate that each one's past gives."""
    given = GivenTracks()
    for frame in frames:
        agents = given.update(frame.stamp_ns, frame.agents, frame.ego)
        yield replace(frame, agents=agents, ego=given.ego)


def rank_table(
    frames: Iterable[LabelledFrame], ranker: Ranker, settings: Settings
) -> Iterator[Ranking]:
    """One ranking for each frame."""
    ranker.reset()
    for frame in with_velocities(frames):
        path = predict_path(frame.ego, frame.intention, settings.vehicle, frame.agents)
        yield ranker.update(frame.stamp_ns, frame.agents, frame.ego, path, settings)
