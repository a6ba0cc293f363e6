"""ImageNet weights for the encoders of the paper's networks."""

import re

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.hub import model_folder

_TORCHVISION = "torchvision:"


@torch.no_grad()
def load_encoder(encoder: nn.Module, source: str) -> None:
    """Fill the convolutions in order from a timm model, a folder, or `torchvision:<name>`.

    A 3D convolution gets the 2D filter spread evenly over time.
    """
    tensors = _tensors(source)
    numbers = [re.fullmatch(r"features\.(\d+)\.weight", name) for name in tensors]
    names = [f"features.{n}" for n in sorted(int(number[1]) for number in numbers if number)]
    convs = [layer for layer in encoder.modules() if isinstance(layer, nn.Conv2d | nn.Conv3d)]
    wanted = [(*conv.weight.shape[:2], *conv.weight.shape[-2:]) for conv in convs]
    if wanted != [tensors[f"{name}.weight"].shape for name in names[: len(convs)]]:
        raise DrivesalError(f"The convolutions of {source} do not fit. Change --pretrained.")
    for conv, name in zip(convs, names, strict=False):
        weight = tensors[f"{name}.weight"]
        if isinstance(conv, nn.Conv3d):
            weight = weight[:, :, None] / conv.kernel_size[0]
        conv.weight.copy_(weight)
        conv.get_parameter("bias").copy_(tensors[f"{name}.bias"])


def _tensors(source: str) -> dict[str, Tensor]:
    if not source.startswith(_TORCHVISION):
        return load_file(model_folder(source, "--pretrained") / "model.safetensors")
    from torchvision.models import get_model_weights

    try:
        weights = get_model_weights(source.removeprefix(_TORCHVISION))["IMAGENET1K_V1"]
        return dict(weights.get_state_dict(weights_only=True))
    except (OSError, ValueError, KeyError) as error:
        raise DrivesalError(
            f"Cannot get {source} ({error}). Give --pretrained a folder, or none."
        ) from error
