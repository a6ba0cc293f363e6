"""The joint model's three training stages: the teacher, the votes, the pixels and points."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from drivesal_ros.ranking.clips import Rows
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.model import JointModel
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.vocabulary import Level
from drivesal_ros.training.loop import Run, fit, is_leader, local_device
from drivesal_ros.training.ranking import sources
from drivesal_ros.training.ranking.examples import Lesson, Pool, joined
from drivesal_ros.training.ranking.losses import JointLoss
from drivesal_ros.training.ranking.sensed_pool import SensedPool
from drivesal_ros.training.ranking.shots import drive_shots, rendered_shots

Item = TypeVar("Item")

FIRST_TEST_SCENE = 1_000_000  # training never reaches the generated scenes from here on
_SCENES, _RENDERED_SCENES = 2000, 90
_TEACHER_STEPS, _VOTE_STEPS, _STREAM_STEPS = 3000, 150, 900
# While the votes are fitted, the teacher keeps the last word only where they are silent.
_TEACHER_SHARE, _TEACHER_SHARE_BEYOND_VOTES = 0.15, 2.0


@dataclass(frozen=True)
class Recipe:
    """One training run's options."""

    work: Path  # for checkpoints
    seed: int = 0
    effort: float = 1.0  # scales the scenes and the steps
    device: str = "auto"
    resume: bool = False
    identity: str = ""
    loss: JointLoss = field(default_factory=JointLoss)
    params: Path | None = None  # for drives that have no parameter file of their own

    def teacher_pool(self, config: ModelConfig, recordings: Sequence[list[LabelledFrame]]) -> Pool:
        """Generated scenes and recorded tracks, labelled by the teacher."""
        rng = np.random.default_rng([self.seed, 0])
        scenes = _progress(range(self._scaled(_SCENES)), "Generated scenes")
        generated = (sources.generated_examples(scene, config, rng) for scene in scenes)
        tables = _progress(recordings, "Recorded tracks")
        recorded = (sources.recorded_examples(frames, config, rng) for frames in tables)
        return Pool(chain.from_iterable(chain(generated, recorded)))

    def vote_pool(self, config: ModelConfig, lessons: Sequence[Lesson]) -> Pool:
        """One rated drive."""
        return Pool(sources.voted_examples(lessons, config, np.random.default_rng([self.seed, 1])))

    def learn_from_teacher(self, model: JointModel, teacher: Pool) -> None:
        """Importance and captions, from tracks alone."""
        self._fit(
            model,
            "teacher",
            _TEACHER_STEPS,
            [(model.parameters(), 4e-3)],
            lambda rng: teacher.draw(32, rng),
            lambda batch: self.loss(model, batch),
        )

    def learn_from_votes(
        self, model: JointModel, teacher: Pool, voted: Sequence[Pool], label: str = "votes"
    ) -> None:
        """Fit the raters' distribution, with the teacher's examples in every batch."""

        def draw(rng: np.random.Generator) -> Rows:
            drives = rng.choice(len(voted), min(len(voted), 8), replace=False)
            votes = joined([voted[drive].draw(64 // len(drives), rng) for drive in drives])
            taught = teacher.draw(16, rng)
            return joined([votes | _vote_weights(votes), taught | _teacher_weights(taught)])

        self._fit(
            model,
            label,
            _VOTE_STEPS,
            [(model.parameters(), 1e-3)],
            draw,
            lambda batch: self.loss(model, batch, batch["weight"]),
        )

    def learn_streams(
        self, model: JointModel, teacher: Pool, drives: dict[Path, list[Lesson]]
    ) -> None:
        """Train the pixel and point streams. The rest moves too only if a drive has votes."""
        config, rng = model.config, np.random.default_rng([self.seed, 2])
        device = local_device(self.device)
        voted = {folder for folder, lessons in drives.items() if has_votes(lessons)}
        model.to(device).eval()
        with TemporaryDirectory(dir=self.work) as store:
            pool = SensedPool(model, Path(store), device)
            for scene in _progress(range(self._scaled(_RENDERED_SCENES)), "Rendered scenes"):
                pool.add(rendered_shots(scene, config), 6, rng, voted=False)
            for folder in _progress(list(drives), "Drives"):
                shots = drive_shots(folder, drives[folder], config.clip_step_s, self.params)
                pool.add(shots, 6, rng, voted=folder in voted)

            def draw(rng: np.random.Generator) -> Rows:
                taught = teacher.draw(8, rng) if voted else {}
                batch = pool.draw(1 if config.rgb_network else 4, rng)
                return batch | {f"taught {name}": values for name, values in taught.items()}

            def loss_of(batch: Rows) -> Tensor:
                total = self.loss(model, pool.encode(batch))
                taught = {k.removeprefix("taught "): v for k, v in batch.items() if " " in k}
                if voted:
                    total = total + self.loss(model, taught, _teacher_weights(taught)["weight"])
                return total

            model.requires_grad_(bool(voted))
            model.streams.requires_grad_(True)
            rates = [
                ([p], 1e-4 if ".network.network." in name or "streams" not in name else 1e-3)
                for name, p in model.named_parameters()
                if p.requires_grad
            ]
            self._fit(model, "streams", _STREAM_STEPS, rates, draw, loss_of)
            model.requires_grad_(True)

    def _fit(
        self,
        model: JointModel,
        label: str,
        steps: int,
        rates: Sequence[tuple[Iterable[nn.Parameter], float]],
        draw: Callable[[np.random.Generator], Rows],
        loss_of: Callable[[Rows], Tensor],
    ) -> None:
        groups = [{"params": list(parameters), "lr": rate} for parameters, rate in rates]
        run = Run(
            label=label,
            steps=self._scaled(steps),
            seed=self.seed,
            device=self.device,
            checkpoint=self.work / f"{label}.checkpoint",
            resume=self.resume,
            identity=self.identity,
            clip_norm=2.0,
        )
        optimiser = torch.optim.AdamW(groups, weight_decay=0.05, foreach=True)
        fit(model, draw, lambda batch: loss_of(dict(batch)), optimiser, run)

    def _scaled(self, count: int) -> int:
        return max(round(count * self.effort), 1)


def has_votes(lessons: Sequence[Lesson]) -> bool:
    """Whether anyone rated anything."""
    return any(lesson.target.any() for lesson in lessons)


def _vote_weights(batch: Rows) -> Rows:
    labelled = batch["target"].any(dim=1)
    return {"weight": labelled / labelled.sum()}


def _teacher_weights(batch: Rows) -> Rows:
    share = torch.where(batch["beyond_votes"], _TEACHER_SHARE_BEYOND_VOTES, _TEACHER_SHARE)
    # Raters who had no "none" to give say nothing about it either.
    share = torch.where(batch["target"][:, Level.NONE] > 0.5, 0.5, share)
    return {"weight": share / len(share)}


def _progress(items: Sequence[Item], label: str) -> Iterable[Item]:
    return track(items, label, console=Console(stderr=True), disable=not (items and is_leader()))
