"""Fixed variations of an image, so that their features can be stored.

Features tell where in the image they are. Crops move the road about, which leaves position to the
prior, where the calibration can steer it. Wide crops stand in for wide cameras.
"""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.training.saliency.examples import fit_map

_WIDE_ASPECT = 10 / 3
_WIDE_EVERY = 3


@dataclass(frozen=True)
class Crop:
    """A part of an image in fractions of its sides, perhaps mirrored and lit differently."""

    left: float = 0.0
    top: float = 0.0
    width: float = 1.0
    height: float = 1.0
    mirrored: bool = False
    gamma: float = 1.0
    gains: tuple[float, ...] = (1.0, 1.0, 1.0)

    def picture(self, image_rgb: Pixels) -> Pixels:
        """The view of the image."""
        table = 255 * (np.linspace(0, 1, 256)[:, None, None] ** self.gamma * self.gains).clip(0, 1)
        part = np.ascontiguousarray(self._cut(image_rgb))
        return np.asarray(cv2.LUT(part, table.round().astype(np.uint8)))

    def map(self, values: Floats, size: tuple[int, ...]) -> Floats:
        """The view of a map of the whole image, at a height and width."""
        return fit_map(self._cut(values), size)

    def _cut(self, values: np.ndarray) -> np.ndarray:
        rows, columns = values.shape[:2]
        top, bottom = round(self.top * rows), round((self.top + self.height) * rows)
        left, right = round(self.left * columns), round((self.left + self.width) * columns)
        return values[top:bottom, left:right][:, :: -1 if self.mirrored else 1]


def crop_of(name: str, view: int, size_px: tuple[int, int]) -> Crop:
    """View 0 is the image, view 1 its mirror image, and the rest are drawn by name and number."""
    if view < 2:
        return Crop(mirrored=view == 1)
    random = np.random.default_rng([zlib.crc32(name.encode()), view])
    width = height = random.uniform(0.65, 0.95)
    top = random.uniform(0, 1 - height)
    if view % _WIDE_EVERY == 0 and size_px[1] / size_px[0] < _WIDE_ASPECT:
        width = random.uniform(0.85, 1.0)
        height = width * size_px[1] / size_px[0] / _WIDE_ASPECT
        top = random.uniform(0.3, 0.7) * (1 - height)
    gains = random.uniform(0.6, 1.3) * random.uniform(0.9, 1.1, 3)
    gamma = float(np.exp(random.uniform(-0.4, 0.7)))
    return Crop(
        random.uniform(0, 1 - width), top, width, height, view % 2 == 1, gamma, tuple(gains)
    )
