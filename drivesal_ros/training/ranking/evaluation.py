"""Scoring a model on rated tables, beside the baselines."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from drivesal_ros.ranking.levels import safety_floor
from drivesal_ros.ranking.model import JointModel
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.ranking.tables import rank_table, with_velocities
from drivesal_ros.replay.importance_metrics import importance_metrics, median_vote
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Ints
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.result import Ranking
from drivesal_ros.scene.vocabulary import Level
from drivesal_ros.settings import Settings
from drivesal_ros.training.ranking.caption_metrics import caption_metrics
from drivesal_ros.training.ranking.hindsight import recorded_moments
from drivesal_ros.training.ranking.teacher import teach

FORMAT_VERSION = 1


def rows_of(agents: Agents, ranking: Ranking) -> Ints:
    """Where each of the agents stands in their ranking."""
    return np.argsort(ranking.agents.track)[np.argsort(np.argsort(agents.track))]


class Scorecard:
    """Pools the rated rows of several tables, each ranked as `drivesal rank` ranks it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._captions: list[tuple[str, str]] = []

    def add(self, frames: Sequence[LabelledFrame], model: JointModel) -> None:
        """Rank a table with a model that has not learned from its votes."""
        settings = self._settings
        rankings = rank_table(frames, Ranker(settings, torch.device("cpu"), model), settings)
        moments = recorded_moments(list(with_velocities(frames)), slice(None))
        for frame, ranking, moment in zip(frames, rankings, moments, strict=True):
            rows = rows_of(frame.agents, ranking)
            pairs = zip(frame.captions, rows, strict=True)
            self._captions += [(said, ranking.captions[row] or "") for said, row in pairs if said]
            if not frame.votes.any():
                continue
            collision_s = np.nan_to_num(ranking.relations.time_to_collision_s[rows], nan=np.inf)
            range_m = np.nan_to_num(np.hypot(*frame.agents.position_m[:, :2].T), nan=np.inf)
            columns = {
                "votes": frame.votes,
                "model": ranking.score[rows],
                "level": ranking.level[rows],
                "floor": safety_floor(ranking.relations, settings.ranking)[rows],
                "nearest_first": -range_m,
                "time_to_collision": -np.minimum(collision_s, 100 + range_m),  # then the nearest
                "teacher": teach(moment, settings.vehicle)[0],
            }
            for name, values in columns.items():
                self._columns[name].append(values)

    def figures(self) -> dict[str, Any]:
        """Importance figures for each method, the floor's, and the captions' if any were given."""
        pooled = {name: np.concatenate(parts) for name, parts in self._columns.items()}
        votes = pooled["votes"]
        levels = {"model": pooled["level"], "teacher": np.rint(pooled["teacher"]).astype(int)}
        floor = pooled["floor"] & votes.any(axis=1)
        return {
            "format_version": FORMAT_VERSION,
            "importance": {
                name: importance_metrics(pooled[name], levels.get(name), votes)
                for name in ("model", "teacher", "time_to_collision", "nearest_first")
            },
            "floor": {
                "applied": int(floor.sum()),
                "overruled_raters": int((floor & (median_vote(votes) < Level.HIGH)).sum()),
            },
            "captions": caption_metrics(self._captions) if self._captions else None,
        }
