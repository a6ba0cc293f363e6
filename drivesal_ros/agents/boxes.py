"""Image boxes: left, top, right, bottom."""

import numpy as np

from drivesal_ros.scene.arrays import Floats


def extents(boxes: Floats) -> Floats:
    """Widths and heights (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    """Areas, never zero."""
    return np.maximum(extents(boxes).clip(0).prod(axis=-1), 1e-9)


def shared_areas(first: Floats, second: Floats) -> Floats:
    """The area (N, M) that each pair has in common."""
    a, b = first.T[:, :, None], second.T[:, None]
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    return width.clip(0) * height.clip(0)


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union (N, M)."""
    shared = shared_areas(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared)


def shares_inside(first: Floats, second: Floats) -> Floats:
    """The share (N, M) of each first box that lies in each second."""
    return shared_areas(first, second) / areas(first)[:, None]


def union(first: Floats, second: Floats) -> Floats:
    """The boxes round pairs of boxes."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.concatenate([low[..., :2], high[..., 2:]], axis=-1)


def inner(boxes: Floats, part: Floats | tuple[float, float, float, float]) -> Floats:
    """A part of each box, itself given as a box in 0..1."""
    return np.tile(boxes[..., :2], 2) + np.tile(extents(boxes), 2) * part
