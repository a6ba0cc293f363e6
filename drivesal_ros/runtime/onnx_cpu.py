"""The CPU path: ONNX Runtime, on files that are built once and kept."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor, nn

from drivesal_ros.errors import DrivesalError

# ONNX Runtime's own builds report to Microsoft unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_RECIPE_VERSION = 2  # of `onnx_export`: raise it when that would write a different file


def cache_folder() -> Path:
    """Where built networks are kept. Deleting it costs only the time to build them again."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("DRIVESAL_CACHE") or base / "drivesal_ros")


class OnnxNetwork:
    """See `accelerate`."""

    def __init__(
        self,
        build: Callable[[], nn.Module],
        name: str,
        identity: str,
        any_size: bool,
        int8_samples: Callable[[], Iterable[Tensor]] | None,
        int8_linear: bool,
    ) -> None:
        self._build, self._name, self._identity = build, name, identity
        self._any_size, self._int8_samples, self._int8_linear = any_size, int8_samples, int8_linear
        self._sessions: dict[str, Any] = {}

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        shapes = str([tuple(tensor.shape[: 2 if self._any_size else None]) for tensor in inputs])
        if shapes not in self._sessions:
            self._sessions[shapes] = self._open(shapes, inputs)
        session = self._sessions[shapes]
        feed = {  # the export drops inputs that the network never reads
            slot.name: inputs[int(slot.name.removeprefix("input_"))].detach().contiguous().numpy()
            for slot in session.get_inputs()
        }
        return tuple(torch.from_numpy(output) for output in session.run(None, feed))

    def _open(self, shapes: str, inputs: Sequence[Tensor]) -> Any:
        versions = [version(package) for package in ("torch", "onnx", "onnxruntime")]
        int8 = self._int8_samples is not None, self._int8_linear
        key = (_RECIPE_VERSION, versions, self._identity, shapes, int8)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:20]
        path = cache_folder() / f"{self._name}-{digest}.onnx"
        if not path.is_file():
            self._write(path, inputs)
        try:
            return open_session(path)
        except Exception:  # ONNX Runtime's errors share no base class
            self._write(path, inputs, damaged=True)
            return open_session(path)

    def _write(self, path: Path, inputs: Sequence[Tensor], damaged: bool = False) -> None:
        from drivesal_ros.runtime.onnx_export import export

        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                FileLock(path.with_suffix(".lock")),
                tempfile.TemporaryDirectory(dir=path.parent) as scratch,
            ):
                if damaged or not path.is_file():  # another process may have built it meanwhile
                    logging.getLogger(__name__).info("Building %s, once only.", path)
                    partial = Path(scratch) / path.name
                    export(
                        self._build,
                        inputs,
                        partial,
                        self._any_size,
                        self._int8_samples,
                        self._int8_linear,
                    )
                    partial.replace(path)
        except OSError as error:
            raise DrivesalError(
                f"Cannot build the {self._name} network in {path.parent}: {error}. "
                "Set DRIVESAL_CACHE to a writable folder, or set precision to float32."
            ) from error


def open_session(model: Path | bytes) -> Any:
    """A session with as many threads as PyTorch has."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the host program imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    # Between runs, the cores belong to the other stages.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
