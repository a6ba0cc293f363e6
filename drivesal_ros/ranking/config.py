"""The shapes that the joint model comes in. A weight file stores its own."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are the compact configuration."""

    hidden: int = 64
    stream_width: int = 16  # of one pixel or point stream's features
    clip_frames: int = 3
    clip_step_s: float = 0.5
    neighbours: int = 4
    points_per_box: int = 24
    levels: Literal[2, 4] = 4
    actions: bool = True  # the paper's optional action attributes
    rgb_network: str = ""  # a timm name; "" reads the saliency backbone's features
    depth_network: str = ""  # a timm name; "" is a small network of our own
    image_height_px: int = 0  # of `rgb_network`'s input
    map_height_px: int = 32  # of the depth and semantic map


CONFIGS = {
    "default": ModelConfig(),
    # The supplement gives the networks and the image size. The other sizes are our choice.
    "paper": ModelConfig(
        hidden=512,
        stream_width=128,
        clip_frames=5,
        clip_step_s=0.5,
        neighbours=10,
        points_per_box=128,
        rgb_network="resnet101",
        depth_network="resnet18",
        image_height_px=1200,
        map_height_px=1200,
    ),
}
