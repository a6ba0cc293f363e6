"""The ego car's yaw rate from its images, for vehicles that report none."""

import math

import cv2
import numpy as np
from torch import Tensor

from drivesal_ros.agents import patches
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.camera import Camera

_HALF_FIELD_RAD = 0.35
_SIDE = 128
_LEAST_RESPONSE = 0.05
_SMOOTHING_S = 0.1


class TurnMeter:
    """In a turn, the far scenery straight ahead slides sideways; driving on only enlarges it."""

    def __init__(self) -> None:
        self._last: Floats | None = None
        self._yaw_rate_radps = math.nan

    def update(self, image_rgb: Tensor, camera: Camera, interval_s: float) -> float:
        """The yaw rate, or NaN where the images do not tell."""
        aside = math.tan(_HALF_FIELD_RAD)
        corners_m = camera.position_m + np.array([[[1, aside, 0.2], [1, -aside, -0.03]]])
        box_px = camera.boxes_of(corners_m)
        if np.isnan(box_px).any():
            return math.nan
        grey = patches.sample(image_rgb, box_px, _SIDE)[0].mean(dim=0).cpu().numpy()
        window = cv2.createHanningWindow((_SIDE, _SIDE), cv2.CV_32F)
        now = np.asarray(cv2.GaussianBlur(grey, (5, 5), 1) * window, np.float32)
        last, self._last = self._last, now
        if last is None or interval_s <= 0:
            return math.nan
        (shift, _), response = cv2.phaseCorrelate(last, now)
        left, top, right, bottom = box_px[0]
        columns_px = (left + right) / 2 + np.array([0, shift / _SIDE * (right - left)])
        x, y, _ = camera.rays(np.column_stack([columns_px, [(top + bottom) / 2] * 2])).T
        measured = -float(np.diff(np.arctan2(y, x))[0]) / interval_s
        kept = math.exp(-interval_s / _SMOOTHING_S) * np.nan_to_num(self._yaw_rate_radps - measured)
        self._yaw_rate_radps = measured + kept if response > _LEAST_RESPONSE else math.nan
        return self._yaw_rate_radps
