"""Writing a network as an ONNX file, in float32 or 8 bits. Imported only to fill the cache."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from drivesal_ros.runtime.folding import fold_batch_norm
from drivesal_ros.runtime.int8 import quantise_linear, quantise_trunk


def export(
    build: Callable[[], nn.Module],
    inputs: Sequence[Tensor],
    path: Path,
    any_size: bool,
    int8_samples: Callable[[], Iterable[Tensor]] | None,
    int8_linear: bool,
) -> None:
    """Trace the network on `inputs` and write it to `path`."""
    with torch.inference_mode(False), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        examples = tuple(tensor.clone().contiguous() for tensor in inputs)
        if any_size:  # the same file, whichever camera comes first
            examples = (torch.zeros(*inputs[0].shape[:2], 160, 224),)
        torch.onnx.export(
            fold_batch_norm(build(), examples),
            examples,
            str(path),
            input_names=[f"input_{index}" for index in range(len(inputs))],
            dynamic_axes={"input_0": {2: "height", 3: "width"}} if any_size else None,
            opset_version=17,
            dynamo=False,  # tracing takes seconds, where torch.export takes a minute
        )
    if int8_samples is not None:
        quantise_trunk(path, int8_samples())
    if int8_linear:
        quantise_linear(path)
