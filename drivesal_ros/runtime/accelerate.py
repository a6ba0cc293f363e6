"""Turning a network into the device's fastest callable."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from torch import Tensor, nn

from drivesal_ros.runtime.cuda_graph import CudaNetwork
from drivesal_ros.runtime.folding import as_tuple
from drivesal_ros.runtime.onnx_cpu import OnnxNetwork

Network = Callable[..., tuple[Tensor, ...]]


def accelerate(
    build: Callable[[], nn.Module],
    name: str,
    identity: str,
    device: torch.device,
    precision: str,
    *,
    any_size: bool = False,
    int8_samples: Callable[[], Iterable[Tensor]] | None = None,
    int8_linear: bool = False,
) -> Network:
    """A callable from float32 tensors on `device` to a tuple of float32 tensors there.

    `build` returns a fresh network on the CPU, free of state and of branches on its data. With
    `precision` "float32" it runs as it is. Otherwise it is prepared on the first call with each
    set of shapes: on CUDA as a half-precision graph, on the CPU as an ONNX file in the cache.
    Once that file exists, `build` is not called, so keep heavy imports inside it.

    `name` labels the cache file. `identity` must change whenever the network's answers do; see
    `fingerprint`. With `any_size`, one file serves every height and width of a single
    (N, C, H, W) input. With `int8_samples`, the CPU runs a ResNet-like trunk in 8 bits, with
    ranges taken from these inputs; with `int8_linear`, its linear layers. Check the accuracy first.
    """
    if precision == "float32":
        module = build().eval().to(device)
        return torch.inference_mode()(lambda *inputs: as_tuple(module(*inputs)))
    if device.type == "cuda":
        return CudaNetwork(build(), device)
    return OnnxNetwork(build, name, identity, any_size, int8_samples, int8_linear)


def fingerprint(*files: Path) -> str:
    """An identity from the content of weight files, and of the source that defines the network."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
