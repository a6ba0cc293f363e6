"""The loop that trains every network: seeded, resumable, mixed precision, torchrun."""

import atexit
import math
import os
import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import Tensor, distributed, nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Dataset

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.device import choose_device
from drivesal_ros.settings.files import settings_from

CHECKPOINT_VERSION = 1
_CHECKPOINT_INTERVAL_S = 30.0
_PATIENCE = timedelta(days=1)  # the other processes wait while the first scores a whole data set
_REPORT_STEPS = 10  # reading the loss waits for the GPU

Batch = Mapping[str, Tensor]
Figures = dict[str, float]


@dataclass(frozen=True)
class Run:
    """How long and where to train."""

    label: str
    steps: int
    seed: int = 0
    device: str = "auto"
    checkpoint: Path | None = None  # written as training goes
    resume: bool = False  # carry on from the checkpoint, if there is one
    identity: str = ""  # whatever else a resumed run must share with the first: data, sizes
    validations: int = 5  # spread evenly, the last at the end
    clip_norm: float = math.inf
    workers: int = 0  # processes that prepare batches ahead


def warm_cosine(progress: float) -> float:
    """A schedule: the learning rate's factor at a fraction of the run."""
    return min(0.1 + 18 * progress, 1.0) * (1 + math.cos(math.pi * progress)) / 2


def process_rank() -> tuple[int, int]:
    """This process's number under torchrun, and how many there are."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def is_leader() -> bool:
    """Whether this process writes the files: under torchrun, only the first does."""
    return process_rank()[0] == 0


def local_device(name: str) -> torch.device:
    """The device of this process: under torchrun, each takes a GPU of its own."""
    device = choose_device(settings_from({"device": name}).device)
    if device.type == "cuda" and "LOCAL_RANK" in os.environ:
        return choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
    return device


def fit(
    model: nn.Module,
    draw: Callable[[np.random.Generator], Batch],
    loss_of: Callable[[Batch], Tensor],
    optimiser: Optimizer,
    run: Run,
    schedule: Callable[[float], float] = warm_cosine,
    validate: Callable[[], Figures] | None = None,
) -> Figures:
    """Train `model` in place, leave it in eval mode on the device, and return the last figures.

    `draw` makes one batch from the generator that it is given. That and PyTorch are seeded by the
    seed, the step and the process, so a resumed run ends exactly as an unbroken one. `loss_of`
    gets the batch on the device. Seed PyTorch before building `model`.
    """
    device = local_device(run.device)
    model.to(device)
    objective = _shared(_Objective(model, loss_of), device)
    mixed = device.type == "cuda"
    scaler = torch.amp.GradScaler(device.type, enabled=mixed)
    parts: dict[str, Any] = {"model": model, "optimiser": optimiser, "scaler": scaler}
    rates = [group["lr"] for group in optimiser.param_groups]
    first = _restore(run, parts)
    batches = DataLoader(
        _Batches(draw, run.seed), None, sampler=range(first, run.steps), num_workers=run.workers
    )
    console = Console(stderr=True, quiet=not is_leader())
    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[loss]}"),
    )
    checks = {run.steps * part // run.validations for part in range(1, run.validations)}
    losses: list[Tensor] = []
    saved_s = time.monotonic()

    def report(done: int) -> Figures:
        model.eval()
        with torch.no_grad():
            figures = validate() if validate and is_leader() else {}
        if figures:
            text = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            console.print(f"{run.label}, step {done}: {text}", markup=False, highlight=False)
        model.train()
        return figures

    model.train()
    with Progress(*columns, console=console) as progress:
        task = progress.add_task(run.label, total=run.steps, completed=first, loss="")
        for step, batch in enumerate(batches, start=first):
            torch.manual_seed(int(_generator(run.seed, step).integers(2**31)))
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * schedule(step / run.steps)
            with torch.autocast(device.type, enabled=mixed):
                loss = objective({name: values.to(device) for name, values in batch.items()})
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            if math.isfinite(run.clip_norm):
                scaler.unscale_(optimiser)
                nn.utils.clip_grad_norm_(model.parameters(), run.clip_norm)
            scaler.step(optimiser)
            scaler.update()

            done = step + 1
            losses.append(loss.detach())
            due = done in checks or done == run.steps
            due |= time.monotonic() - saved_s > _CHECKPOINT_INTERVAL_S
            if due or done % _REPORT_STEPS == 0:
                mean = float(torch.stack(losses).mean())
                if not math.isfinite(mean):
                    raise DrivesalError(
                        f"Training {run.label} diverged by step {done}. Lower the learning rate."
                    )
                progress.update(task, completed=done, loss=f"loss {mean:.4f}")
                losses.clear()
            if due:
                _save(run, parts, done)
                saved_s = time.monotonic()
            if done in checks:
                report(done)
    figures = report(run.steps)
    model.eval()
    return figures


def _generator(seed: int, step: int) -> np.random.Generator:
    return np.random.default_rng([seed, step, process_rank()[0]])


class _Batches(Dataset):
    def __init__(self, draw: Callable[[np.random.Generator], Batch], seed: int) -> None:
        self._draw, self._seed = draw, seed

    def __getitem__(self, step: int) -> Batch:
        return self._draw(_generator(self._seed, step))


class _Objective(nn.Module):
    """Lets a loss call any method of the model, with gradients still shared between processes."""

    def __init__(self, model: nn.Module, loss_of: Callable[[Batch], Tensor]) -> None:
        super().__init__()
        self.model, self._loss_of = model, loss_of

    def forward(self, batch: Batch) -> Tensor:
        return self._loss_of(batch)


def _shared(objective: nn.Module, device: torch.device) -> nn.Module:
    if process_rank()[1] == 1:
        return objective
    if not distributed.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group(
            "nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE
        )
        atexit.register(distributed.destroy_process_group)
    return nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)


def _header(run: Run) -> list[Any]:
    return [CHECKPOINT_VERSION, run.label, run.steps, run.seed, run.identity]


def _save(run: Run, parts: dict[str, Any], done: int) -> None:
    if run.checkpoint is not None and is_leader():
        state = {name: part.state_dict() for name, part in parts.items()}
        partial = run.checkpoint.with_name(run.checkpoint.name + ".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        torch.save({"header": _header(run), "done": done, **state}, partial)
        partial.replace(run.checkpoint)


def _restore(run: Run, parts: dict[str, Any]) -> int:
    """The number of steps already done."""
    if not (run.resume and run.checkpoint and run.checkpoint.is_file()):
        return 0
    advice = "Resume with the first run's options, or start again without --resume."
    try:
        saved = torch.load(run.checkpoint, "cpu", weights_only=True)
        if saved["header"] != _header(run):
            raise DrivesalError(f"{run.checkpoint} is from a run with other options. {advice}")
        for name, part in parts.items():
            if saved[name]:  # a run on the CPU has no scaler to restore
                part.load_state_dict(saved[name])
    except (pickle.UnpicklingError, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise DrivesalError(
            f"{run.checkpoint} is not a checkpoint of this run. {advice}"
        ) from error
    return int(saved["done"])
