"""Choosing the compute device, and timing work on it."""

import time

import torch

from drivesal_ros.errors import DrivesalError


def choose_device(name: str) -> torch.device:
    """The device for the `device` setting. A GPU that was asked for is never silently replaced."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise DrivesalError(
            f"device is {name}, but PyTorch sees {torch.cuda.device_count()} CUDA devices. "
            "Check the driver and the PyTorch build, or set device to cpu or auto."
        )
    return device


class Stopwatch:
    """Times one frame's stages, one after another."""

    def __init__(self, device: torch.device) -> None:
        self.laps_ms: dict[str, float] = {}
        self._device = device
        self._last_s = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Book the time since the last lap to `stage`."""
        if self._device.type == "cuda":
            torch.cuda.current_stream(self._device).synchronize()
        now_s = time.perf_counter()
        self.laps_ms[stage] = self.laps_ms.get(stage, 0.0) + (now_s - self._last_s) * 1e3
        self._last_s = now_s
