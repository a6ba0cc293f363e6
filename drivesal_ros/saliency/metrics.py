"""Saliency metrics on maps (..., h, w) of one size. Each gives one figure a map, and a gradient."""

import torch
from torch import Tensor

from drivesal_ros.saliency.maps import TINY, peak_at_one

EPSILON = 2.2e-16
LOOSE_EPSILON = 1e-7  # common in driving papers; it scores two equal large maps below zero
_MAP = (-2, -1)


def kl(predicted: Tensor, gaze: Tensor, epsilon: float = EPSILON) -> Tensor:
    """The divergence of the prediction from the gaze, both scaled to sum to 1."""
    predicted, gaze = _density(predicted), _density(gaze)
    return (gaze * torch.log(epsilon + gaze / (predicted + epsilon))).sum(_MAP)


def cc(predicted: Tensor, gaze: Tensor) -> Tensor:
    """Pearson's correlation; 0 for a flat map."""
    return (_standard(predicted) * _standard(gaze)).mean(_MAP)


def nss(predicted: Tensor, fixations: Tensor) -> Tensor:
    """The mean standard score at the fixations, which are given as a count for each cell."""
    return (_standard(predicted) * fixations).sum(_MAP) / fixations.sum(_MAP)


def f_beta(predicted: Tensor, mask: Tensor, beta: float = 1.0) -> Tensor:
    """The F-score of the cells above twice the map's mean. NaN where the mask is empty."""
    found = predicted > 2 * predicted.mean(_MAP, keepdim=True)
    real = mask > 0.5
    score = (1 + beta**2) * (found & real).sum(_MAP) / (beta**2 * real.sum(_MAP) + found.sum(_MAP))
    return torch.where(real.sum(_MAP) > 0, score, torch.nan)


def mae(predicted: Tensor, mask: Tensor) -> Tensor:
    """The mean absolute difference between the mask and the map with its peak at 1."""
    return (peak_at_one(predicted) - mask).abs().mean(_MAP)


def _density(maps: Tensor) -> Tensor:
    return maps / maps.sum(_MAP, keepdim=True).clamp(min=TINY)


def _standard(maps: Tensor) -> Tensor:
    centred = maps - maps.mean(_MAP, keepdim=True)
    return centred / centred.square().mean(_MAP, keepdim=True).clamp(min=TINY**2).sqrt()
