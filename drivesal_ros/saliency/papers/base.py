"""What the paper's networks share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

from torch import Tensor, nn
from torch.optim import Optimizer

_SIZE_STEP_PX = 32  # every network's poolings divide this


@dataclass(frozen=True)
class Recipe:
    """A column of Table 1 in the paper's supplement, and what the network starts from."""

    size_px: tuple[int, int]
    learning_rate: float
    optimiser: Callable[..., Optimizer]
    batch: int
    epochs: int
    pretrained: str  # ImageNet weights for the encoder
    decay: Callable[[int], float] = lambda step: 1.0
    frames: int = 1


class PaperNetwork(nn.Module):
    """`encode` sees each frame once. `decode` sees the codes of the last `recipe.frames` frames."""

    recipe: ClassVar[Recipe]
    encoder: nn.Sequential

    def __init__(self, scale: float = 1.0, target: str = "sage") -> None:
        """`scale` shrinks the input, for trials on small machines; the layers stay the same."""
        super().__init__()
        self.target = target  # what it learns: gaze or sage
        self.size_px = tuple(
            max(round(side * scale / _SIZE_STEP_PX), 2) * _SIZE_STEP_PX
            for side in self.recipe.size_px
        )

    def encode(self, images: Tensor) -> Tensor:
        """What is kept of normalised images (N, 3, *size_px)."""
        return images

    def decode(self, codes: Tensor, images: Tensor) -> Tensor:
        """Maps (N, h, w) from codes (N, frames, ...) and the latest images."""
        raise NotImplementedError

    def loss(self, clips: Tensor, targets: Tensor) -> Tensor:
        """The loss for clips (N, T, 3, *size_px) and targets (N, h, w) of any size in [0, 1]."""
        raise NotImplementedError

    def forward(self, clips: Tensor) -> Tensor:
        """Maps (N, h, w) for the last frame of each clip."""
        return self.decode(self.codes_of(clips), clips[:, -1])

    def codes_of(self, clips: Tensor) -> Tensor:
        """The codes of clips. A still image is encoded once and repeated."""
        return self.pad(self.encode(clips.flatten(0, 1)).unflatten(0, clips.shape[:2]))

    def pad(self, codes: Tensor) -> Tensor:
        """Codes (N, T, ...) with the oldest repeated, up to `recipe.frames`."""
        count = codes.shape[1]
        return codes[:, [max(index, 0) for index in range(count - self.recipe.frames, count)]]


def conv_relu(inputs: int, outputs: int, dilation: int = 1) -> list[nn.Module]:
    """A 3x3 convolution, started so that a deep stack trains without pretrained weights too."""
    conv = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation)
    nn.init.kaiming_normal_(conv.weight)
    return [conv, nn.ReLU(inplace=True)]


def vgg16_stages(dilations: Sequence[int] = (1, 1, 1, 1, 1)) -> list[nn.Sequential]:
    """VGG-16's 13 convolutions in their five stages, without the poolings."""
    widths = [(3, 64, 64), (64, 128, 128), (128, *[256] * 3), (256, *[512] * 3), (512,) * 4]
    return [
        nn.Sequential(
            *(layer for pair in pairwise(stage) for layer in conv_relu(*pair, dilation=dilation))
        )
        for stage, dilation in zip(widths, dilations, strict=True)
    ]
