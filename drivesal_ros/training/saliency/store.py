"""Costly things to know about an example, worked out once and kept on disk."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency.backbone import Backbone
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.training.loop import is_leader, process_rank
from drivesal_ros.training.saliency.examples import Example, fit_map
from drivesal_ros.training.saliency.masks import MaskSource
from drivesal_ros.training.saliency.views import Crop, crop_of

_VERSION = 1  # raise it when any stored value would come out differently
MASK_SIZE = (256, 320)


def progress(examples: Sequence[Example], label: str) -> Iterable[Example]:
    """All examples, under a progress bar. Processes start far apart, so they share the work."""
    rank, processes = process_rank()
    first = rank * len(examples) // processes
    console = Console(stderr=True)
    hidden = not (is_leader() and console.is_terminal)
    ordered = [*examples[first:], *examples[:first]]
    return track(ordered, label, console=console, transient=True, disable=hidden)


class Store:
    """Safe to share between processes and runs, and to delete."""

    def __init__(self, folder: Path, masks: MaskSource, device: torch.device) -> None:
        self.device = device
        self._folder, self._masks = folder, masks

    def prepare(self, examples: Sequence[Example], masks: bool = True) -> list[Example]:
        """Read every label before training starts, and return the examples that have gaze."""
        for example in progress(examples, "Making targets"):
            self.gaze(example)
            if masks:
                self.mask(example)
        watched = [example for example in examples if self.gaze(example) is not None]
        if not watched:
            raise DrivesalError("No example to train on has gaze. Add a folder with fixations.")
        return watched

    def gaze(self, example: Example) -> Floats | None:
        """The gaze map, or None where nobody looked."""
        if example.gaze is None:
            return None
        gaze = self._kept("gaze", example, example.gaze)
        return gaze if gaze.any() else None

    def mask(self, example: Example) -> Floats:
        """The share of each cell that road objects cover."""

        def make() -> Floats:
            return fit_map(self._masks.mask(example).astype(np.float32), MASK_SIZE)

        return self._kept(f"mask {self._masks.identity(example)}", example, make)

    def image_size_px(self, example: Example) -> tuple[int, int]:
        """Height and width."""
        height, width = self._kept("size", example, lambda: np.array(example.image().shape[:2]))
        return int(height), int(width)

    def crop(self, example: Example, view: int) -> Crop:
        """The part of the image that a view shows."""
        return crop_of(example.name, view, self.image_size_px(example))

    def features(self, example: Example, view: int) -> Floats:
        """The backbone's features (rows, columns, channels) of a view, in half precision."""

        def make() -> Floats:
            image_rgb = torch.from_numpy(self.crop(example, view).picture(example.image()))
            features = self._backbone(image_rgb.permute(2, 0, 1))
            return features.permute(1, 2, 0).half().contiguous().cpu().numpy()

        return self._kept(f"features {view}", example, make)

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone(self.device)

    def _kept(self, what: str, example: Example, make: Callable[[], Floats]) -> Floats:
        digest = hashlib.sha256(f"{_VERSION} {what} {example.identity}".encode()).hexdigest()
        path = self._folder / digest[:2] / f"{digest[2:32]}.npy"
        if not path.is_file():
            partial = path.with_suffix(f".{os.getpid()}.npy")
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(partial, make())
            partial.replace(path)
        return np.load(path)
