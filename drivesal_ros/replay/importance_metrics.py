"""How well scores and levels agree with raters' votes."""

from typing import Any

import numpy as np
from scipy.stats import spearmanr

from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.vocabulary import Level


def median_vote(votes: Ints) -> Ints:
    """The median level of vote counts (N, 4); a tie goes to the lower level."""
    return (2 * votes.cumsum(axis=1) >= votes.sum(axis=1, keepdims=True)).argmax(axis=1)


def average_precision(scores: Floats, positive: Bools) -> float | None:
    """The area under the step-wise precision-recall curve. Equal scores share one step."""
    if not positive.any():
        return None
    _, step = np.unique(-scores, return_inverse=True)
    hits = np.bincount(step, positive)
    precision = hits.cumsum() / np.bincount(step).cumsum()
    return float(precision @ hits / hits.sum())


def importance_metrics(scores: Floats, levels: Ints | None, votes: Ints) -> dict[str, Any]:
    """Figures over the rows that have votes. Without `levels`, only those of the order.

    AP and F1 are for medium or high by the median vote; Spearman is against the mean vote. Where
    no rater ever voted none, low covers both, and the level none counts as low.
    """
    rated = votes.any(axis=1)
    scores, votes = scores[rated], votes[rated]
    label = median_vote(votes)
    mean_vote = votes @ np.arange(len(Level)) / votes.sum(axis=1)
    varies = len(set(scores)) > 1 and len(set(mean_vote)) > 1
    figures: dict[str, Any] = {
        "rated_rows": len(votes),
        "ap": average_precision(scores, label >= Level.MEDIUM),
        "spearman": float(spearmanr(scores, mean_vote)[0]) if varies else None,
    }
    if levels is None or not len(votes):
        return figures
    lowest = Level.NONE if votes[:, Level.NONE].any() else Level.LOW
    levels = np.maximum(levels[rated], lowest)
    used = list(Level)[lowest:]
    return figures | {
        "f1": _f1(levels >= Level.MEDIUM, label >= Level.MEDIUM),
        "accuracy": float((levels == label).mean()),
        "f1_by_level": {level.label: _f1(levels == level, label == level) for level in used},
        "high_below_medium": int(((label == Level.HIGH) & (levels < Level.MEDIUM)).sum()),
        "confusion": {
            voted.label: {
                given.label: int(((label == voted) & (levels == given)).sum()) for given in used
            }
            for voted in used
        },
    }


def _f1(predicted: Bools, true: Bools) -> float | None:
    total = int(predicted.sum() + true.sum())
    return 2 * int((predicted & true).sum()) / total if total else None
