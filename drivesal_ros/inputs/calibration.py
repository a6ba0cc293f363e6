"""The lens that took an image: from CameraInfo, or from the settings."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.lenses import Cylinder, Lens, Pinhole, Strip
from drivesal_ros.settings.inputs import CameraSettings

_MODELS = {
    "": "plumb_bob",
    "plumb_bob": "plumb_bob",
    "radtan": "plumb_bob",
    "rational_polynomial": "rational_polynomial",
    "equidistant": "equidistant",
    "fisheye": "equidistant",
    "kannala_brandt": "equidistant",
}
_SHAPE_TOLERANCE = 0.01
_REMEDY = "Calibrate the camera, or give the lens under inputs.camera."


@dataclass(frozen=True)
class Calibration:
    """A lens at the size that it was calibrated at. A size of zero fits any image."""

    projection: str
    size_px: tuple[int, int]
    intrinsics_px: tuple[tuple[float, ...], ...]  # fx, fy, cx, cy of each camera; NaN is centred
    model: Any = "plumb_bob"
    distortion: tuple[float, ...] = ()
    binning: tuple[int, int] = (1, 1)
    yaws_rad: tuple[float, ...] = ()
    optical_from_lens: Floats = field(default_factory=lambda: np.eye(4), compare=False)

    def is_resized(self, width_px: int, height_px: int) -> bool:
        """Whether an image has a size that the calibration does not announce."""
        binned = tuple(size // by for size, by in zip(self.size_px, self.binning, strict=True))
        return all(self.size_px) and (width_px, height_px) not in (self.size_px, binned)

    def lens(self, width_px: int, height_px: int) -> Lens:
        """The lens of an image of this size, which sets the scale: binning applies only once."""
        full_width_px, full_height_px = self.size_px if all(self.size_px) else (width_px, height_px)
        across, down = width_px / full_width_px, height_px / full_height_px
        if self.is_resized(width_px, height_px) and abs(across / down - 1) > _SHAPE_TOLERANCE:
            raise DrivesalError(
                f"Images are {width_px}x{height_px}, but the calibration is for {full_width_px}x"
                f"{full_height_px}. Ranges are unknown. Calibrate at this size, or state the ROI."
            )
        part_px, rest_px = divmod(width_px, len(self.intrinsics_px))
        if rest_px:
            raise DrivesalError(
                f"A strip of {len(self.intrinsics_px)} equal cameras cannot be {width_px} px wide. "
                "Check inputs.camera.strip_yaws_deg."
            )
        parts = [
            (
                part_px,
                height_px,
                fx * across,
                fy * down,
                (part_px - 1) / 2 if math.isnan(cx) else cx * across,
                (height_px - 1) / 2 if math.isnan(cy) else cy * down,
            )
            for fx, fy, cx, cy in self.intrinsics_px
        ]
        if self.projection == "cylindrical":
            return Cylinder(*parts[0])
        pinholes = tuple(Pinhole(*part, self.model, self.distortion) for part in parts)
        return Strip(pinholes, self.yaws_rad) if self.projection == "strip" else pinholes[0]


def calibration_from_settings(camera: CameraSettings) -> Calibration | None:
    """The lens in the settings, if CameraInfo is not to give it."""
    if camera.projection == "camera_info":
        return None
    centre_px = [math.nan if value == -1 else value for value in (camera.cx_px, camera.cy_px)]
    values = (camera.fx_px, camera.fy_px or camera.fx_px, *centre_px)
    if camera.projection == "strip":
        values = camera.strip_intrinsics_px or values * len(camera.strip_yaws_deg)
    return Calibration(
        camera.projection,
        (camera.width_px, camera.height_px),
        tuple(values[at : at + 4] for at in range(0, len(values), 4)),
        camera.distortion_model,
        camera.distortion,
        yaws_rad=tuple(map(math.radians, camera.strip_yaws_deg)),
    )


def calibration_from_info(info: Any, camera: CameraSettings) -> Calibration:
    """K and D for raw images, R and P for rectified ones. An empty matrix falls to the other."""
    k, p = np.reshape(info.k, (3, 3)), np.reshape(info.p, (3, 4))
    has_k, has_p = (np.isfinite(m).all() and min(m[0, 0], m[1, 1]) > 1 for m in (k, p))
    if not has_k and not has_p:
        raise DrivesalError(f"CameraInfo has no focal length, so ranges are unknown. {_REMEDY}")
    uses_p = has_p and (camera.rectified or not has_k)
    matrix = p if uses_p else k
    model, distortion = ("plumb_bob", ()) if uses_p or camera.rectified else _distortion(info)
    optical_from_lens = np.eye(4)
    if uses_p:
        rotation = np.reshape(info.r, (3, 3))
        if np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
            optical_from_lens[:3, :3] = rotation.T
        if camera.shares_stereo_frame:
            optical_from_lens[:2, 3] = -p[0, 3] / p[0, 0], -p[1, 3] / p[1, 1]
    roi = info.roi
    centre_px = matrix[0, 2] - roi.x_offset, matrix[1, 2] - roi.y_offset
    return Calibration(
        "pinhole",
        (roi.width or info.width, roi.height or info.height),
        (tuple(map(float, (matrix[0, 0], matrix[1, 1], *centre_px))),),
        model,
        distortion,
        (info.binning_x or 1, info.binning_y or 1),
        optical_from_lens=optical_from_lens,
    )


def _distortion(info: Any) -> tuple[str, tuple[float, ...]]:
    name, values = info.distortion_model.strip().lower(), tuple(map(float, info.d[:14]))
    if name in ("none", "pinhole") and not any(values):
        return "plumb_bob", ()
    if name not in _MODELS:
        raise DrivesalError(
            f"The distortion model {name[:40]!r} is not known, so ranges are unknown. Use "
            "plumb_bob, rational_polynomial or equidistant, or set inputs.camera.rectified if true."
        )
    if not all(map(math.isfinite, values)) or any(values[8:]):
        raise DrivesalError(f"CameraInfo's D must be at most 8 finite coefficients. {_REMEDY}")
    return _MODELS[name], values[:8]
