"""Training and scoring the crossing model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.importance_metrics import average_precision
from drivesal_ros.saliency.intent import CrossingModel
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.training.loop import Batch, Run, fit
from drivesal_ros.training.saliency.hindsight import Crossings, join

_BATCH = 256


def train_intent(sources: Iterable[Sequence[Crossings]], run: Run) -> CrossingModel:
    """Each source of drives fills an equal share of every batch."""
    pools = [join(seen) for drives in sources if (seen := _with_people(drives))]
    if {label for pool in pools for label in pool.crossed.tolist()} != {True, False}:
        raise DrivesalError(
            "The drives need pedestrians who cross and others who do not, seen at a known ego "
            "speed below 30 km/h. Add tables or --scenes."
        )
    torch.manual_seed(run.seed)
    model = CrossingModel()

    def draw(random: np.random.Generator) -> Batch:
        features, crossed = [], []
        for source in pools:
            for column in (source.features, source.noisy_features):
                rows = random.integers(len(column), size=_BATCH // (2 * len(pools)))
                features.append(column[rows])
                crossed.append(source.crossed[rows])
        return {
            "features": torch.tensor(np.concatenate(features)).float(),
            "crossed": torch.tensor(np.concatenate(crossed)).float()[:, None],
        }

    fit(
        model,
        draw,
        lambda b: functional.binary_cross_entropy_with_logits(model(b["features"]), b["crossed"]),
        torch.optim.AdamW(model.parameters(), 5e-2, weight_decay=0),
        run,
    )
    return model.cpu()


def cross_validate(
    sources: Mapping[str, Sequence[Crossings]], folds: int, run: Run
) -> list[dict[str, Any]]:
    """For each source, the figures of its drives, each from a model that did not see it."""
    sources = {name: _with_people(drives) for name, drives in sources.items()}
    held, probabilities = defaultdict(list), defaultdict(list)
    for fold in range(folds):
        rest = [
            [d for i, d in enumerate(drives) if i % folds != fold] for drives in sources.values()
        ]
        model = train_intent(rest, replace(run, label=f"fold {fold + 1}")).requires_grad_(False)
        for name, drives in sources.items():
            for drive in drives[fold::folds]:
                held[name].append(drive)
                logits = model(torch.tensor(drive.features).float())
                probabilities[name].append(logits[:, 0].sigmoid().numpy())
    return [
        {"source": name, "drives": len(drives)}
        | _figures(np.concatenate(probabilities[name]), join(drives))
        for name, drives in held.items()
    ]


def _with_people(drives: Sequence[Crossings]) -> list[Crossings]:
    return [drive for drive in drives if len(drive.crossed)]


def _figures(probabilities: Floats, crossings: Crossings) -> dict[str, Any]:
    crossed = crossings.crossed

    def f1(said: Bools) -> float | None:
        return (
            float(2 * (said & crossed).sum() / (said.sum() + crossed.sum()))
            if crossed.any()
            else None
        )

    return {
        "sightings": len(crossed),
        "crossing": int(crossed.sum()),
        "AP": average_precision(probabilities, crossed),
        "F1": f1(probabilities >= 0.5),
        "F1 of extrapolation": f1(crossings.extrapolated),
    }
