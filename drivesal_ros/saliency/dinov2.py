"""The first blocks of DINOv2-small (Oquab et al., 2023), for one grid of patches.

Importing transformers takes as long as thirty frames do, so the blocks are PyTorch's own layers.
A test holds them to transformers' results.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCH_PX = 14
WIDTH = 384
_HEADS = 6
_EPSILON = 1e-6


class Dinov2(nn.Module):
    """Normalised images (N, 3, rows * 14, columns * 14) to the patch tokens after some blocks."""

    def __init__(
        self, tensors: Mapping[str, Tensor], grid: tuple[int, int], taps: Sequence[int]
    ) -> None:
        super().__init__()
        self.grid, self.taps = grid, taps
        self.embed = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        projection = "embeddings.patch_embeddings.projection"
        self.embed.load_state_dict({n: tensors[f"{projection}.{n}"] for n in ("weight", "bias")})
        self.blocks = nn.ModuleList(
            _Block(tensors, f"encoder.layer.{index}") for index in range(max(taps))
        )
        positions = tensors["embeddings.position_embeddings"]
        side = round((positions.shape[1] - 1) ** 0.5)
        square = positions[:, 1:].transpose(1, 2).unflatten(2, (side, side))
        resized = functional.interpolate(square, grid, mode="bicubic")
        self.positions = nn.Parameter(resized.flatten(2).transpose(1, 2).contiguous())
        self.summary = nn.Parameter(tensors["embeddings.cls_token"] + positions[:, :1])
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """Features (N, len(taps) * 384, rows, columns), each tap with zero mean and unit spread."""
        rows, columns = self.grid
        tokens = self.embed(images).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([self.summary.expand(tokens.shape[0], -1, -1), tokens], dim=1)
        tapped = []
        for depth, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if depth in self.taps:
                tapped.append(_standardise(tokens[:, 1:]))
        features = torch.cat(tapped, dim=2)
        return features.reshape(-1, rows, columns, len(tapped) * WIDTH).permute(0, 3, 1, 2)


class _Block(nn.Module):
    """The gains of the norms and of the layer scales are folded into the linear layers."""

    def __init__(self, tensors: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.query, self.key, self.value = (
            _linear(tensors, f"{name}.attention.attention.{part}", norm=f"{name}.norm1")
            for part in ("query", "key", "value")
        )
        self.mix = _linear(tensors, f"{name}.attention.output.dense", scale=f"{name}.layer_scale1")
        self.widen = _linear(tensors, f"{name}.mlp.fc1", norm=f"{name}.norm2")
        self.narrow = _linear(tensors, f"{name}.mlp.fc2", scale=f"{name}.layer_scale2")

    def forward(self, tokens: Tensor) -> Tensor:
        normed = _standardise(tokens)
        query, key, value = (
            part(normed).reshape(-1, tokens.shape[1], _HEADS, WIDTH // _HEADS).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.narrow(functional.gelu(self.widen(_standardise(tokens))))


def _standardise(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, (WIDTH,), eps=_EPSILON)


def _linear(tensors: Mapping[str, Tensor], name: str, norm: str = "", scale: str = "") -> nn.Linear:
    weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
    if norm:
        weight, bias = weight * tensors[f"{norm}.weight"], bias + weight @ tensors[f"{norm}.bias"]
    if scale:
        gain = tensors[f"{scale}.lambda1"]
        weight, bias = weight * gain[:, None], bias * gain
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer
