"""A run's results beside a track table."""

from bisect import bisect_left
from pathlib import Path
from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import read_track_table
from drivesal_ros.replay.agent_metrics import agent_metrics, match_agents
from drivesal_ros.replay.importance_metrics import importance_metrics
from drivesal_ros.scene.result import Ranking, Result
from drivesal_ros.scene.vocabulary import Level

SAME_STAMP_NS = 5_000_000


class Truth:
    """Keeps the ranking of each frame that the table labels, and no other."""

    def __init__(self, path: Path, bag_length_ns: int) -> None:
        self._path, self._bag_length_ns = path, bag_length_ns
        self._labels = read_track_table(path)
        self._stamps_ns = [frame.stamp_ns for frame in self._labels]
        self._rankings: dict[int, Ranking] = {}
        self._is_checked = False

    def add(self, result: Result) -> None:
        """Take a result. The first shows whether the table can be of this drive at all."""
        stamps_ns, stamp_ns = self._stamps_ns, result.stamp_ns
        reach_ns = self._bag_length_ns + SAME_STAMP_NS
        if not (
            self._is_checked or stamps_ns[0] - reach_ns <= stamp_ns <= stamps_ns[-1] + reach_ns
        ):
            raise DrivesalError(
                f"{self._path} has stamps from {stamps_ns[0]}, but the images start at {stamp_ns}. "
                "Its stamp_ns must be those of this bag's images."
            )
        self._is_checked = True
        index = bisect_left(stamps_ns, stamp_ns - SAME_STAMP_NS)
        if index < len(stamps_ns) and stamps_ns[index] <= stamp_ns + SAME_STAMP_NS:
            self._rankings.setdefault(index, result.ranking)

    def metrics(self) -> dict[str, Any]:
        """Agent figures, and importance beside the same agents ranked nearest first."""
        pairs = [(self._labels[index], self._rankings[index]) for index in sorted(self._rankings)]
        rated = []
        for labels, ranking in (pair for pair in pairs if pair[0].votes.any()):
            rows, found = match_agents(labels.agents, ranking.agents)
            range_m = np.linalg.norm(ranking.agents.position_m[found, :2], axis=1)
            # A row that no agent matches scores zero, for the model and the baseline alike.
            given = np.tile([0.0, Level.NONE, 0.0], (len(labels.agents), 1))
            given[rows] = np.transpose(
                [ranking.score[found], ranking.level[found], 1 / (1 + range_m)]
            )
            rated.append((given, labels.votes))
        importance = None
        if rated:
            given, votes = (np.concatenate(parts) for parts in zip(*rated, strict=True))
            scores, levels, nearness = given.T
            importance = {
                "rated_rows": int(votes.any(axis=1).sum()),
                "model": importance_metrics(scores, levels.astype(int), votes),
                "nearest_first": importance_metrics(nearness, None, votes),
            }
        return {
            "file": str(self._path.resolve()),
            "frames": len(pairs),
            "agents": agent_metrics(pairs),
            "importance": importance,
        }
