"""Small operations on maps (..., h, w) that cover the whole image."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from drivesal_ros.scene.arrays import Floats

TINY = 1e-12


def peak_at_one(maps: Tensor) -> Tensor:
    """Each map scaled so that its peak is 1. An empty map stays empty."""
    return maps / maps.amax((-2, -1), keepdim=True).clamp(min=TINY)


def join_sage(gaze: Tensor, objects: Tensor, object_level: float) -> Tensor:
    """The SAGE map: masks in [0, 1] laid over gaze, at `object_level` of its peak."""
    return torch.maximum(peak_at_one(gaze), object_level * objects)


def rescale(maps: Tensor, size: Sequence[int]) -> Tensor:
    """The same maps at another height and width."""
    shrinks = size[0] < maps.shape[-2] or size[1] < maps.shape[-1]
    flat = maps.reshape(1, -1, *maps.shape[-2:])
    resized = functional.interpolate(flat, tuple(size), mode="bilinear", antialias=shrinks)
    return resized.reshape(*maps.shape[:-2], *size)


def box_sides(boxes: Floats, like: Tensor) -> tuple[Tensor, Tensor]:
    """How much of each row (N, h) and column (N, w) of `like` lies in each of N boxes.

    Boxes are left, top, right, bottom as fractions of the image. `rows.T @ columns` paints them.
    """
    edges = like.new_tensor(boxes)

    def overlap(low: Tensor, high: Tensor, cells: int) -> Tensor:
        start = torch.arange(cells, device=like.device)
        inside = torch.minimum(high * cells, start + 1) - torch.maximum(low * cells, start)
        return inside.clamp(min=0)

    left, top, right, bottom = edges[:, :, None].unbind(1)
    return overlap(top, bottom, like.shape[-2]), overlap(left, right, like.shape[-1])


def paint_boxes(boxes: Floats, like: Tensor) -> Tensor:
    """The share of each cell of `like` that the boxes cover."""
    rows, columns = box_sides(boxes, like)
    return (rows.T @ columns).clamp(max=1)


def paint_rounded(boxes: Floats, like: Tensor) -> Tensor:
    """Each box as a plateau at 1 that falls away to its edges, as an object fills its box."""

    def plateau(low: Tensor, high: Tensor, cells: int) -> Tensor:
        centres = (torch.arange(cells, device=like.device) + 0.5) / cells
        reach = ((high - low) / 2).clamp(min=1.5 / cells)  # a far agent is still seen
        return (-(((centres - (low + high) / 2) / reach) ** 6)).exp()

    left, top, right, bottom = like.new_tensor(boxes)[:, :, None].unbind(1)
    rows, columns = plateau(top, bottom, like.shape[-2]), plateau(left, right, like.shape[-1])
    return (rows.T @ columns).clamp(max=1)
