"""The GPU path: half precision, channels last, folded batch norm, one CUDA graph per shape."""

import logging
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from drivesal_ros.runtime.folding import as_tuple, fold_batch_norm

_WARM_UP_RUNS = 3


class CudaNetwork:
    """Replays a recorded graph, so that a frame costs one launch instead of hundreds."""

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self._module = module.eval().to(device)
        self._device = device
        self._runs: dict[tuple[torch.Size, ...], tuple[list[Tensor], Callable]] = {}

    @torch.inference_mode()
    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._device):
            if shapes not in self._runs:
                self._runs[shapes] = self._record(inputs)
            slots, run = self._runs[shapes]
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor)
            # The conversion also copies the outputs out of the graph's own memory.
            return tuple(output.to(torch.float32, copy=True) for output in run())

    def _record(self, inputs: Sequence[Tensor]) -> tuple[list[Tensor], Callable]:
        if not self._runs:
            fold_batch_norm(self._module, inputs).half()
            for layer in self._module.modules():
                if isinstance(layer, nn.Conv2d):
                    layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        slots = [_slot_for(tensor) for tensor in inputs]

        def eager() -> tuple[Tensor, ...]:
            return as_tuple(self._module(*slots))

        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP_RUNS):
                eager()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        try:
            # The outer context restores the current stream even if the capture fails.
            with (
                torch.cuda.stream(side),
                torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"),
            ):
                outputs = eager()
        except RuntimeError as error:
            logging.getLogger(__name__).warning(
                "%s cannot be recorded as a CUDA graph, so it runs more slowly: %s",
                type(self._module).__name__,
                str(error).splitlines()[0],
            )
            return slots, eager

        def replay() -> tuple[Tensor, ...]:
            graph.replay()
            return outputs

        return slots, replay


def _slot_for(tensor: Tensor) -> Tensor:
    layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
    return tensor.to(torch.float16, memory_format=layout, copy=True)
