"""From the network's probabilities to scores and steady levels, above a safety floor."""

import numpy as np

from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.result import Relations
from drivesal_ros.scene.vocabulary import Level
from drivesal_ros.settings.ranking import RankingSettings

# Both are indexed by Level. A level begins about where half of the votes would reach it.
WORTH = np.array([0.0, 0.1, 0.55, 1.0])
LOWEST_SCORE = np.array([0.0, 0.1, 0.36, 0.68])
_STICKINESS = np.array([0.0, 0.01, 0.02, 0.03])
_FLOOR = len(Level)  # the floor is held like a fifth level


def safety_floor(relations: Relations, settings: RankingSettings) -> Bools:
    """The agents that are high whatever the network says."""
    return (relations.time_to_collision_s <= settings.floor_time_s) | (
        relations.braking_mps2 > settings.floor_braking_mps2
    )


class Levels:
    """A level rises at once, and falls only after the score has stayed below it."""

    def __init__(self) -> None:
        self._track: Ints = np.empty(0, int)
        self._age_s: Floats = np.empty((0, _FLOOR + 1))  # since each level was last earned
        self._stamp_ns = 0

    def update(
        self, stamp_ns: int, track: Ints, probabilities: Floats, floor: Bools, hold_s: float
    ) -> tuple[Ints, Floats, Bools]:
        """Levels, scores that agree with them, and where the floor decided."""
        earlier_s = self._age_s + (stamp_ns - self._stamp_ns) / 1e9
        age_s = np.full((len(track), _FLOOR + 1), np.inf)
        _, now, before = np.intersect1d(track, self._track, return_indices=True)
        age_s[now] = earlier_s[before]

        score = (probabilities @ WORTH).clip(0, 1)
        needed = LOWEST_SCORE - _STICKINESS * (age_s[:, :_FLOOR] <= hold_s)
        age_s[np.column_stack([score[:, None] >= needed, floor])] = 0.0
        held = age_s <= hold_s

        kept = earlier_s[:, Level.NONE] <= hold_s  # through a short drop-out
        kept[before] = False
        self._track = np.append(track, self._track[kept])
        self._age_s, self._stamp_ns = np.vstack([age_s, earlier_s[kept]]), stamp_ns

        level = (held[:, :_FLOOR] * np.arange(_FLOOR)).max(axis=1)
        by_floor = held[:, _FLOOR] & (level < Level.HIGH)
        level[by_floor] = Level.HIGH
        # Where network and floor agree, the doubt is halved: a collision comes before a red light.
        score = np.where(held[:, _FLOOR] & ~by_floor, (1 + score) / 2, score)
        # The small share of the own score keeps raised agents in the network's order.
        return level, np.maximum(score, LOWEST_SCORE[level] + 0.01 * score), by_floor
