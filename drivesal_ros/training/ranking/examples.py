"""Labelled frames as the model's inputs and targets, and batches of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from drivesal_ros.ranking.clips import History, Rows, geometry_rows, join_clip
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.phrases import PHRASES, SLOT_SPANS, true_phrases
from drivesal_ros.ranking.relations import Situation, relate
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.vocabulary import SIGNALS, Action, Level
from drivesal_ros.settings import Settings
from drivesal_ros.training.ranking.hindsight import Moment
from drivesal_ros.training.ranking.noise import Noise
from drivesal_ros.training.ranking.teacher import teach

_TEACHER_SPREAD = 0.55  # in levels, about the raters' own
_PHRASES = np.array([phrase.lower() for phrase in PHRASES])


@dataclass(frozen=True)
class Lesson:
    """A frame with what the model should say of it."""

    frame: LabelledFrame
    target: Floats  # (N, 4) over the levels; all zero for an agent without a label
    wording: Sequence[str]  # a caption or a cause: its phrases are preferred where they are true
    low_covers_none: bool = False


def taught(moment: Moment, settings: Settings) -> Lesson:
    """The teacher's lesson on a moment."""
    importance, causes = teach(moment, settings.vehicle)
    target = np.exp(-(((np.arange(len(Level)) - importance[:, None]) / _TEACHER_SPREAD) ** 2) / 2)
    return Lesson(moment.frame, target / target.sum(axis=1, keepdims=True), causes)


def examples(
    lessons: Iterable[Lesson],
    noise: Noise,
    config: ModelConfig,
    settings: Settings,
    rng: np.random.Generator,
    store: Callable[[int, Situation], int] | None = None,
) -> Iterator[Rows]:
    """An example for each of a drive's lessons that has a label, built as the ranker would.

    `store` keeps the pixels and points of the lesson with that number, and returns their key.
    """
    history = History[Rows](config)
    for number, lesson in enumerate(lessons):
        agents, ego, intention, kept = noise.apply(lesson.frame, rng)
        if not len(kept):
            continue
        path = predict_path(ego, intention, settings.vehicle, agents)
        situation = relate(agents, ego, path, settings)
        rows = geometry_rows(situation, config, settings.vehicle)
        if store is not None:
            rows["key"] = torch.tensor(store(number, situation))
        frames, index = history.push(lesson.frame.stamp_ns, agents.track, rows)
        target = lesson.target[kept]
        if not target.any():
            continue
        example = join_clip(frames, torch.from_numpy(index))
        if store is not None:
            keys = torch.stack([frame["key"] for frame in frames])
            example |= {"key": keys.expand(len(kept), -1), "index": torch.from_numpy(index)}
        allowed = true_phrases(situation, target.argmax(axis=1))
        labels = {
            "target": target.astype(np.float32),
            "low_covers_none": np.full(len(kept), lesson.low_covers_none),
            "beyond_votes": _beyond_votes(situation, target),
            "allowed": allowed,
            "phrases": _preferred(allowed, [lesson.wording[row] for row in kept]),
        }
        yield example | {name: torch.from_numpy(values) for name, values in labels.items()}


class Pool:
    """Examples laid end to end, to be drawn a few whole frames at a time."""

    def __init__(self, frames: Iterable[Rows]) -> None:
        kept = list(frames)
        self._starts = np.cumsum([0] + [len(frame["target"]) for frame in kept])
        self._rows = joined(kept)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def frames(self, chosen: Iterable[int]) -> Rows:
        """The rows of these frames."""
        rows = np.concatenate([np.arange(*self._starts[frame : frame + 2]) for frame in chosen])
        return {name: values[torch.from_numpy(rows)] for name, values in self._rows.items()}

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        """The rows of `count` random frames."""
        return self.frames(rng.integers(len(self), size=count))


def joined(parts: Sequence[Rows]) -> Rows:
    """Several frames' or batches' rows as one batch."""
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]} if parts else {}


def _preferred(allowed: Bools, wording: Sequence[str]) -> Ints:
    """For each slot, the first true phrase that the wording uses; else the first true phrase."""
    used = np.char.find(np.char.lower(np.array(wording))[:, None], _PHRASES) >= 0
    merit = allowed * (1 + (used & (_PHRASES != "")))
    return np.column_stack([merit[:, span].argmax(axis=1) + span.start for span in SLOT_SPANS])


def _beyond_votes(situation: Situation, target: Floats) -> Bools:
    """What the public votes hardly cover: signals, real conflicts, and all outside KITTI's view."""
    x_m, y_m = situation.bodies.centre_m.T
    crosses = situation.relations.action >= Action.CROSSING
    conflict = crosses | (situation.relations.time_to_collision_s < 4)
    conflict |= situation.bodies.still & (situation.placement.clearance_m < 0)
    urgent = conflict & (target[:, Level.HIGH] > 0.5)
    return situation.agents.is_a(*SIGNALS) | (np.abs(y_m) > 1.1 * x_m) | urgent
