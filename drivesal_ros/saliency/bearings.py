"""Where each cell of a map looks, and where the car is going."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.lenses import Pinhole
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL
from drivesal_ros.scene.vocabulary import Intention

_USUAL_FOCAL = 1.1  # over the geometric mean of an image's sides; near that of most road cameras
_LOOK_AHEAD_M = 15.0
_LOOK_AHEAD_S = 2.5
_MIN_TURN_RAD = 0.15  # for a turn that is announced but still far off
_MAX_TURN_RAD = 0.5  # drivers look into a turn, but not out of the side window


@lru_cache(maxsize=16)
def assumed_camera(height_px: int, width_px: int) -> Camera:
    """For an image without calibration: a usual lens that looks straight ahead."""
    focal_px = _USUAL_FOCAL * math.sqrt(height_px * width_px)
    lens = Pinhole(width_px, height_px, focal_px, focal_px, (width_px - 1) / 2, (height_px - 1) / 2)
    return Camera(lens, BASE_FROM_OPTICAL)


def cell_rays(camera: Camera, size: tuple[int, int], device: torch.device) -> Tensor:
    """Unit directions (3, h, w) in `base_link` of the cells of a map. Do not change them."""
    return _cell_rays(camera.lens, camera.base_from_optical.astype(float).tobytes(), size, device)


@lru_cache(maxsize=16)
def _cell_rays(lens: Pinhole, pose: bytes, size: tuple[int, int], device: torch.device) -> Tensor:
    def centres_px(cells: int, length_px: int) -> Floats:
        return (np.arange(cells) + 0.5) * length_px / cells - 0.5

    u, v = np.meshgrid(centres_px(size[1], lens.width_px), centres_px(size[0], lens.height_px))
    camera = Camera(lens, np.frombuffer(pose).reshape(4, 4))
    rays = camera.rays(np.column_stack([u.ravel(), v.ravel()]))
    return torch.tensor(rays.T.reshape(3, *size), dtype=torch.float32, device=device)


def bearings_rad(rays: Tensor, travel_rad: float = 0.0) -> Tensor:
    """Azimuth from the direction of travel, and elevation (2, h, w), of rays (3, h, w)."""
    azimuth_rad = (torch.atan2(rays[1], rays[0]) - travel_rad + math.pi) % math.tau - math.pi
    return torch.stack([azimuth_rad, rays[2].clamp(-1, 1).asin()])


def travel_rad(path: EgoPath, speed_mps: float) -> float:
    """The azimuth of the point of the path that a driver would look at; left is positive."""
    along_m = np.fmax(_LOOK_AHEAD_M, _LOOK_AHEAD_S * speed_mps)
    (x_m, y_m), _ = path.pose_at(np.array(along_m))
    rightmost_rad = _MIN_TURN_RAD if path.intention == Intention.LEFT else -_MAX_TURN_RAD
    leftmost_rad = -_MIN_TURN_RAD if path.intention == Intention.RIGHT else _MAX_TURN_RAD
    return float(np.clip(math.atan2(y_m, x_m), rightmost_rad, leftmost_rad))
