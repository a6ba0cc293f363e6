"""The paper's experiment: each network trained on gaze, and again on SAGE targets."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency import backbone
from drivesal_ros.saliency.head import Head
from drivesal_ros.saliency.network import DEFAULT, SaliencyNetwork, save_network
from drivesal_ros.saliency.papers import PaperNetwork
from drivesal_ros.settings import Settings
from drivesal_ros.training.loop import is_leader
from drivesal_ros.training.saliency.default import predict_default, train_default
from drivesal_ros.training.saliency.examples import Example
from drivesal_ros.training.saliency.options import Options
from drivesal_ros.training.saliency.paper import predict_paper, pretrained_source, train_paper
from drivesal_ros.training.saliency.scoring import Scores, hold_out, score
from drivesal_ros.training.saliency.store import Store

_TIMED_FRAMES = 5

Split = tuple[list[Example], list[Example]]


def train_network(
    examples: Sequence[Example], held: Sequence[Example], store: Store, options: Options
) -> Head | PaperNetwork:
    """Train on `examples`, and print figures for `held` as it goes."""
    train = train_default if options.network == DEFAULT else train_paper
    return train(examples, held, store, options)


def save(path: Path, model: Head | PaperNetwork, options: Options) -> None:
    """Write the file that `saliency.weights` takes."""
    paper = {"scale": options.scale, "target": options.target}
    save_network(path, model, options.network, **model.config if isinstance(model, Head) else paper)


def score_network(
    model: Head | PaperNetwork, examples: Sequence[Example], store: Store, epsilon: float
) -> Scores:
    """The figures of each layer that the network has."""
    model.to(store.device)
    if isinstance(model, Head):
        return score(partial(predict_default, model, store), examples, store, epsilon)
    return score(partial(predict_paper, model), examples, store, epsilon)


def splits(examples: Sequence[Example], folds: int, scored_on: str) -> list[Split]:
    """The layout's own split where it has the part `scored_on`; else folds, or all for 0."""
    usable = [example for example in examples if example.split in ("", "training")]
    if held := [example for example in examples if example.split == scored_on]:
        return [(usable, held)]
    if folds == 0:
        return [(usable, [])]
    found = [split for fold in range(folds) if (split := hold_out(usable, folds, fold))[1]]
    if len(found) < 2:
        raise DrivesalError(
            "Holding some out takes 2 or more folds, and as many images or videos with gaze."
        )
    return found


def compare(
    parts: Sequence[Split], store: Store, options: Options, epsilon: float, checkpoints: Path
) -> Iterator[dict[str, Any]]:
    """A row for each target. The default network learns both in one run."""
    for target in ("sage",) if options.network == DEFAULT else ("gaze", "sage"):
        pooled: Scores = defaultdict(list)
        for fold, (examples, held) in enumerate(parts):
            checkpoint = checkpoints / f"{options.network}-{target}-{fold}.checkpoint"
            run = replace(options, target=target, checkpoint=checkpoint)
            model = train_network(examples, [], store, run)
            for key, values in score_network(model, held * is_leader(), store, epsilon).items():
                pooled[key] += values
        shared = {
            "pretrained": backbone.NAME if isinstance(model, Head) else pretrained_source(options),
            "parameters": sum(p.numel() for p in model.parameters() if p.requires_grad),
            "fps": _frames_per_second(model, parts[0][1][0], store.device),
        }
        for row in rows_of(pooled):
            yield {"network": options.network, **row, **shared}


def rows_of(scores: Scores) -> list[dict[str, Any]]:
    """For each layer, the mean of each metric."""
    rows: dict[str, dict[str, Any]] = {}
    for (layer, metric), values in scores.items():
        rows.setdefault(layer, {"layer": layer})[metric] = float(np.mean(values))
    return list(rows.values())


def _frames_per_second(model: Head | PaperNetwork, example: Example, device: torch.device) -> float:
    """As the node runs it, from pixels on the host to a map on the host."""
    network = SaliencyNetwork(Settings(), device, model)
    image_rgb = torch.from_numpy(example.image()).permute(2, 0, 1)
    times_s = []
    for _ in range(_TIMED_FRAMES + 1):
        network(image_rgb)[0].cpu()
        times_s.append(time.perf_counter())
    return float(1 / np.median(np.diff(times_s)))
