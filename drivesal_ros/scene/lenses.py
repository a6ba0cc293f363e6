"""Projection models. Points are in the optical frame: x right, y down, z forward."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
import torch
from torch import Tensor

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.transforms import planar

_NEAR_M = 0.05


def turned(points_m: Tensor, rotation: Floats, shift_m: Floats | None = None) -> Tensor:
    """Points (..., 3) rotated, then shifted. Each axis lies together in memory, which is faster."""
    axes_m = points_m.new_tensor(rotation) @ points_m.reshape(-1, 3).T
    if shift_m is not None:
        axes_m += points_m.new_tensor(shift_m)[:, None]
    return axes_m.T.reshape(points_m.shape)


@dataclass(frozen=True)
class _Intrinsics:
    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float

    def _to_pixels(self, x: Tensor, y: Tensor) -> Tensor:
        u, v = self.cx_px + self.fx_px * x, self.cy_px + self.fy_px * y
        return torch.stack([u, v]).movedim(0, -1)

    def _from_pixels(self, pixels_px: Floats) -> Floats:
        return (pixels_px - [self.cx_px, self.cy_px]) / [self.fx_px, self.fy_px]


@dataclass(frozen=True)
class Pinhole(_Intrinsics):
    """A pinhole camera, with distortion coefficients in CameraInfo's order."""

    model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def project(self, points_m: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels (..., 2) of points (..., 3), and which of them the model holds for."""
        depth_m = points_m[..., 2].clamp(min=_NEAR_M)
        x, y = points_m[..., 0] / depth_m, points_m[..., 1] / depth_m
        valid = points_m[..., 2] > _NEAR_M
        if self._distorted:
            # Far outside the view, the polynomial folds points back into the image.
            valid = valid & (x * x + y * y < self._fold_radius**2)
            x, y = self._distort(x, y)
        return self._to_pixels(x, y), valid

    def rays(self, pixels_px: Floats) -> Floats:
        """Directions (N, 3), not normalised, of pixels (N, 2)."""
        plane = self._from_pixels(pixels_px)
        if self._distorted and len(plane):
            if self.model == "equidistant":
                flat = cv2.fisheye.undistortPoints(plane[:, None], np.eye(3), self._padded(4))
            else:
                stop = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 50, 1e-9)
                flat = cv2.undistortImagePoints(
                    plane[:, None], np.eye(3), self._padded(8), None, stop
                )
            plane = flat.reshape(-1, 2).astype(float)
        return np.column_stack([plane, np.ones(len(plane))])

    @property
    def _distorted(self) -> bool:
        return self.model == "equidistant" or any(self.distortion)

    def _padded(self, count: int) -> Floats:
        return np.array((*self.distortion, *[0.0] * count)[:count])

    def _distort(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        r2 = x * x + y * y
        if self.model == "equidistant":
            k1, k2, k3, k4 = self._padded(4).tolist()
            radius = r2.sqrt().clamp(min=1e-8)
            angle = radius.atan()
            a2 = angle * angle
            scale = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / radius
            return x * scale, y * scale
        k1, k2, p1, p2, k3, k4, k5, k6 = self._padded(8).tolist()
        scale = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return (
            x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * scale + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
        )

    @cached_property
    def _fold_radius(self) -> float:
        radius = torch.linspace(0, 1.55, 512, dtype=torch.float64).tan()
        folds = (self._distort(radius, radius * 0)[0].diff() <= 0).nonzero()
        return float(radius[int(folds[0]) if len(folds) else -1])


@dataclass(frozen=True)
class Cylinder(_Intrinsics):
    """A panorama on an upright cylinder: columns are angles, `fx_px` to the radian."""

    def project(self, points_m: Tensor) -> tuple[Tensor, Tensor]:
        """As `Pinhole.project`."""
        x, y, z = points_m.unbind(-1)
        radius_m = torch.hypot(x, z)
        pixels_px = self._to_pixels(torch.atan2(x, z), y / radius_m.clamp(min=_NEAR_M))
        return pixels_px, radius_m > _NEAR_M

    def rays(self, pixels_px: Floats) -> Floats:
        """As `Pinhole.rays`."""
        angle_rad, y = self._from_pixels(pixels_px).T
        return np.column_stack([np.sin(angle_rad), y, np.cos(angle_rad)])


@dataclass(frozen=True)
class Strip:
    """Pinhole images side by side, left to right, taken from one point."""

    cameras: tuple[Pinhole, ...]
    yaws_rad: tuple[float, ...]  # of each camera from the optical axis; left is positive

    @property
    def width_px(self) -> int:
        """The width of the whole strip."""
        return sum(camera.width_px for camera in self.cameras)

    @property
    def height_px(self) -> int:
        """The height, which all cameras share."""
        return self.cameras[0].height_px

    @cached_property
    def lefts_px(self) -> Floats:
        """The first column of each camera."""
        return np.cumsum([0.0] + [camera.width_px for camera in self.cameras[:-1]])

    def project(self, points_m: Tensor) -> tuple[Tensor, Tensor]:
        """As `Pinhole.project`. Where views overlap, the camera that looks straightest wins."""
        distance_m = torch.hypot(points_m[..., 0], points_m[..., 2]).clamp(min=_NEAR_M)
        u_px, v_px, best = (torch.zeros_like(distance_m) for _ in range(3))
        for index, camera in enumerate(self.cameras):
            local_m = turned(points_m, self._strip_from_cameras[index].T)
            pixels_px, valid = camera.project(local_m)
            u, v = pixels_px.unbind(-1)
            seen = (u >= -0.5) & (u < camera.width_px - 0.5)
            merit = (local_m[..., 2] / distance_m + seen) * valid
            wins, best = merit > best, best.maximum(merit)
            u_px = torch.where(wins, u + float(self.lefts_px[index]), u_px)
            v_px = torch.where(wins, v, v_px)
        return torch.stack([u_px, v_px]).movedim(0, -1), best > 0

    def rays(self, pixels_px: Floats) -> Floats:
        """As `Pinhole.rays`."""
        owner = np.searchsorted(self.lefts_px[1:] - 0.5, pixels_px[:, 0], side="right")
        rays = np.empty((len(pixels_px), 3))
        for index, camera in enumerate(self.cameras):
            local = camera.rays(pixels_px[owner == index] - [self.lefts_px[index], 0])
            rays[owner == index] = local @ self._strip_from_cameras[index].T
        return rays

    @cached_property
    def _strip_from_cameras(self) -> list[Floats]:
        x_z_y = [0, 2, 1]
        return [planar(0, 0, yaw_rad)[np.ix_(x_z_y, x_z_y)] for yaw_rad in self.yaws_rad]


Lens = Pinhole | Cylinder | Strip
