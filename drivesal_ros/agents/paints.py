"""The colours of vehicles and clothes."""

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.agents import boxes, patches
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import Colour

# Parts of an agent's box.
BODYWORK = (0.12, 0.36, 0.88, 0.7)
TOP = (0.33, 0.2, 0.67, 0.44)
TROUSERS = (0.33, 0.53, 0.67, 0.72)
_ROAD = (-0.3, 1.0, 1.3, 1.35)

_SIDE = 10
_LEAST_PX = 6
_LEAST_SHADE_PX2 = 800  # in less, blur turns black and white into grey
_USUAL_ROAD = 0.4  # brightness
_SHADE_LIMITS = (0.22, 0.34, 0.52, 0.76)
_SHADES = (Colour.BLACK, Colour.UNKNOWN, Colour.GREY, Colour.UNKNOWN, Colour.WHITE)
_HUE_LIMITS_DEG = (-95, -35, 14, 40, 70, 170)
_HUES = "BLUE UNKNOWN RED ORANGE YELLOW GREEN BLUE"


def read_colours(image_rgb: Tensor, box_px: Floats, part: Floats, hidden: Floats) -> Ints:
    """The Colour of a part (N, 4) of each box, unless more than a little of it is `hidden`."""
    part_px = boxes.inner(box_px, part)
    both_px = np.vstack([part_px, boxes.inner(box_px, _ROAD)])
    paint, road = patches.sample(image_rgb, both_px, _SIDE).flatten(2).chunk(2)
    paint = _under_even_light(paint, road.quantile(0.3, dim=2, keepdim=True))
    # Glass, tyres and creases are dark on any agent, so its lighter parts tell its shade.
    lightness = paint.mean(dim=1).quantile(paint.new_tensor([0.35, 0.7, 0.85]), dim=1).T
    words = torch.arange(len(Colour), device=paint.device)
    shares = (_name_hues(paint)[..., None] == words).float().mean(dim=1)
    found = torch.column_stack([shares, lightness]).cpu().numpy()
    vivid, (shadow, lightness, highlight) = found[:, :-3], found[:, -3:].T
    shade = np.array(_SHADES)[np.digitize(lightness, _SHADE_LIMITS)]
    # A dark car in glare is mottled, and a light one is even.
    shade *= np.where(shade == Colour.BLACK, highlight < _SHADE_LIMITS[1], shadow > 0.6 * lightness)
    shade *= boxes.areas(part_px) >= _LEAST_SHADE_PX2
    best, total = vivid.max(axis=1), vivid.sum(axis=1)
    # What hides the part may have lent it its hue.
    colour = np.where(
        (best > 0.25 + hidden) & (best > 0.6 * total), vivid.argmax(axis=1), shade * (total < 0.2)
    )
    return colour * ((boxes.extents(part_px).min(axis=1) >= _LEAST_PX) & (hidden < 0.3))


def _under_even_light(paint: Tensor, road: Tensor) -> Tensor:
    """The road at an agent's feet is grey, so it shows the blue of shade, and the exposure."""
    red, green, blue = (road + 0.03).unbind(1)
    cast = (blue / red).clamp(0.85, 1.7).sqrt()
    exposure = (_USUAL_ROAD / green).clamp(0.85, 3.5) ** 0.6
    return paint * torch.stack([exposure * cast, exposure, exposure / cast], dim=1)


def _name_hues(rgb: Tensor) -> Tensor:
    """The Colour (N, K) of each pixel (N, 3, K): -1 if it is dull, unknown if brown or purple."""
    value, hue_deg = rgb.amax(dim=1), patches.hue_deg(rgb)
    chroma = value - rgb.amin(dim=1)
    hues = torch.tensor([Colour[name] for name in _HUES.split()], device=rgb.device)
    vivid = hues[torch.bucketize(hue_deg, rgb.new_tensor(_HUE_LIMITS_DEG))]
    earthy = (vivid == Colour.ORANGE) | (vivid == Colour.YELLOW)
    vivid = vivid * ~(earthy & ((value < 0.5) | (chroma < 0.5 * value)))
    # Any gloss mirrors the sky, so blue must be deeper to count.
    least = torch.where(vivid == Colour.BLUE, 0.1 + 0.27 * value, 0.06 + 0.2 * value)
    return torch.where(chroma > least, vivid, -1)
