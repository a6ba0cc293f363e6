"""Folding batch norm into the convolution before it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights


def as_tuple(outputs: Tensor | Sequence[Tensor]) -> tuple[Tensor, ...]:
    """A network's outputs, be they one or several."""
    return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)


@torch.no_grad()
def fold_batch_norm(network: nn.Module, inputs: Sequence[Tensor]) -> nn.Module:
    """Fold in place every norm, frozen ones too, that a run shows to follow a convolution."""
    latest: list[Any] = [None, None]
    pairs: dict[Any, Any] = {}

    def after_convolution(convolution: nn.Module, _: Any, output: Tensor) -> None:
        latest[:] = convolution, output

    def before_norm(norm: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        if arguments[0] is latest[1]:
            pairs[norm] = latest[0]

    hooks = []
    for module in network.eval().modules():
        if isinstance(module, nn.Conv2d):
            hooks.append(module.register_forward_hook(after_convolution))
        elif getattr(module, "running_var", None) is not None:
            hooks.append(module.register_forward_pre_hook(before_norm))
    network(*inputs)
    for hook in hooks:
        hook.remove()

    for norm, convolution in pairs.items():
        convolution.weight, convolution.bias = fuse_conv_bn_weights(
            convolution.weight,
            convolution.bias,
            norm.running_mean,
            norm.running_var,
            getattr(norm, "eps", 1e-5),
            norm.weight,
            norm.bias,
        )
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if child in pairs:  # timm's norms carry their activation
                setattr(parent, name, getattr(child, "act", nn.Identity()))
    return network
