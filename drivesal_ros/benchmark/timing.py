"""The measurements behind `drivesal bench`."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from drivesal_ros.benchmark.baseline import StockDetector
from drivesal_ros.benchmark.workloads import Workload
from drivesal_ros.pipeline import Pipeline
from drivesal_ros.ranking.config import CONFIGS
from drivesal_ros.ranking.model import JointModel
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.result import Result
from drivesal_ros.scene.view import upload
from drivesal_ros.settings import Settings

WARM_UP_FRAMES = 3


@dataclass(frozen=True)
class Timings:
    """Milliseconds for each timed frame, by stage, and what the run needed."""

    stage_ms: dict[str, list[float]]
    ready_s: float  # from nothing loaded to the first result
    memory_mb: float  # the peak: of the GPU if there is one, else of the process
    device: torch.device
    last: Result


def time_pipeline(workload: Workload, settings: Settings) -> Timings:
    """From a frame in host memory to its result."""
    started_s = time.perf_counter()
    pipeline = _pipeline(workload, settings)
    last = pipeline.process(workload.frames[0])
    ready_s = time.perf_counter() - started_s
    laps = []
    for frame in track(workload.frames[1:], "Pipeline", console=Console(stderr=True)):
        started_s = time.perf_counter()
        last = pipeline.process(frame)
        laps.append(last.stage_ms | {"total": 1e3 * (time.perf_counter() - started_s)})
    if pipeline.device.type == "cuda":
        memory_mb = torch.cuda.max_memory_reserved(pipeline.device) / 1e6
    else:
        memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    stage_ms = {stage: [lap[stage] for lap in laps[WARM_UP_FRAMES - 1 :]] for stage in laps[0]}
    return Timings(stage_ms, ready_s, memory_mb, pipeline.device, last)


def time_stock_detector(workload: Workload, device: torch.device) -> list[float]:
    """The baseline on the same frames."""
    detector = StockDetector(device)
    frames = track(workload.frames, "Stock detector", console=Console(stderr=True))
    return [_time_ms(partial(detector, f.image_rgb), device) for f in frames][WARM_UP_FRAMES:]


def time_paper_ranking(frame: Frame, result: Result, timings: Timings) -> float:
    """The ranking stage alone in the `paper` configuration: eager float32, random weights."""
    settings, device = Settings(precision="float32"), timings.device
    ranker = Ranker(settings, device, JointModel(CONFIGS["paper"]))
    inputs = frame.stamp_ns, result.ranking.agents, frame.ego, result.path, settings
    run = partial(ranker.update, *inputs, upload(frame, device))
    return min(_time_ms(run, device) for _ in range(2))


def floor_ms(workload: Workload, settings: Settings, device: torch.device) -> dict[str, float]:
    """A frame's bytes over the copy rate, and its operations over the matrix-multiply rate.

    Both rates are measured here: in half precision on a GPU, in float32 on the CPU.
    """
    frame = workload.frames[0]
    pipeline = _pipeline(workload, settings.model_copy(update={"precision": "float32"}))
    pipeline.process(frame)
    with FlopCounterMode(display=False) as counter:
        pipeline.process(workload.frames[1])
    on_gpu = device.type == "cuda"
    side = 8192 if on_gpu else 1536
    matrix = torch.rand(side, side, device=device, dtype=torch.half if on_gpu else torch.float)
    multiply_ms = min(_time_ms(lambda: matrix @ matrix, device) for _ in range(5))
    size = frame.image_rgb.nbytes + (frame.cloud.points_m.nbytes if frame.cloud else 0)
    source = torch.ones(size, dtype=torch.uint8, pin_memory=on_gpu)
    copy = partial(torch.empty_like(source, device=device).copy_, source)
    return {
        "gflop": counter.get_total_flops() / 1e9,
        "operations_ms": multiply_ms * counter.get_total_flops() / (2 * side**3),
        "megabytes": size / 1e6,
        "bytes_ms": min(_time_ms(copy, device) for _ in range(5)),
    }


def summary(times_ms: list[float]) -> dict[str, float]:
    """The median and the 99th percentile."""
    return {"median ms": float(np.median(times_ms)), "p99 ms": float(np.percentile(times_ms, 99))}


def _pipeline(workload: Workload, settings: Settings) -> Pipeline:
    pipeline = Pipeline(settings)
    if (detections := workload.detections) is not None:
        detector = pipeline.finder.load()

        def loaded(image_rgb: Tensor) -> Agents:
            detector(image_rgb)
            return detections

        pipeline.finder.detector = loaded  # type: ignore[assignment]
    return pipeline


def _time_ms(work: Callable[[], object], device: torch.device) -> float:
    started_s = time.perf_counter()
    work()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return 1e3 * (time.perf_counter() - started_s)
