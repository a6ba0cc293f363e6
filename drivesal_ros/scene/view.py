"""A frame's pixels and points on the compute device, prepared once for every stage."""

from dataclasses import dataclass

import torch
from torch import Tensor

from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.ground import Ground, fit_ground
from drivesal_ros.scene.lenses import turned


@dataclass(frozen=True)
class View:
    """Only points that fall on the image are kept; without LiDAR or calibration there are none."""

    image_rgb: Tensor  # (3, H, W) uint8, channels last in memory
    camera: Camera | None
    points_m: Tensor  # (N, 3) in `base_link` at the image's stamp
    pixels_px: Tensor  # (N, 2)
    height_m: Tensor  # (N,) above the ground
    ground: Ground


def upload(frame: Frame, device: torch.device) -> View:
    """Copy the frame to the device, bring the cloud to the image's stamp, and project it."""
    image_rgb = torch.from_numpy(frame.image_rgb).to(device).permute(2, 0, 1)
    points_m = torch.empty(0, 3, device=device)
    pixels_px = torch.empty(0, 2, device=device)
    if frame.cloud is not None and frame.camera is not None:
        now_from_sweep = frame.ego.later_from_earlier((frame.stamp_ns - frame.cloud.stamp_ns) / 1e9)
        pose = now_from_sweep @ frame.cloud.base_from_lidar
        points_m = turned(
            torch.from_numpy(frame.cloud.points_m).to(points_m), pose[:3, :3], pose[:3, 3]
        )
        pixels_px, valid = frame.camera.project(points_m)
        seen = (valid & frame.camera.contains(pixels_px)).nonzero()[:, 0]
        points_m, pixels_px = (
            each.T.gather(1, seen.expand(each.shape[1], -1)).T for each in (points_m, pixels_px)
        )
    ground = fit_ground(points_m)
    height_m = points_m[:, 2] - ground.height_m(points_m[:, :2])
    return View(image_rgb, frame.camera, points_m, pixels_px, height_m, ground)
