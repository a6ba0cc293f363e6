"""Scoring maps: KL, CC and NSS against gaze; F1 and MAE against object masks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.saliency import metrics
from drivesal_ros.saliency.maps import rescale
from drivesal_ros.training.saliency.examples import GAZE_SIZE, Example, fit_map
from drivesal_ros.training.saliency.store import Store

METRICS = ("KL", "CC", "NSS", "F1", "MAE")

Scores = dict[tuple[str, str], list[float]]  # each example's figure, by layer and metric


@torch.no_grad()
def score(
    predict: Callable[[Example], Mapping[str, Tensor]],
    examples: Iterable[Example],
    store: Store,
    epsilon: float = metrics.EPSILON,
) -> Scores:
    """Every figure that an example's labels allow, for each layer that `predict` gives."""
    scores: Scores = defaultdict(list)
    for example in examples:
        gaze, mask = store.gaze(example), torch.tensor(fit_map(store.mask(example), GAZE_SIZE))
        for layer, values in predict(example).items():
            predicted = rescale(values.cpu().double(), GAZE_SIZE)
            figures = {"F1": metrics.f_beta(predicted, mask), "MAE": metrics.mae(predicted, mask)}
            if gaze is not None:
                figures["KL"] = metrics.kl(predicted, torch.tensor(gaze).double(), epsilon)
                figures["CC"] = metrics.cc(predicted, torch.tensor(gaze).double())
            if example.fixations is not None:
                figures["NSS"] = metrics.nss(predicted, torch.tensor(example.fixations()))
            for metric in METRICS:
                if metric in figures and figures[metric].isfinite():
                    scores[layer, metric].append(float(figures[metric]))
    return dict(scores)


def means(scores: Scores) -> dict[str, float]:
    """One figure for each layer and metric."""
    return {f"{layer} {metric}": float(np.mean(v)) for (layer, metric), v in scores.items()}


def hold_out(
    examples: Sequence[Example], folds: int, fold: int = 0
) -> tuple[list[Example], list[Example]]:
    """Examples to learn from, and every `folds`-th image or video with gaze, to score on."""
    groups = sorted({example.group for example in examples if example.gaze is not None})
    held = set(groups[fold::folds])
    return [e for e in examples if e.group not in held], [e for e in examples if e.group in held]
