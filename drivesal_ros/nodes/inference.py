"""The pipeline on its own thread. A frame that fails costs only itself."""

import statistics
import time
import traceback
from collections import deque
from typing import Any

import torch

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.capture import Capture
from drivesal_ros.inputs.health import Finding, Health, Severity
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.nodes.outlets import Outlets
from drivesal_ros.nodes.worker import Worker

SUBJECT = "pipeline"
_WINDOW = 30
_SLOW_S = 3.0


class Inference:
    """Decodes, processes and publishes the newest capture."""

    def __init__(self, node: SettingsNode, pipeline: Any, outlets: Outlets, health: Health) -> None:
        self._node, self._pipeline, self._outlets, self._health = node, pipeline, outlets, health
        self.results = self.failed = 0
        self.fault = ""  # of the last frame
        self._recent: deque[tuple[float, float]] = deque(maxlen=_WINDOW)  # start and end, s
        self._busy_since_s: float | None = None
        self.worker: Worker[tuple[Capture, float]] = Worker(self._run)

    def submit(self, capture: Capture) -> None:
        self.worker.submit((capture, time.monotonic()))

    def figures(self) -> dict[str, object]:
        """For /diagnostics. Latency runs from a frame's pairing to its publication."""
        recent = list(self._recent)
        latencies_ms = [(end_s - start_s) * 1e3 for start_s, end_s in recent]
        span_s = time.monotonic() - recent[0][0] if recent else 0.0
        return {
            "device": self._pipeline.device,
            "results": self.results,
            "dropped": self.worker.dropped,
            "failed": self.failed,
            "rate_hz": len(recent) / span_s if span_s else None,
            "latency_ms": statistics.median(latencies_ms) if recent else None,
            "worst_latency_ms": max(latencies_ms, default=None),
        }

    def findings(self) -> list[Finding]:
        """A frame that takes long would otherwise be a silence with healthy inputs."""
        since_s = self._busy_since_s
        if since_s is None or (busy_s := time.monotonic() - since_s) < _SLOW_S:
            return []
        text = f"A frame has been in the networks for {busy_s:.0f} s."
        if not self.results:
            cause = "The first one prepares them for this image size. Wait for it."
            return [Finding(SUBJECT, Severity.WARN, "warming_up", f"{text} {cause}")]
        step = f"Check the load on {self._pipeline.device}, or raise agents.detect_every."
        return [Finding(SUBJECT, Severity.ERROR, "slow", f"{text} {step}")]

    def _run(self, job: tuple[Capture, float]) -> None:
        capture, submitted_s = job
        self._busy_since_s = time.monotonic()
        try:
            if (frame := capture.decode()) is None:
                return
            self._pipeline.settings = self._node.settings
            self._outlets.publish(frame.image_rgb, self._pipeline.process(frame))
        except (MemoryError, torch.cuda.OutOfMemoryError):
            device = self._pipeline.device
            self._fail(
                "out_of_memory", f"Out of memory on {device}. Free some, or reduce the image."
            )
        except DrivesalError as error:
            self._fail("failed", str(error))
        except Exception as error:
            if not self.fault:
                traceback.print_exc()
            self._fail("failed", f"A frame failed with {error!r}; the log has the traceback.")
        else:
            self.results, self.fault = self.results + 1, ""
            self._recent.append((submitted_s, time.monotonic()))
        finally:
            self._busy_since_s = None

    def _fail(self, code: str, text: str) -> None:
        if self.fault:  # twice running, so the history may be the cause
            self._pipeline.reset()
        self.failed, self.fault = self.failed + 1, text
        self._health.report(SUBJECT, code, text, Severity.ERROR)
