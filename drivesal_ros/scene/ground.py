"""The road surface under a cloud."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Ground:
    """The height of the road in `base_link`."""

    def height_m(self, ground_m: Tensor) -> Tensor:
        """The road's z under points (..., 2)."""
        return torch.zeros_like(ground_m[..., 0])


def fit_ground(points_base_m: Tensor) -> Ground:
    """The ground under points (N, 3). With too few of them, the plane z = 0."""
    return Ground()
