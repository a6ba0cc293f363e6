"""The image branch of DR(eye)VE (Palazzi et al., 2017): coarse 3D convolutions, then refinement."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivesal_ros.saliency.maps import rescale
from drivesal_ros.saliency.metrics import kl
from drivesal_ros.saliency.papers.base import PaperNetwork, Recipe

_COARSE = 4  # the clip is this many times smaller than the last frame
_CROPPED = 112 / 256  # the share of each side that a training crop shows


class Dreyeve(PaperNetwork):
    recipe = Recipe((448, 448), 1e-4, torch.optim.Adam, 8, 20, "timm/vgg11.tv_in1k", frames=16)

    def __init__(self, scale: float = 1.0, target: str = "sage") -> None:
        super().__init__(scale, target)
        self.encoder = nn.Sequential(
            *_conv3d(3, 64),
            nn.MaxPool3d((1, 2, 2)),
            *_conv3d(64, 128),
            nn.MaxPool3d(2),
            *_conv3d(128, 256),
            *_conv3d(256, 256),
            nn.MaxPool3d(2),
            *_conv3d(256, 512),
            *_conv3d(512, 512),
            nn.MaxPool3d((4, 1, 1)),
        )
        self.coarse_out = nn.Conv2d(512, 1, 3, padding=1)
        self.crop_out = nn.Conv2d(512, 1, 3, padding=1)
        self.refine = nn.Sequential(
            *(
                layer
                for inputs, outputs in ((4, 32), (32, 16), (16, 8))
                for layer in (nn.Conv2d(inputs, outputs, 3, padding=1), nn.LeakyReLU(0.001))
            ),
            nn.Conv2d(8, 1, 3, padding=1),
        )

    def encode(self, images: Tensor) -> Tensor:
        return functional.avg_pool2d(images, _COARSE)

    def decode(self, codes: Tensor, images: Tensor) -> Tensor:
        coarse = rescale(self.coarse_out(self._coarse(codes)), images.shape[-2:])
        return _positive(self.refine(torch.cat([coarse, images], dim=1)))

    def loss(self, clips: Tensor, targets: Tensor) -> Tensor:
        targets = rescale(targets, self.size_px)
        side = round(self.size_px[0] * _CROPPED)
        top, left = torch.randint(self.size_px[0] - side + 1, (2,)).tolist()
        window = (..., slice(top, top + side), slice(left, left + side))
        small = [length // _COARSE for length in self.size_px]
        cropped = _positive(self.crop_out(self._coarse(self.pad(rescale(clips[window], small)))))
        return (kl(self(clips), targets) + kl(cropped, rescale(targets[window], small))).mean()

    def _coarse(self, codes: Tensor) -> Tensor:
        return rescale(self.encoder(codes.transpose(1, 2))[:, :, 0], codes.shape[-2:])


def _conv3d(inputs: int, outputs: int) -> list[nn.Module]:
    conv = nn.Conv3d(inputs, outputs, 3, padding=1)
    nn.init.kaiming_normal_(conv.weight)
    return [conv, nn.ReLU(inplace=True)]


def _positive(logits: Tensor) -> Tensor:
    # Under a ReLU, a map that once turns negative has no gradient to come back by.
    return functional.softplus(logits[:, 0].float())
