"""What traffic lights show, and whether lights and stop signs face the ego car."""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivesal_ros.agents import boxes, patches
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.vocabulary import Answer, Light

_SIDE, _SPAN = 30, 20  # of a patch, and of the box's longer side in it
_REACH = 7  # from a lamp's middle to its surround at most, in patch pixels
_LIT, _DARK, _BURNT = 0.17, 0.12, 0.04  # contrasts of a lamp against its surround
_PLAIN_PX = 28  # in a light this large, a lit lamp would be seen
_AHEAD_RAD, _ASIDE_RAD = np.radians([38, 55])


class _Lamp(NamedTuple):
    contrast: Floats
    across: Floats  # its place in the box, from -1 to 1
    down: Floats
    value: Floats  # its brightness, up to 1
    hue_deg: Floats
    tint: Floats  # the strength of that hue, up to 1
    roundness: Floats  # width over height
    offset: Floats  # to the right of the dark housing's middle, over the box's longer side


def read_lights(
    image_rgb: Tensor, box_px: Floats, bearing_rad: Floats, daylight: bool
) -> tuple[Ints, Ints]:
    """The Light that each box shows, and the Answer to whether it faces along the ego car."""
    size_px = boxes.extents(box_px)
    longer_px = size_px.max(axis=1, keepdims=True)
    middle_px = (box_px[:, :2] + box_px[:, 2:]) / 2
    reach_px = longer_px * _SIDE / _SPAN / 2
    patch = patches.sample(
        image_rgb, np.hstack([middle_px - reach_px, middle_px + reach_px]), _SIDE
    )
    found = _find_lamps(patch, patch.new_tensor(size_px / longer_px))
    lamp = _Lamp(*found.cpu().numpy().T)
    upright, level = (size_px[:, ::-1] > 1.45 * size_px).T
    light = _colour(lamp, upright, level, daylight)
    # An upright figure in a square housing signals to pedestrians.
    large = longer_px[:, 0] >= _PLAIN_PX
    facing = _facing(lamp.roundness + 0.1 * ~large, bearing_rad)
    facing *= upright | level | (lamp.roundness > 0.85)
    # A side road's lamps show on the side of their housing that is nearer to our road.
    plain = upright & daylight & (np.abs(bearing_rad) > 0.14) & (np.abs(lamp.offset) < 0.17)
    inward = plain * lamp.offset * np.sign(bearing_rad)
    facing = np.select(
        [large & (inward > 0.07), inward > 0.045], [Answer.NO, Answer.UNKNOWN], facing
    )
    dark = (light == 0) & (lamp.contrast < _DARK) & large
    dark &= box_px[:, 1] > 2  # or else the red lamp may be above the image
    return light, np.where(dark, Answer.NO, facing * (light > 0))


def read_stop_signs(image_rgb: Tensor, box_px: Floats, bearing_rad: Floats) -> Ints:
    """The Answer to whether each sign faces along the ego car. Its back is not red."""
    patch = patches.sample(image_rgb, boxes.inner(box_px, (0.15, 0.15, 0.85, 0.85)), 8)
    red = (patch[:, 0] > 1.15 * patch[:, 1] + 0.02).float().mean(dim=(1, 2)).cpu().numpy()
    width_px, height_px = boxes.extents(box_px).T
    facing = _facing(width_px / height_px, bearing_rad)
    return np.select([red > 0.25, red < 0.05], [facing, Answer.NO])


def _colour(lamp: _Lamp, upright: Bools, level: Bools, daylight: bool) -> Ints:
    """A camera turns a bright red lamp orange or white, so its place in the housing counts too."""
    hue_deg, tint = lamp.hue_deg, lamp.tint
    top, bottom = upright & (lamp.down < -0.28), upright & (lamp.down > 0.28)
    between = np.where(level, np.abs(lamp.across) < 0.3, upright & ~top & ~bottom)
    # Against a white sky, a burnt-out lamp has only the housing's thin rim to stand out from.
    burnt = (lamp.value > 0.88) & (top | bottom) & (np.abs(lamp.across) < 0.45) & daylight
    lit = np.where(burnt, (lamp.contrast > _BURNT) & (tint > 0.06), lamp.contrast > _LIT)
    lit &= burnt | ((tint > 0.14) & (lamp.contrast + tint > 0.4))

    surely_top = top & daylight & ((lamp.down < -0.5) | (tint < 0.25))
    reddest_deg = np.select([surely_top, top, bottom, between], [60, 36, 12, 20], 26)
    red = (hue_deg > -55) & (hue_deg < reddest_deg)
    yellow = (hue_deg > np.where(between & daylight, 29, 42)) & (hue_deg < 65)
    yellow &= (lamp.contrast > np.where(between, 2, 4) * _LIT) & ~bottom & (tint > 0.25)
    yellow &= (upright | level | (not daylight)) & (lamp.roundness > 0.7)
    # Signal green is bluer than leaves and street signs, and greener than the sky.
    green = (hue_deg > np.where(tint > 0.45, 105, 147)) | ((hue_deg < -165) & (tint > 0.3))
    green &= bottom | ((lamp.roundness < 1.35) & (lamp.contrast > 2 * _LIT))
    green &= ~(top & daylight)
    return lit * np.select([red, yellow, green], [Light.RED, Light.YELLOW, Light.GREEN])


def _facing(roundness: Floats, bearing_rad: Floats) -> Ints:
    """A disc that faces down our road looks round from ahead, and a side road's from beside."""
    ahead: Bools = np.abs(bearing_rad) < _AHEAD_RAD
    aside: Bools = np.abs(bearing_rad) > _ASIDE_RAD
    return np.select(
        [ahead & (roundness > 0.7), ahead & (roundness < 0.55), aside & (roundness > 0.7)],
        [Answer.YES, Answer.NO, Answer.NO],
    )


def _surround(glow: Tensor) -> Tensor:
    """What the glow (N, C, H, W) falls to round each pixel, on the side where it falls least."""
    padded, floors = functional.pad(glow, [_REACH] * 4, mode="replicate"), []
    for down, right in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        floor = glow
        for step in (2, 3, 5) if down and right else (2, 3, 4, 5, _REACH):
            row, column = _REACH + step * down, _REACH + step * right
            floor = floor.minimum(padded[..., row : row + _SIDE, column : column + _SIDE])
        floors.append(floor)
    return torch.stack(floors).amax(dim=0)


def _find_lamps(patch: Tensor, extent: Tensor) -> Tensor:
    """The spot in each box that stands out most from all round it, in brightness and colour.

    `extent` (N, 2) is the box's width and height over its longer side. Gives a column for each
    field of `_Lamp`.
    """
    steps = torch.arange(_SIDE, device=patch.device) - (_SIDE - 1) / 2
    blur = (-((steps[:, None] - steps) ** 2) / 1.5).softmax(dim=1)
    red, green, blue = (blur @ patch @ blur.T).unbind(1)
    glow = torch.stack([red.maximum(green), red - (green + blue) / 2, green - red], dim=1)
    bright, warm, cool = (glow - _surround(glow)).clamp(min=0).unbind(1)
    contrasts = 0.7 * bright + warm.maximum(cool)
    across, down = (steps / (extent[..., None] * _SPAN / 2)).unbind(1)
    inside = (down.abs() < 1)[:, :, None] & (across.abs() < 0.9)[:, None]
    merit = contrasts * (0.5 + glow[:, 0]) * inside
    spot = merit.flatten(1).argmax(dim=1, keepdim=True)
    row, column = spot // _SIDE, spot % _SIDE

    x, y = (steps - steps[column])[:, None], (steps - steps[row])[:, :, None]
    near = x**2 + y**2 < 4.5**2
    value, chroma = patch.amax(dim=1), patch.amax(dim=1) - patch.amin(dim=1)
    # The middle of a lamp is often burnt out, and its colour is in the rim.
    colour = _mean(patch, (near * value * (chroma + 0.01) ** 2)[:, None] + 1e-12)
    tint = colour - colour.mean(dim=1, keepdim=True)
    shine = (patch * tint[..., None, None]).sum(dim=1) * near
    lamp = (shine - 0.4 * shine.amax(dim=(1, 2), keepdim=True)).clamp(min=0) + 1e-12 * near
    housing = (1 - value) ** 4 * inside + 1e-12
    lamp_x, lamp_y = _mean(x, lamp)[:, None, None], _mean(y, lamp)[:, None, None]
    spread_x, spread_y = _mean((x - lamp_x) ** 2, lamp), _mean((y - lamp_y) ** 2, lamp)
    return torch.column_stack(
        [
            contrasts.flatten(1).gather(1, spot),
            across.gather(1, column),
            down.gather(1, row),
            glow[:, 0].flatten(1).gather(1, spot),
            patches.hue_deg(colour),
            colour.amax(dim=1) - colour.amin(dim=1),
            ((spread_x + 0.2) / (spread_y + 0.2)).sqrt(),
            _mean(lamp_x - x, housing) / _SPAN,
        ]
    )


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum(dim=(-2, -1)) / weight.sum(dim=(-2, -1))
