"""The BDD-A network (Xia et al., 2018): frozen AlexNet features and a convolutional LSTM."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivesal_ros.saliency.maps import TINY, rescale
from drivesal_ros.saliency.papers.base import PaperNetwork, Recipe

_STRIDE_PX = 16
_BLUR_SIGMA = 1.5
_BLUR_RADIUS = 5


class Bdda(PaperNetwork):
    recipe = Recipe((576, 1024), 1e-3, torch.optim.Adam, 10, 20, "torchvision:alexnet", frames=6)
    blur: Tensor

    def __init__(self, scale: float = 1.0, target: str = "sage") -> None:
        from torchvision.models import alexnet

        super().__init__(scale, target)
        with torch.device("meta"):  # its classifier is not needed
            features = alexnet().features[:-1]
        self.encoder = features.to_empty(device="cpu").requires_grad_(False)
        for conv in self.encoder:
            if isinstance(conv, nn.Conv2d):
                conv.reset_parameters()
                nn.init.kaiming_normal_(conv.weight)
        self.readout = nn.Sequential(
            *(
                layer
                for inputs, outputs in ((256, 16), (16, 32), (32, 8))
                for layer in (nn.Conv2d(inputs, outputs, 1), nn.ReLU(), nn.Dropout(0.2))
            )
        )
        self.gates = nn.Conv2d(8 + 1, 4, 3, padding=1)
        self.out = nn.Conv2d(1, 1, 1)
        nn.init.constant_(self.out.weight, 4.0)  # the LSTM's output stays within 1
        bell = torch.signal.windows.gaussian(2 * _BLUR_RADIUS + 1, std=_BLUR_SIGMA)
        self.register_buffer("blur", (bell.outer(bell) / bell.sum() ** 2)[None, None], False)

    def encode(self, images: Tensor) -> Tensor:
        size = [side // _STRIDE_PX for side in self.size_px]
        return self.readout(rescale(self.encoder(images), size))

    def decode(self, codes: Tensor, images: Tensor) -> Tensor:
        return self._log_density(codes).exp()

    def loss(self, clips: Tensor, targets: Tensor) -> Tensor:
        log_density = self._log_density(self.codes_of(clips))
        targets = rescale(targets, log_density.shape[1:])
        return -((targets * log_density).sum((1, 2)) / (targets.sum((1, 2)) + TINY)).mean()

    def _log_density(self, codes: Tensor) -> Tensor:
        hidden = memory = torch.zeros_like(codes[:, 0, :1])
        for code in codes.unbind(1):
            write, keep, show, news = self.gates(torch.cat([code, hidden], dim=1)).chunk(4, dim=1)
            memory = keep.sigmoid() * memory + write.sigmoid() * news.tanh()
            hidden = show.sigmoid() * memory.tanh()
        padded = functional.pad(self.out(hidden), [_BLUR_RADIUS] * 4, mode="replicate")
        logits = functional.conv2d(padded, self.blur)[:, 0]
        return logits.flatten(1).log_softmax(1).view_as(logits)
