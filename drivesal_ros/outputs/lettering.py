"""Text as pixels. Pillow's own font looks the same everywhere, which OpenCV's does not."""

from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from drivesal_ros.scene.arrays import Pixels

Rgb = tuple[int, int, int]


def line_height_px(size_px: int) -> int:
    """The height of every piece of text of this size."""
    return round(1.35 * size_px)


@lru_cache(maxsize=1024)
def lettering(text: str, size_px: int, ink: Rgb, paper: Rgb, bold: bool = False) -> Pixels:
    """One line (h, w, 3), with half a space at each end. It is cached: do not write to it."""
    font, height_px = _font(size_px), line_height_px(size_px)
    width_px = round(font.getlength(text) + size_px * (0.6 if bold else 0.34))
    image = Image.new("RGB", (width_px, height_px), paper)
    for shift_px in (0, 0.04 * size_px)[: 1 + bold]:
        middle_px = width_px / 2 + shift_px, height_px / 2
        ImageDraw.Draw(image).text(middle_px, text, ink, font, anchor="mm")
    return np.asarray(image)


def paragraph(text: str, size_px: int, ink: Rgb, paper: Rgb, width_px: int) -> list[Pixels]:
    """The lines of a text, broken between words."""
    lines: list[list[Pixels]] = []
    room_px = 0
    for word in text.split():
        pixels = lettering(word, size_px, ink, paper)
        if pixels.shape[1] > room_px:
            lines.append([])
            room_px = width_px
        lines[-1].append(pixels)
        room_px -= pixels.shape[1]
    return [np.asarray(cv2.hconcat(line), np.uint8) for line in lines]


def paste(canvas: Pixels, pixels: Pixels, left_px: int, top_px: int) -> None:
    """Copy pixels onto the canvas, but for what lies past its right or lower edge."""
    target = canvas[top_px : top_px + pixels.shape[0], left_px : left_px + pixels.shape[1]]
    target[...] = pixels[: target.shape[0], : target.shape[1]]


@cache
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px)
