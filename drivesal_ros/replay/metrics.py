"""`metrics.json`: what a run was given, what it found wrong, how long it took, how well it did."""

from array import array
from collections import Counter, defaultdict
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from drivesal_ros.inputs.health import Finding, Health, Severity
from drivesal_ros.replay.drive import Drive
from drivesal_ros.replay.job import FORMAT_VERSION, Job
from drivesal_ros.runtime.device import choose_device
from drivesal_ros.scene.result import Result
from drivesal_ros.scene.vocabulary import Level


class RunMetrics:
    """Counts results as they pass."""

    def __init__(self, job: Job, drive: Drive, health: Health) -> None:
        self._job, self._drive, self._health = job, drive, health
        self._request = job.request()
        self._device = str(choose_device(job.settings.device))
        self._truth = None
        if job.truth:
            from drivesal_ros.replay.truth import Truth  # scipy.stats is slow to import

            self._truth = Truth(job.truth, drive.bag.end_ns - drive.bag.start_ns)
        self._frames_with: Counter[str] = Counter()
        self._levels = np.zeros(len(Level), int)
        self._stage_ms: dict[str, array[float]] = defaultdict(lambda: array("f"))
        self._first_ns = self._last_ns = self._duration_ns = 0
        self.frames = 0

    def add(self, result: Result) -> None:
        """Count one frame."""
        if self.frames:
            self._duration_ns += max(result.stamp_ns - self._last_ns, 0)
        else:
            self._first_ns = result.stamp_ns
        self.frames, self._last_ns = self.frames + 1, result.stamp_ns
        self._frames_with.update(
            calibration=int(result.has_calibration),
            lidar=int(result.has_lidar),
            ego=int(result.ego.known),
            tracks=int(result.has_tracks),
        )
        self._levels += np.bincount(result.ranking.level, minlength=len(Level))
        for stage, time_ms in result.stage_ms.items():
            self._stage_ms[stage].append(time_ms)
        self._stage_ms["total"].append(sum(result.stage_ms.values()))
        if self._truth:
            self._truth.add(result)

    def findings(self) -> list[Finding]:
        """All that has been wrong with the inputs so far."""
        return self._drive.all_findings(self._health)

    def summary(self) -> dict[str, Any]:
        """The content of the file."""
        damage, findings = self._drive.bag.damage, self.findings()
        truth = self._truth.metrics() if self._truth else None
        if truth and not truth["frames"]:
            text = "No stamp_ns in the truth table is an image's stamp, so nothing was scored."
            findings.append(Finding("truth", Severity.WARN, "unmatched", text))
        return {
            "format_version": FORMAT_VERSION,
            "drivesal_version": _version(),
            **self._request,
            "device": self._device,
            "partial": bool(damage),
            "damage": damage,
            "frames": self.frames,
            "first_stamp_ns": self._first_ns,
            "last_stamp_ns": self._last_ns,
            "duration_s": round(self._duration_ns / 1e9, 3),
            "frames_with": dict(self._frames_with),
            "levels": {level.label: int(self._levels[level]) for level in reversed(Level)},
            "inputs": self._drive.input_figures(self._health),
            "findings": [asdict(f) | {"level": f.level.name.lower()} for f in findings],
            "stage_ms": {stage: _spread(times) for stage, times in self._stage_ms.items()},
            "truth": truth,
        }


def _spread(times_ms: "array[float]") -> dict[str, float]:
    median, p95 = np.percentile(times_ms, [50, 95])
    figures = {"median": median, "p95": p95, "mean": np.mean(times_ms)}
    return {name: round(float(value), 2) for name, value in figures.items()}


def _version() -> str | None:
    try:
        return version("drivesal_ros")
    except PackageNotFoundError:  # installed by colcon
        return None
