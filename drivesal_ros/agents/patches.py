"""Small, equal-sized samples of an image's boxes, on the image's device."""

import torch
from torch import Tensor

from drivesal_ros.scene.arrays import Floats

_NIGHT_BRIGHTNESS = 0.3


def sample(image_rgb: Tensor, box_px: Floats, side: int) -> Tensor:
    """Patches (N, 3, side, side) in 0..1 of an image (3, H, W). Its border goes on outwards."""
    box = torch.as_tensor(box_px, dtype=torch.float32, device=image_rgb.device)[..., None]
    steps = (torch.arange(side, device=box.device) + 0.5) / side
    u, v = (box[:, :2] + steps * (box[:, 2:] - box[:, :2])).long().clamp(min=0).unbind(1)
    u, v = u.clamp(max=image_rgb.shape[2] - 1), v.clamp(max=image_rgb.shape[1] - 1)
    return image_rgb.permute(1, 2, 0)[v[:, :, None], u[:, None]].permute(0, 3, 1, 2) / 255


def is_daylight(image_rgb: Tensor) -> bool:
    """Whether the brighter part of the image is lit, and in colour."""
    height_px, width_px = image_rgb.shape[1:]
    coarse = image_rgb[:, :: 1 + height_px // 24, :: 1 + width_px // 48].flatten(1) / 255
    in_colour = (coarse.amax(dim=0) > coarse.amin(dim=0)).any()
    return bool(in_colour & (coarse.median(dim=0).values.quantile(0.8) > _NIGHT_BRIGHTNESS))


def hue_deg(rgb: Tensor) -> Tensor:
    """Hues of colours (N, 3, ...), from -180 to 180: red is 0, yellow 60 and green 120."""
    red, green, blue = rgb.unbind(1)
    return torch.atan2(3**0.5 * (green - blue), 2 * red - green - blue).rad2deg()
