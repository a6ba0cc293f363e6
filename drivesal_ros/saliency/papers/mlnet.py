"""ML-Net (Cornia et al., 2016): three levels of VGG-16, times a learned prior."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivesal_ros.saliency.maps import TINY, rescale
from drivesal_ros.saliency.metrics import kl
from drivesal_ros.saliency.papers.base import PaperNetwork, Recipe, vgg16_stages


class MlNet(PaperNetwork):
    recipe = Recipe(
        (480, 640),
        1e-3,
        partial(torch.optim.SGD, momentum=0.9, nesterov=True),
        8,
        32,
        "timm/vgg16.tv_in1k",
        decay=lambda step: 1 / (1 + 0.0005 * step),
    )

    def __init__(self, scale: float = 1.0, target: str = "sage") -> None:
        super().__init__(scale, target)
        self.encoder = nn.Sequential(*vgg16_stages())
        self.readout = nn.Sequential(
            nn.Dropout(0.5),
            nn.Conv2d(256 + 512 + 512, 64, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(64, 1, 1),
            nn.Softplus(),
        )
        self.prior = nn.Parameter(torch.zeros(6, 8))

    def decode(self, codes: Tensor, images: Tensor) -> Tensor:
        pool3 = images
        for stage in self.encoder[:3]:
            pool3 = functional.max_pool2d(stage(pool3), 2)
        pool4 = functional.max_pool2d(functional.pad(self.encoder[3](pool3), (0, 1, 0, 1)), 2, 1)
        maps = self.readout(torch.cat([pool3, pool4, self.encoder[4](pool4)], dim=1))[:, 0].float()
        return (maps * (1 + rescale(self.prior, maps.shape[1:]))).clamp(min=TINY)

    def loss(self, clips: Tensor, targets: Tensor) -> Tensor:
        maps = self(clips)
        return kl(maps, rescale(targets, maps.shape[1:])).mean() + self.prior.square().mean()
