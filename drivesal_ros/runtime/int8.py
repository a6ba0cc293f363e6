"""Rewriting an ONNX network in 8 bits."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

from drivesal_ros.runtime.onnx_cpu import open_session

_FIRST_HEADROOM, _LAST_HEADROOM = 1.2, 3.5


def quantise_linear(path: Path) -> None:
    """Rewrite the file's linear layers, which then find their inputs' ranges as they run."""
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # the quantiser writes advice to the root logger
    try:
        # These inputs fill their range, so the weights keep to 7 bits, lest sums saturate.
        quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True)
    finally:
        logging.disable(logging.NOTSET)


def quantise_trunk(path: Path, samples: Iterable[Tensor]) -> None:
    """Rewrite the file's convolutions, but for the first, which is the most sensitive.

    ONNX Runtime's own quantiser trusts the ranges that it sees. Generated samples excite the early
    layers as photographs do, but the last ones, which answer to objects, only a third as much. So
    the ranges get headroom that grows with depth.
    """
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    steps = _trunk(graph, weights)
    made = [output for _, output in steps]
    entries = sorted({name for node, _ in steps for name in node.input} - {*made, *weights})
    ranges = _ranges(model, entries + made, samples)

    def constant(name: str, value: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    scales, coded = {}, {}
    for index, (name, (low, high)) in enumerate(ranges.items()):
        headroom = _FIRST_HEADROOM + (_LAST_HEADROOM - _FIRST_HEADROOM) * (index / len(ranges)) ** 4
        span = max(high - low, 1e-6)
        scales[name] = np.float32(headroom * span / 255)
        zero = constant(f"{name}/zero", np.uint8(round(-255 * low / span)))
        coded[name] = [f"{name}/int8", constant(f"{name}/scale", scales[name]), zero]

    replacements = {}
    for node, output in steps:
        result, *result_coding = coded[output]
        if node.op_type == "Add":
            operands = [*coded[node.input[0]], *coded[node.input[1]], *result_coding]
            new = helper.make_node("QLinearAdd", operands, [result], domain="com.microsoft")
        else:
            kernel, bias = weights[node.input[1]], weights[node.input[2]]
            # Without VNNI, sums of large products saturate. The headroom makes that rare enough
            # for all 8 bits to beat 7. A dead channel's step is set by its 32-bit bias.
            step = np.maximum(
                np.abs(kernel).max(axis=(1, 2, 3)) / 127,
                np.abs(bias) / scales[node.input[0]] / 2**30 + 1e-20,
            ).astype(np.float32)
            parts = {
                "kernel": np.rint(kernel / step[:, None, None, None]).astype(np.int8),
                "step": step,
                "kernel_zero": np.zeros(len(step), np.int8),
                "bias": np.rint(bias / step / scales[node.input[0]]).astype(np.int32),
            }
            *coding, bias_name = (constant(f"{output}/{key}", part) for key, part in parts.items())
            operands = [*coded[node.input[0]], *coding, *result_coding, bias_name]
            new = helper.make_node("QLinearConv", operands, [result])
            new.attribute.extend(node.attribute)
        replacements[node.output[0]] = [
            new,
            helper.make_node("DequantizeLinear", coded[output], [output]),
        ]

    nodes = []
    for node in graph.node:
        if node.output[0] in replacements:
            nodes += replacements[node.output[0]]
        elif node.output[0] not in made:  # a ReLU is now the clipping of its range
            nodes.append(node)
        for name in sorted({*node.output} & {*entries}):
            nodes += _entry(node, name, *coded[name])
    _keep_needed(graph, nodes)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)


def _entry(maker: Any, name: str, result: str, *coding: str) -> list[Any]:
    """The nodes that give a float tensor in 8 bits. Pooling after rounding is equal, and faster."""
    if maker.op_type != "MaxPool":
        return [helper.make_node("QuantizeLinear", [name, *coding], [result])]
    rounded, last, pooled = (f"{name}/{step}" for step in ("rounded", "last", "pooled"))
    pool = helper.make_node("NhwcMaxPool", [last], [pooled], domain="com.microsoft")
    pool.attribute.extend(maker.attribute)
    return [
        helper.make_node("QuantizeLinear", [maker.input[0], *coding], [rounded]),
        helper.make_node("Transpose", [rounded], [last], perm=[0, 2, 3, 1]),
        pool,
        helper.make_node("Transpose", [pooled], [result], perm=[0, 3, 1, 2]),
    ]


def _trunk(graph: Any, weights: dict[str, Any]) -> list[tuple[Any, str]]:
    """Convolutions and the sums between them, each with its output after any ReLU."""
    readers: dict[str, list[Any]] = {}
    for node in graph.node:
        for name in node.input:
            readers.setdefault(name, []).append(node)
    first = next(node for node in graph.node if node.op_type == "Conv")
    steps = []
    made: set[str] = set()
    for node in graph.node:
        convolves = node.op_type == "Conv" and len({*node.input[1:]} & weights.keys()) == 2
        if (convolves and node != first) or (node.op_type == "Add" and made >= {*node.input}):
            after = readers.get(node.output[0], [])
            last = after[0] if [reader.op_type for reader in after] == ["Relu"] else node
            steps.append((node, last.output[0]))
            made.add(last.output[0])
    return steps


def _ranges(
    model: Any, names: list[str], samples: Iterable[Tensor]
) -> dict[str, tuple[float, float]]:
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    del probe.graph.output[:]
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    _keep_needed(probe.graph, list(probe.graph.node))
    session = open_session(probe.SerializeToString())
    ranges = dict.fromkeys(names, (0.0, 0.0))
    for sample in samples:
        values = session.run(names, {"input_0": sample.contiguous().numpy()})
        for name, value in zip(names, values, strict=True):
            low, high = ranges[name]
            ranges[name] = min(low, float(value.min())), max(high, float(value.max()))
    return ranges


def _keep_needed(graph: Any, nodes: list[Any]) -> None:
    """Make `nodes` the graph's, less the nodes and weights that no output depends on."""
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    tensors = [tensor for tensor in graph.initializer if tensor.name in needed]
    graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, tensors))
