"""Examples with pixels and points. Those wait on disk, so memory does not grow with them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from drivesal_ros.ranking.clips import Rows, join_clip
from drivesal_ros.ranking.model import JointModel
from drivesal_ros.ranking.relations import Situation
from drivesal_ros.ranking.sensed import Sensed, sense
from drivesal_ros.saliency.backbone import Backbone
from drivesal_ros.scene.view import upload
from drivesal_ros.settings import Settings
from drivesal_ros.training.ranking.examples import Lesson, examples, joined
from drivesal_ros.training.ranking.noise import Noise
from drivesal_ros.training.ranking.shots import Shot

_CHUNK_FRAMES = 24
_STREAM_DROPOUT = 0.25


class SensedPool:
    """Draws batches whose frames `encode` then passes through the model's streams."""

    def __init__(self, model: JointModel, folder: Path, device: torch.device) -> None:
        self._model, self._folder, self._device = model, folder, device
        self._backbone = None if model.config.rgb_network else Backbone(device)
        self._examples: list[Rows] = []
        self._picture_of: list[int] = []  # for each key; variations of a frame share its picture

    def __len__(self) -> int:
        return len(self._examples)

    def add(
        self, shots: Iterable[Shot], variations: int, rng: np.random.Generator, voted: bool
    ) -> None:
        """Add one drive, each frame under several draws of the tracker's noise.

        Without votes, the target is what the model says of the clean tracks. The streams so learn
        to make up for noise, and otherwise to leave the ranking as the raters taught it.
        """
        remaining = iter(shots)
        while chunk := list(islice(remaining, _CHUNK_FRAMES)):
            lessons = [shot.lesson for shot in chunk]
            self._add_chunk(
                chunk, lessons if voted else self._answers(lessons, rng), variations, rng
            )

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        """`count` random frames, each with some streams dropped."""
        chosen = [self._examples[row] for row in rng.integers(len(self), size=count)]
        batch = joined(chosen)
        sizes = torch.tensor([len(example["target"]) for example in chosen])
        kept = torch.from_numpy(rng.random((count, 3)) > _STREAM_DROPOUT)
        return batch | {"sizes": sizes, "kept": kept.repeat_interleave(sizes, dim=0)}

    def encode(self, batch: Rows) -> Rows:
        """The batch, with the streams' clips."""
        sizes = batch["sizes"].tolist()
        clips = [
            join_clip(
                [self._model.streams.encode(self._load(key)) for key in keys[0].tolist()], index
            )
            for keys, index in zip(
                batch["key"].split(sizes), batch["index"].split(sizes), strict=True
            )
        ]
        streams = joined(clips)
        return batch | streams | {"has": streams["has"] * batch["kept"]}

    @torch.no_grad()
    def _answers(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Lesson]:
        asked = [
            replace(lesson, target=np.ones_like(lesson.target), low_covers_none=False)
            for lesson in lessons
        ]
        clean = examples(asked, Noise(), self._model.config, Settings(), rng)
        for lesson in asked:
            if len(lesson.target):
                rows = {name: values.to(self._device) for name, values in next(clean).items()}
                lesson.target[:] = self._model.probabilities(self._model(rows)[0])
        return asked

    @torch.no_grad()
    def _add_chunk(
        self,
        shots: Sequence[Shot],
        lessons: Sequence[Lesson],
        variations: int,
        rng: np.random.Generator,
    ) -> None:
        config = self._model.config
        views = [upload(shot.frame, self._device) for shot in shots]
        features = [self._backbone(view.image_rgb) if self._backbone else None for view in views]
        first_key: dict[int, int] = {}

        def store(number: int, situation: Situation) -> int:
            key = len(self._picture_of)
            sensed = sense(situation, views[number], features[number], config)
            self._picture_of.append(first_key.setdefault(number, key))
            if first_key[number] != key:
                del sensed["rgb"]
            save_file({name: _compact(t) for name, t in sensed.items()}, self._path(key))
            return key

        for _ in range(variations):
            self._examples += examples(lessons, Noise.draw(rng), config, Settings(), rng, store)

    def _load(self, key: int) -> Sensed:
        sensed = load_file(self._path(self._picture_of[key])) | load_file(self._path(key))
        return {name: values.to(self._device) for name, values in sensed.items()}

    def _path(self, key: int) -> Path:
        return self._folder / f"{key}.safetensors"


def _compact(values: Tensor) -> Tensor:
    large = values.dim() > 2 and values.is_floating_point()
    return (values.half() if large else values).cpu().contiguous()
