"""Paints that several models share."""

from drivesal_ros.scene.vocabulary import Colour
from drivesal_ros.synthetic.render.mesh import paint

RGB = {
    Colour.UNKNOWN: (150, 120, 85),
    Colour.BLACK: (30, 31, 35),
    Colour.WHITE: (236, 237, 238),
    Colour.GREY: (135, 138, 143),
    Colour.RED: (185, 26, 30),
    Colour.ORANGE: (232, 115, 25),
    Colour.YELLOW: (236, 200, 40),
    Colour.GREEN: (38, 120, 66),
    Colour.BLUE: (36, 76, 160),
}
RUBBER = paint((26, 26, 28))
PLASTIC = paint((34, 35, 38), gloss=0.01)
STEEL = paint((178, 182, 188), gloss=0.15)
POLE = paint((92, 97, 102), gloss=0.02)
GLASS = paint((16, 21, 25), gloss=0.11)
WHITE = paint((238, 238, 234))
