"""A lens, mounted on the vehicle."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.lenses import Lens, turned


@dataclass(frozen=True, eq=False)
class Camera:
    """Maps between `base_link` and source pixels."""

    lens: Lens
    base_from_optical: Floats

    @property
    def position_m(self) -> Floats:
        """The optical centre in `base_link`."""
        return self.base_from_optical[:3, 3]

    def project(self, points_base_m: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels (..., 2) of points (..., 3), on the image or off it, and which are valid."""
        rotation = self.base_from_optical[:3, :3].T
        return self.lens.project(turned(points_base_m, rotation, -rotation @ self.position_m))

    def contains(self, pixels_px: Tensor) -> Tensor:
        """Which pixels (..., 2) lie on the image."""
        u, v = pixels_px.unbind(-1)
        return (u >= 0) & (u < self.lens.width_px) & (v >= 0) & (v < self.lens.height_px)

    def pixels_of(self, points_base_m: Floats) -> Floats:
        """`project` for a few points on the host, with NaN where there is no pixel."""
        pixels_px, valid = self.project(torch.tensor(points_base_m))
        return np.where(valid.numpy()[..., None], pixels_px.numpy(), np.nan)

    def rays(self, pixels_px: Floats) -> Floats:
        """Unit directions (N, 3) in `base_link` of pixels (N, 2)."""
        rays = self.lens.rays(np.asarray(pixels_px, float)) @ self.base_from_optical[:3, :3].T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def boxes_of(self, corners_base_m: Floats) -> Floats:
        """Image boxes (N, 4) round sets of corners (N, K, 3); NaN for those out of view."""
        pixels_px = self.pixels_of(corners_base_m)
        size_px = [self.lens.width_px, self.lens.height_px]
        low = np.fmin.reduce(pixels_px, axis=1).clip(0, size_px)
        high = np.fmax.reduce(pixels_px, axis=1).clip(0, size_px)
        return np.where((high > low).all(axis=1, keepdims=True), np.hstack([low, high]), np.nan)
