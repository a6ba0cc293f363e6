"""PiCANet (Liu et al., 2018): a U-shaped network in which each pixel attends to its context."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivesal_ros.saliency.maps import rescale
from drivesal_ros.saliency.papers.base import PaperNetwork, Recipe, conv_relu, vgg16_stages

_SIDE_WEIGHTS = (0.5, 0.5, 0.5, 0.8, 0.8, 1.0)
_GLOBAL_GRID = 10
_LOCAL_GRID = 7
_LOCAL_DILATION = 2


class PicaNet(PaperNetwork):
    recipe = Recipe(
        (224, 224),
        1e-3,
        partial(torch.optim.SGD, momentum=0.9, weight_decay=5e-4),
        4,
        20,
        "timm/vgg16.tv_in1k",
        decay=lambda step: 0.1 ** (step // 7000),
    )

    def __init__(self, scale: float = 1.0, target: str = "sage") -> None:
        super().__init__(scale, target)
        self.encoder = nn.Sequential(*vgg16_stages(dilations=(1, 1, 1, 1, 2)))
        self.top = nn.Sequential(*conv_relu(512, 1024, dilation=12), *conv_relu(1024, 1024))
        self.cells = nn.ModuleList(
            [
                _Cell(1024, 512, _Global(1024)),
                _Cell(512, 512, _Global(512)),
                _Cell(512, 256, _Local(512)),
                _Cell(256, 128, _Local(256)),
                _Cell(128, 64, _Local(128)),
                _Cell(64, 64, None),
            ]
        )

    def decode(self, codes: Tensor, images: Tensor) -> Tensor:
        return self._side_logits(images)[-1].sigmoid()

    def loss(self, clips: Tensor, targets: Tensor) -> Tensor:
        losses = [
            weight
            * functional.binary_cross_entropy_with_logits(side, rescale(targets, side.shape[1:]))
            for weight, side in zip(_SIDE_WEIGHTS, self._side_logits(clips[:, -1]), strict=True)
        ]
        return torch.stack(losses).sum()

    def _side_logits(self, images: Tensor) -> list[Tensor]:
        levels, features = [], images
        for index, stage in enumerate(self.encoder):
            levels.append(stage(features))
            # After the third pooling, dilation widens the view and the size stays.
            features = functional.max_pool2d(levels[-1], *((2, 2) if index < 3 else (3, 1, 1)))
        levels.append(self.top(features))
        sides, decoded = [], levels[-1]
        for cell, level in zip(self.cells, reversed(levels), strict=True):
            decoded, side = cell(level, decoded)
            sides.append(side)
        return sides


class _Cell(nn.Module):
    def __init__(self, inputs: int, outputs: int, attention: nn.Module | None) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(inputs)
        self.join = nn.Conv2d(2 * inputs, inputs, 1)
        self.attention = attention
        if attention is not None:
            self.fuse = nn.Sequential(
                nn.Conv2d(2 * inputs, outputs, 1), nn.BatchNorm2d(outputs), nn.ReLU()
            )
        self.side = nn.Conv2d(outputs, 1, 1)

    def forward(self, level: Tensor, decoded: Tensor) -> tuple[Tensor, Tensor]:
        both = torch.cat([self.norm(level).relu(), rescale(decoded, level.shape[2:])], dim=1)
        features = self.join(both).relu()
        if self.attention is not None:
            features = self.fuse(torch.cat([features, self.attention(features)], dim=1))
        return features, self.side(features)[:, 0]


class _Global(nn.Module):
    """Sweeps along rows, then columns, and weighs a grid that spans the whole map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.across = nn.LSTM(channels, 256, batch_first=True, bidirectional=True)
        self.down = nn.LSTM(512, 256, batch_first=True, bidirectional=True)
        self.weigh = nn.Linear(512, _GLOBAL_GRID**2)

    def forward(self, features: Tensor) -> Tensor:
        count, _, rows, columns = features.shape
        swept = self.across(features.permute(0, 2, 3, 1).flatten(0, 1))[0]
        swept = self.down(swept.unflatten(0, (count, rows)).transpose(1, 2).flatten(0, 1))[0]
        weights = self.weigh(swept).softmax(-1).unflatten(0, (count, columns))
        # At the recipe's size, these are exactly every third cell.
        grid = functional.interpolate(features, _GLOBAL_GRID, mode="bilinear", align_corners=True)
        return torch.einsum("nxyg,ncg->ncyx", weights, grid.flatten(2))


class _Local(nn.Module):
    """Weighs a dilated window round each cell."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reach = _LOCAL_DILATION * (_LOCAL_GRID // 2)
        self.weigh = nn.Sequential(
            nn.Conv2d(channels, 128, _LOCAL_GRID, padding=self.reach, dilation=_LOCAL_DILATION),
            nn.Conv2d(128, _LOCAL_GRID**2, 1),
            nn.Softmax(dim=1),
        )

    def forward(self, features: Tensor) -> Tensor:
        windows = functional.unfold(features, _LOCAL_GRID, _LOCAL_DILATION, self.reach)
        windows = windows.view(*features.shape[:2], -1, *features.shape[2:])
        return (windows * self.weigh(features)[:, None]).sum(2)
