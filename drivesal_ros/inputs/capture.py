"""An image with all that was paired with it, not yet decoded."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.calibration import Calibration
from drivesal_ros.inputs.clouds import decode_points
from drivesal_ros.inputs.health import Health
from drivesal_ros.inputs.images import decode_image
from drivesal_ros.inputs.roles import Role
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Cloud, Frame
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.scene.vocabulary import Intention
from drivesal_ros.settings.inputs import CameraSettings

_PROBE_POINTS = 500
_DARK_LEVEL = 16  # the most that 12 bits reach when they are scaled as 16


@dataclass(frozen=True)
class Sweep:
    """A PointCloud2 message, and when and where it was taken."""

    stamp_ns: int
    message: Any
    base_from_lidar: Floats


@dataclass(frozen=True)
class Capture:
    """It shares nothing with the synchroniser, so any thread may decode it, or drop it unread."""

    stamp_ns: int
    image: Any
    calibration: Calibration | None
    base_from_optical: Floats | None
    sweep: Sweep | None
    ego: EgoState
    intention: Intention | None
    tracks: Agents | None
    settings: CameraSettings
    health: Health

    def decode(self) -> Frame | None:
        """The frame, without any part that is bad; None if the image is. Health learns of each."""
        try:
            image_rgb = decode_image(self.image, self.settings)
        except DrivesalError as error:
            self.health.reject(Role.CAMERA.value, str(error))
            return None
        self.health.paired(Role.CAMERA.value)
        self._check_depth(image_rgb)
        camera, cloud = self._camera(image_rgb), self._cloud()
        if camera and cloud and len(cloud.points_m):
            self._check_overlap(camera, cloud)
        return Frame(
            self.stamp_ns,
            image_rgb,
            camera,
            cloud,
            self.ego,
            self.intention,
            self.tracks,
            self.image.header.frame_id,
        )

    def _camera(self, image_rgb: Pixels) -> Camera | None:
        if self.calibration is None or self.base_from_optical is None:
            return None
        height_px, width_px = image_rgb.shape[:2]
        pose = self.base_from_optical @ self.calibration.optical_from_lens
        try:
            camera = _mounted(self.calibration, width_px, height_px, pose.tobytes())
        except DrivesalError as error:
            self.health.report(Role.CAMERA_INFO.value, "size", str(error))
            return None
        if self.calibration.is_resized(width_px, height_px):
            self.health.report(
                Role.CAMERA_INFO.value,
                "resized",
                "The calibration is for {}x{}, and was scaled to the images' {}x{}. If they are "
                "cropped, not resized, state the ROI.".format(
                    *self.calibration.size_px, width_px, height_px
                ),
            )
        return camera

    def _cloud(self) -> Cloud | None:
        if self.sweep is None:
            return None
        try:
            points_m = decode_points(self.sweep.message)
        except DrivesalError as error:
            self.health.reject(Role.LIDAR.value, str(error))
            return None
        self.health.paired(Role.LIDAR.value)
        return Cloud(self.sweep.stamp_ns, points_m, self.sweep.base_from_lidar)

    def _check_depth(self, image_rgb: Pixels) -> None:
        encoding = self.settings.encoding or getattr(self.image, "encoding", "")
        is_unscaled = encoding.endswith("16") and self.settings.bit_depth == 16
        if is_unscaled and image_rgb[::4, ::4].max() <= _DARK_LEVEL:
            text = (
                "The 16-bit images are nearly black. Set inputs.camera.bit_depth, often 10 or 12."
            )
            self.health.report(Role.CAMERA.value, "bit_depth", text)

    def _check_overlap(self, camera: Camera, cloud: Cloud) -> None:
        # An odd stride does not keep to a few beams of an organised cloud.
        for stride in (len(cloud.points_m) // _PROBE_POINTS | 1, 1):
            points_m = transform_points(cloud.base_from_lidar, cloud.points_m[::stride])
            u, v = camera.pixels_of(points_m).T
            if np.any(
                (u >= 0) & (u < camera.lens.width_px) & (v >= 0) & (v < camera.lens.height_px)
            ):
                return
        self.health.report(
            Role.LIDAR.value,
            "out_of_view",
            f"None of the cloud's {len(cloud.points_m)} points falls on the image, so ranges are "
            "estimated. Check both sensors' transforms; `drivesal check` draws one on the other.",
        )


@lru_cache(maxsize=4)
def _mounted(calibration: Calibration, width_px: int, height_px: int, pose: bytes) -> Camera:
    """The same object from frame to frame, so that what is derived from a camera can be kept."""
    return Camera(calibration.lens(width_px, height_px), np.frombuffer(pose).reshape(4, 4).copy())
