"""Each track's recent past, kept as it was encoded and cut into clips by time."""

from collections import deque
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.ranking import geometry
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.relations import Situation
from drivesal_ros.scene.arrays import Ints
from drivesal_ros.scene.vocabulary import Intention
from drivesal_ros.settings.vehicle import VehicleSettings

Payload = TypeVar("Payload")
Rows = dict[str, Tensor]  # each with a row for each agent

_OVER_TIME = ("boxes", "ego", "rgb", "depth")
_MAX_FRAMES = 512


class History(Generic[Payload]):
    """The last few seconds of frames. Clips are chosen by stamp, so any frame rate serves."""

    def __init__(self, config: ModelConfig) -> None:
        self._ages_s = np.arange(config.clip_frames)[::-1] * config.clip_step_s
        self._span_ns = int(config.clip_frames * config.clip_step_s * 1e9)
        self._frames: deque[tuple[int, Ints, Payload]] = deque(maxlen=_MAX_FRAMES)

    def push(self, stamp_ns: int, tracks: Ints, payload: Payload) -> tuple[list[Payload], Ints]:
        """Add a frame. Returns its clip's payloads, oldest first, and an index (N, T).

        The index points into those payloads' rows laid end to end. Where a track was absent, it
        repeats the track's next sighting.
        """
        self._frames.append((stamp_ns, tracks, payload))
        while stamp_ns - self._frames[0][0] > self._span_ns:
            self._frames.popleft()
        ages_s = np.array([(stamp_ns - frame[0]) / 1e9 for frame in self._frames])
        picks = np.abs(ages_s - self._ages_s[:-1, None]).argmin(axis=1)
        frames = [self._frames[pick] for pick in (*picks, -1)]
        starts = np.cumsum([0] + [len(frame[1]) for frame in frames])
        index = np.empty((len(tracks), len(frames)), int)
        index[:, -1] = starts[-2] + np.arange(len(tracks))
        for step in reversed(range(len(frames) - 1)):
            _, now, then = np.intersect1d(tracks, frames[step][1], return_indices=True)
            index[:, step] = index[:, step + 1]
            index[now, step] = starts[step] + then
        return [frame[2] for frame in frames], index


def geometry_rows(situation: Situation, config: ModelConfig, vehicle: VehicleSettings) -> Rows:
    """The model's inputs of one frame that need no pixels."""
    count = len(situation.agents)
    others, edges = geometry.nearest_neighbours(situation.bodies.centre_m, config.neighbours)
    intention = np.eye(len(Intention), dtype=np.float32)[situation.path.intention]
    rows = {
        "boxes": geometry.box_features(situation, vehicle),
        "ego": np.tile(geometry.ego_features(situation.ego), (count, 1)),
        "actions": geometry.action_features(situation),
        "intention": np.tile(intention, (count, 1)),
        # Offsets from the agent's own row survive joining frames into a batch. Zero is no one.
        "neighbours": np.where(others < 0, 0, others - np.arange(count)[:, None]),
        "edges": edges,
    }
    return {name: torch.from_numpy(values) for name, values in rows.items()}


def join_clip(frames: Sequence[Rows], index: Tensor) -> Rows:
    """The last frame's rows, with a time axis for those that a sequence encoder reads."""
    return {
        name: torch.cat([frame[name] for frame in frames])[index] if name in _OVER_TIME else values
        for name, values in frames[-1].items()
    }
