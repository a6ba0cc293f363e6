"""The frozen backbone that saliency and ranking share. Changing it invalidates both's weights."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.accelerate import Network, accelerate, fingerprint
from drivesal_ros.runtime.hub import model_folder
from drivesal_ros.saliency import dinov2

NAME = "facebook/dinov2-small"
_TAPS = (6, 9)  # of 12 blocks: the last three add nothing to gaze
_PATCHES = 480
_MAX_ENLARGEMENT = 2
CHANNELS = len(_TAPS) * dinov2.WIDTH


class Backbone:
    """An image (3, H, W) of uint8 to features (CHANNELS, rows, columns) that cover all of it."""

    def __init__(self, device: torch.device, precision: str = "fast", name: str = NAME) -> None:
        self._device, self._precision = device, precision
        self._file = model_folder(name, "saliency.backbone") / "model.safetensors"
        self._networks: dict[tuple[int, int], Network] = {}

    def __call__(self, image_rgb: Tensor) -> Tensor:
        rows, columns = grid = grid_of(*image_rgb.shape[1:])
        if grid not in self._networks:
            self._networks[grid] = self._prepare(grid)
        size_px = (rows * dinov2.PATCH_PX, columns * dinov2.PATCH_PX)
        return self._networks[grid](normalise(resize(image_rgb.to(self._device), size_px))[None])[
            0
        ][0]

    def _prepare(self, grid: tuple[int, int]) -> Network:
        def build() -> dinov2.Dinov2:
            try:
                return dinov2.Dinov2(load_file(self._file), grid, _TAPS)
            except (SafetensorError, KeyError, RuntimeError) as error:
                raise DrivesalError(f"{self._file} does not hold {NAME}'s weights.") from error

        identity = fingerprint(self._file, Path(dinov2.__file__)) + str(_TAPS)
        return accelerate(
            build, "backbone", identity, self._device, self._precision, int8_linear=True
        )


def grid_of(height_px: int, width_px: int) -> tuple[int, int]:
    """Rows and columns of near-square patches. Every camera costs the same, and a tiny one less."""
    patches = min(
        max(height_px * width_px * (_MAX_ENLARGEMENT / dinov2.PATCH_PX) ** 2, 4), _PATCHES
    )
    rows = min(max(round(math.sqrt(patches * height_px / width_px)), 2), int(patches / 2))
    return rows, round(patches / rows)


def resize(image_rgb: Tensor, size_px: Sequence[int]) -> Tensor:
    """A uint8 image (3, H, W) at another height and width, without aliasing."""
    source = image_rgb.float() if image_rgb.is_cuda else image_rgb  # only the CPU resizes bytes
    resized = functional.interpolate(source[None], tuple(size_px), mode="bilinear", antialias=True)
    return (resized[0].round() if image_rgb.is_cuda else resized[0]).to(torch.uint8)


def normalise(images_rgb: Tensor) -> Tensor:
    """Bytes (..., 3, H, W) as networks that learned on ImageNet expect them."""
    mean, spread = _imagenet_statistics(images_rgb.device)
    return (images_rgb - mean) / spread


@cache
def _imagenet_statistics(device: torch.device) -> Tensor:
    statistics = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)
    return 255 * statistics[..., None, None]
