"""Traffic lights and stop signs. Each is centred on the origin, with its face towards x."""

from functools import cache

import cv2
import numpy as np

from drivesal_ros.outputs.lettering import lettering
from drivesal_ros.scene.vocabulary import Light
from drivesal_ros.synthetic.render.mesh import Mesh, blob, boxes, join, paint, polygon, sheet
from drivesal_ros.synthetic.render.paints import PLASTIC, POLE

_LAMP_RGB = {Light.RED: (255, 38, 28), Light.YELLOW: (255, 185, 20), Light.GREEN: (30, 255, 150)}


@cache
def traffic_light(shown: Light) -> Mesh:
    """Three hooded lamps, one of them lit."""
    parts = [blob([-0.05, 0, 0], [0.24, 0.35, 1.0], PLASTIC, 0.2)]
    angle = np.linspace(-0.2, np.pi + 0.2, 9)
    for z_m, (light, rgb) in zip((0.31, 0.0, -0.31), _LAMP_RGB.items(), strict=True):
        lamp = paint(rgb, glow=1.5) if light is shown else paint(0.2 * np.array(rgb) + 20, 0.03)
        arc_m = np.column_stack([0 * angle, 0.135 * np.cos(angle), 0.135 * np.sin(angle) + z_m])
        hood_m = arc_m + np.outer(0.14 + 0.08 * np.sin(angle), [1, 0, 0])
        parts += [
            blob([0.07, 0, z_m], [0.08, 0.24, 0.24], lamp),
            sheet(np.stack([arc_m, hood_m]), PLASTIC),
        ]
    return join(parts)


@cache
def stop_sign() -> Mesh:
    """A red octagon with a white rim and the word."""
    white, red = paint((245, 245, 245), glow=0.25), paint((196, 22, 32), glow=0.25)
    angle = (np.arange(8) + 0.5) * np.pi / 4
    octagon_m = (
        np.column_stack([0 * angle, np.cos(angle), np.sin(angle)]) * 0.375 / np.cos(angle[0])
    )
    word = lettering("STOP", 36, (255, 255, 255), (0, 0, 0), bold=True)[..., 0] > 90
    left, top, width, height = cv2.boundingRect(word.astype(np.uint8))
    down, across = np.nonzero(word[top : top + height, left : left + width])
    dots_m = np.column_stack([0 * down + 0.03, across / width - 0.5, 0.5 - down / height])
    return join(
        [
            polygon(octagon_m, POLE),
            polygon(octagon_m, white).placed(0.01, 0),
            polygon(0.94 * octagon_m, red).placed(0.02, 0),
            boxes(dots_m * [1, 0.62, 0.26], [0, 0.62 / width, 0.26 / height], white),
        ]
    )
