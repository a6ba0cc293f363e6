"""What the ego car is doing."""

import math
from dataclasses import dataclass

import numpy as np

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.transforms import planar
from drivesal_ros.scene.vocabulary import TurnSignal


@dataclass(frozen=True)
class EgoState:
    """Ego motion at one instant; NaN is unknown. Turning left is positive."""

    speed_mps: float = math.nan
    yaw_rate_radps: float = math.nan
    steering_rad: float = math.nan  # of the road wheels
    turn_signal: TurnSignal = TurnSignal.UNKNOWN

    @property
    def known(self) -> bool:
        """Whether the speed is known."""
        return math.isfinite(self.speed_mps)

    def later_from_earlier(self, interval_s: float) -> Floats:
        """Carries a still point into `base_link` `interval_s` later; unknown motion is left out."""
        distance_m, turn_rad = np.nan_to_num([self.speed_mps, self.yaw_rate_radps]) * interval_s
        chord_m = distance_m * np.sinc(turn_rad / (2 * np.pi))
        return planar(-chord_m * np.cos(turn_rad / 2), chord_m * np.sin(turn_rad / 2), -turn_rad)
