"""Writing a network as an ONNX file, in float32 or 8 bits. Imported only to fill the cache."""

import logging
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

import torch
from torch import Tensor, nn

from drivesal_ros.runtime import onnx_cpu  # noqa: F401  (it turns telemetry off)
from drivesal_ros.runtime.folding import fold_batch_norm


def export(
    build: Callable[[], nn.Module],
    inputs: Sequence[Tensor],
    path: Path,
    any_size: bool,
    int8_samples: Callable[[], Iterable[Tensor]] | None,
) -> None:
    """Write `path`, using its folder for scratch files."""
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
        _quantise(path, int8_samples())


def _quantise(path: Path, samples: Iterable[Tensor]) -> None:
    """Convolutions get fixed ranges from the samples; linear layers find theirs as they run."""
    import onnx
    from onnxruntime import quantization

    graph = onnx.load(path).graph
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    # The residual sums and pools between convolutions go along, to spare conversions.
    after = {output for node in convolutions for output in node.output}
    trunk = [node.name for node in convolutions]
    for node in graph.node:
        if node.op_type in ("Add", "Relu", "MaxPool") and after.issuperset(node.input):
            after.update(node.output)
            trunk.append(node.name)
    feeds = ({"input_0": sample.contiguous().numpy()} for sample in samples)
    # Weights keep to 7 bits: without VNNI, sums of 8-bit products saturate.
    weights = {"per_channel": True, "reduce_range": True}
    logging.disable(logging.WARNING)  # the quantiser writes advice to the root logger
    try:
        quantization.quantize_static(
            path,
            path,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_quantize=trunk,
            **weights,
        )
    finally:
        logging.disable(logging.NOTSET)
