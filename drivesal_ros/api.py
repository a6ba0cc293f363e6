"""The pipeline for people with arrays and no ROS. docs/python.md has an example."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.clouds import usable_points
from drivesal_ros.inputs.images import check_size
from drivesal_ros.outputs.overlay import draw_overlay
from drivesal_ros.outputs.records import result_record
from drivesal_ros.pipeline import Pipeline
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Cloud, Frame
from drivesal_ros.scene.lenses import Cylinder, Pinhole, Strip
from drivesal_ros.scene.result import Result
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL
from drivesal_ros.scene.vocabulary import Intention
from drivesal_ros.settings.files import load_settings

__all__ = [
    "BASE_FROM_OPTICAL",
    "Camera",
    "Cylinder",
    "DrivesalError",
    "Perception",
    "Pinhole",
    "Result",
    "Strip",
    "draw_overlay",
    "result_record",
]

_MAX_POINT_COLUMNS = 32


class Perception:
    """One vehicle's sensors, and the history of one drive.

    `settings` maps dotted names to values, over those of the parameter file `params`.
    `base_from_lidar` is a 4x4 matrix; without it, points are taken to be in `base_link`.
    """

    def __init__(
        self,
        camera: Camera | None = None,
        base_from_lidar: ArrayLike | None = None,
        params: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._camera = camera and Camera(
            camera.lens, _pose(camera.base_from_optical, "base_from_optical")
        )
        lidar_pose = np.eye(4) if base_from_lidar is None else base_from_lidar
        self._base_from_lidar = _pose(lidar_pose, "base_from_lidar")
        self._pipeline = Pipeline(load_settings(Path(params) if params else None, settings))

    def reset(self) -> None:
        """Forget the history, as for a new drive."""
        self._pipeline.reset()

    def process(
        self,
        stamp_ns: int,
        image_rgb: Pixels,
        points_m: ArrayLike | None = None,
        speed_mps: float | None = None,
        yaw_rate_radps: float | None = None,
        intention: Literal["straight", "left", "right"] | None = None,
    ) -> Result:
        """Process the next frame: a uint8 image (H, W, 3), and its points (N, 3 or more)."""
        if intention not in (None, "straight", "left", "right"):
            raise DrivesalError(f"intention is {intention!r}. Give straight, left or right.")
        if not isinstance(stamp_ns, int | np.integer):
            raise DrivesalError(f"stamp_ns is {stamp_ns!r}. Give whole nanoseconds.")
        speed_mps, yaw_rate_radps = (
            math.nan if value is None or not math.isfinite(value) else float(value)
            for value in (speed_mps, yaw_rate_radps)
        )
        frame = Frame(
            stamp_ns=int(stamp_ns),
            image_rgb=self._image(np.asarray(image_rgb)),
            camera=self._camera,
            cloud=None if points_m is None else self._cloud(int(stamp_ns), np.asarray(points_m)),
            ego=EgoState(speed_mps, yaw_rate_radps),
            intention=None if intention is None else Intention[intention.upper()],
        )
        return self._pipeline.process(frame)

    def _image(self, image: Pixels) -> Pixels:
        if image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise DrivesalError(f"The image is {image.dtype} {image.shape}. Give uint8 (H, W, 3).")
        height_px, width_px = image.shape[:2]
        check_size(width_px, height_px)
        lens = self._camera and self._camera.lens
        if lens and (lens.width_px, lens.height_px) != (width_px, height_px):
            raise DrivesalError(
                f"The image is {width_px}x{height_px}, but the camera is calibrated for "
                f"{lens.width_px}x{lens.height_px}. Scale one to the other."
            )
        return np.require(image, requirements=["C", "W"])

    def _cloud(self, stamp_ns: int, points_m: Floats) -> Cloud:
        if points_m.ndim != 2 or points_m.shape[1] < 3:
            raise DrivesalError(f"The points are {points_m.shape}. Give rows that begin x, y, z.")
        if points_m.shape[1] > _MAX_POINT_COLUMNS:
            raise DrivesalError(f"The points are {points_m.shape}. Transpose them to one a row.")
        if self._camera is None:
            raise DrivesalError("Points cannot be used without a camera. Give Perception one.")
        return Cloud(stamp_ns, usable_points(points_m[:, :3].T), self._base_from_lidar)


def _pose(values: ArrayLike, name: str) -> Floats:
    pose = np.asarray(values, float)
    if not (
        pose.shape == (4, 4)
        and np.isfinite(pose).all()
        and np.allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-2)
        and np.linalg.det(pose[:3, :3]) > 0
    ):
        raise DrivesalError(f"{name} is not a 4x4 matrix of a rotation and a translation.")
    return pose
