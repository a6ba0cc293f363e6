"""Cutting a frame into the detector's inputs, and joining what it finds in them."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivesal_ros.agents import boxes
from drivesal_ros.scene.arrays import Floats, Ints

_WIDEST_WHOLE = 3.5  # width over height
_WIDEST_TILE = 2.4
_OVERLAP = 0.5  # of the height
_TILE_SHARE = 0.7  # of the pixels that a whole frame gets
_MAX_ENLARGEMENT = 1.5
_EDGE = 0.01  # of a tile's width: a box this near the edge is cut by it


@dataclass(frozen=True)
class Tiling:
    """Tiles of the frame's full height. Their number is odd, so no seam lies straight ahead."""

    lefts_px: tuple[int, ...]
    width_px: int
    height_px: int
    input_size_px: tuple[int, int]  # width and height, as the detector gets them

    @classmethod
    def plan(
        cls, width_px: int, height_px: int, megapixels: float, fixed_size_px: tuple[int, int] | None
    ) -> "Tiling":
        """The tiling for a frame of this size."""
        aspect, count = width_px / height_px, 1
        if aspect > _WIDEST_WHOLE:
            count = min(math.ceil((aspect - _OVERLAP) / (_WIDEST_TILE - _OVERLAP)) | 1, 9)
        tile_px = round((width_px + (count - 1) * _OVERLAP * height_px) / count)
        scale = math.sqrt(
            megapixels * 1e6 * (_TILE_SHARE if count > 1 else 1) / tile_px / height_px
        )
        if scale > 0.97:  # a frame that nearly fits is not worth blurring
            scale = 1.0 if scale < 1.1 or count > 1 else min(scale, _MAX_ENLARGEMENT)
        size_px = max(round(tile_px * scale), 32), max(round(height_px * scale), 32)
        lefts_px = np.linspace(0, width_px - tile_px, count).round().astype(int)
        return cls(tuple(lefts_px.tolist()), tile_px, height_px, fixed_size_px or size_px)

    def cut(self, image_rgb: Tensor) -> Tensor:
        """Tiles (N, 3, h, w), float in 0..255, of an image (3, H, W)."""
        rows = image_rgb.permute(1, 2, 0)
        tiles = torch.stack([rows[:, left : left + self.width_px] for left in self.lefts_px])
        tiles = tiles.permute(0, 3, 1, 2)
        if self.input_size_px != (self.width_px, self.height_px):
            tiles = tiles.half() if tiles.is_cuda else tiles  # only a CPU resizes bytes
            tiles = functional.interpolate(
                tiles, self.input_size_px[::-1], mode="bilinear", antialias=True
            )
        return tiles.float()

    def join(
        self, tile: Ints, family: Ints, scores: Floats, unit_boxes: Floats
    ) -> tuple[Floats, Floats]:
        """Scores (N, K) and source-pixel boxes, with each agent that a seam cuts made whole."""
        lefts_px = np.array(self.lefts_px)
        box_px = unit_boxes.clip(0, 1) * np.tile([self.width_px, self.height_px], 2)
        box_px[:, ::2] += lefts_px[tile, None]
        scores, tile = scores.copy(), tile.copy()
        cut_left, cut_right = unit_boxes[:, 0] < _EDGE, unit_boxes[:, 2] > 1 - _EDGE
        kept = np.ones(len(tile), bool)
        for index in range(1, len(lefts_px)):
            # Both tiles see the band that they share, so one agent has one box within it.
            band_px = lefts_px[index], lefts_px[index - 1] + self.width_px
            in_band_px = box_px.copy()
            in_band_px[:, ::2] = box_px[:, ::2].clip(*band_px)
            left, right = np.flatnonzero(tile == index - 1), np.flatnonzero(tile == index)
            same = boxes.overlaps(in_band_px[left], in_band_px[right])
            same *= family[left, None] == family[right]
            while same.size and same.max() > 0.5:
                row, column = np.unravel_index(same.argmax(), same.shape)
                same[row], same[:, column] = 0, 0
                a, b = left[row], right[column]
                if cut_right[a] and cut_left[b]:
                    box_px[b] = boxes.union(box_px[a], box_px[b])
                elif cut_left[b] or (not cut_right[a] and scores[a].sum() > scores[b].sum()):
                    box_px[b] = box_px[a]
                scores[b] = max(scores[a], scores[b], key=np.sum)
                kept[a] = cut_left[b] = False
            # A sliver at a seam is left to the tile that sees all of that place.
            middle_px = sum(band_px) / 2
            kept[left] &= ~(cut_right[left] & (box_px[left, 0] > middle_px))
            kept[right] &= ~(cut_left[right] & (box_px[right, 2] < middle_px))
        return scores[kept], box_px[kept]
