"""From raters' votes to training targets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.vocabulary import Level

_MAX_SPAN_S = 1.2


def paper_label(votes: Ints) -> Ints:
    """The paper's rule: the commonest of the votes above none, a tie going to the higher level."""
    important = votes[:, Level.LOW :]
    return np.where(
        important.any(axis=1), Level.HIGH - important[:, ::-1].argmax(axis=1), Level.NONE
    )


def vote_targets(frames: Sequence[LabelledFrame], by_paper_rule: bool = False) -> list[Floats]:
    """A distribution (N, 4) over the levels for each frame; all zero for a row without a label.

    Between two nearby ratings of a track, the distribution is interpolated.
    """
    targets: list[Floats] = [np.zeros((len(frame.agents), len(Level))) for frame in frames]
    # Each track's rows from its last rating on.
    waiting: dict[int, list[tuple[int, Floats]]] = defaultdict(list)
    for frame, target in zip(frames, targets, strict=True):
        votes = frame.votes
        rated = votes.sum(axis=1) > 0
        shares = np.eye(len(Level))[paper_label(votes)] if by_paper_rule else votes
        target[rated] = shares[rated] / shares[rated].sum(axis=1, keepdims=True)
        for track, row, is_rated in zip(frame.agents.track, target, rated, strict=True):
            if is_rated:
                _fill(waiting.pop(track, []), frame.stamp_ns, row)
            if is_rated or track in waiting:
                waiting[track].append((frame.stamp_ns, row))
    return targets


def _fill(rows: list[tuple[int, Floats]], end_ns: int, end: Floats) -> None:
    if rows and end_ns - rows[0][0] <= _MAX_SPAN_S * 1e9:
        start_ns, start = rows[0]
        for stamp_ns, row in rows[1:]:
            row[:] = start + (end - start) * (stamp_ns - start_ns) / (end_ns - start_ns)
