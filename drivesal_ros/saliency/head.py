"""The default network: a small head on the frozen backbone, with a gaze and a SAGE output."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivesal_ros.saliency.backbone import CHANNELS
from drivesal_ros.saliency.maps import join_sage, peak_at_one

GAZE_CELLS = 2  # along each side of a patch
OBJECT_CELLS = 4


class Head(nn.Module):
    """Predicts gaze and road objects apart, so that images without gaze can teach the objects.

    With few images to learn from, one gaze head is a matter of luck. So several run side by side,
    as the groups of grouped convolutions, and their maps are averaged.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, members: int = 4, width: int = 24, object_level: float = 0.45) -> None:
        super().__init__()
        self.config = {"members": members, "width": width, "object_level": object_level}
        self.object_level = object_level
        self.register_buffer("mean", torch.zeros(CHANNELS, 1, 1))
        self.register_buffer("spread", torch.ones(CHANNELS, 1, 1))
        wide = members * width
        self.gaze_in = nn.Sequential(nn.Conv2d(CHANNELS, wide, 1), nn.GELU(), nn.Dropout(0.2))
        self.gaze_near = nn.Sequential(_around(wide, wide, members), nn.GELU(), nn.Dropout(0.2))
        self.gaze_out = nn.Sequential(
            _around(wide, members * GAZE_CELLS**2, members), nn.PixelShuffle(GAZE_CELLS)
        )
        self.prior = TravelPrior()
        self.objects = nn.Sequential(
            nn.Conv2d(CHANNELS, 64, 1),
            nn.GELU(),
            nn.Dropout(0.1),
            _around(64, OBJECT_CELLS**2, 1),
            nn.PixelShuffle(OBJECT_CELLS),
        )

    def forward(self, features: Tensor, bearings_rad: Tensor) -> tuple[Tensor, Tensor]:
        """Gaze and SAGE maps (N, 4 rows, 4 columns) with their peaks at 1."""
        # A cell of margin: the outlines that it learned from lose limbs and wheels.
        objects = functional.max_pool2d(self.object_logits(features).sigmoid(), 3, 1, 1)
        logits = self.gaze_logits(features, bearings_rad)
        logits = functional.interpolate(logits, objects.shape[1:], mode="bicubic")
        gaze = peak_at_one(logits.flatten(2).softmax(2).mean(1).view_as(objects))
        # Gaze counts double on objects, or a vague guess at a blank wall would outshine them all.
        return gaze, join_sage(gaze * (1 + objects), objects, self.object_level)

    def gaze_logits(self, features: Tensor, bearings_rad: Tensor) -> Tensor:
        """Each member's logits (N, members, 2 rows, 2 columns), for bearings at that size."""
        hidden = self.gaze_in((features - self.mean) / self.spread)
        return self.gaze_out(hidden + self.gaze_near(hidden)) + self.prior(bearings_rad)

    def object_logits(self, features: Tensor) -> Tensor:
        """The log-odds (N, 4 rows, 4 columns) that a cell lies on a road object."""
        return self.objects((features - self.mean) / self.spread)[:, 0]


class TravelPrior(nn.Module):
    """Gaze gathers round the direction of travel. The tails are heavy, for a panorama's sides."""

    def __init__(self) -> None:
        super().__init__()
        self.log_width_rad = nn.Parameter(torch.full((2, 1, 1), math.log(0.2)))
        self.log_falloff = nn.Parameter(torch.zeros(()))

    def forward(self, bearings_rad: Tensor) -> Tensor:
        """Log density (N, 1, h, w), up to a constant, at azimuths and elevations (N, 2, h, w)."""
        distance = (bearings_rad / self.log_width_rad.exp()).square().sum(1, keepdim=True)
        return -self.log_falloff.exp() * distance.log1p()


def _around(inputs: int, outputs: int, groups: int) -> nn.Conv2d:
    # Zero padding would teach the head where the image's edges are, which is the prior's job.
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="replicate", groups=groups)
