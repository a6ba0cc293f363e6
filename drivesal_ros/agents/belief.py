"""How sure we are that a track is an agent, as log-odds.

A detector also answers to bins, bushes and shop windows, but less surely and on fewer frames.
"""

import numpy as np
from scipy.special import logit

from drivesal_ros.agents import boxes
from drivesal_ros.agents.sightings import Rows
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass

FIELDS = [("belief", float), ("believed", bool)]
_LOWEST, _DOUBTED, _HIGHEST = -4.0, -1.5, 8.0
_MISSED, _MISSED_HIDDEN, _MISSHAPEN = -1.2, -0.4, -2.0
_INDEPENDENT_S = 0.1  # frames that are closer repeat each other's mistakes
# Indexed by AgentClass.
_LOWEST_M = np.array([0, 1.15, 1.15, 1.15, 1.25, 1.25, 0.8, 0, 0])
_TALLEST_M = np.array([99, 5, 6, 6, 2.6, 2.6, 2.6, 99, 99])


def weigh(
    tracks: Rows,
    index: Ints,
    rows: Rows,
    range_m: Floats,
    interval_s: float,
    detected: bool,
    neutral: float,
) -> None:
    """Take in the `rows` of the tracks at `index`. If the detector ran, it missed the others.

    A confidence of `neutral` counts neither for a track nor against it.
    """
    in_front = (range_m < range_m[:, None]) & tracks["believed"]
    hidden = (boxes.shares_inside(tracks["box_px"], tracks["box_px"]) * in_front).sum(axis=1) > 0.5
    evidence = np.where(hidden, _MISSED_HIDDEN, _MISSED) * (tracks["undetected_s"] > 0) * detected
    height_m, kind = rows["height_m"], rows["kind"]
    misshapen = (height_m < _LOWEST_M[kind]) | (height_m > _TALLEST_M[kind])
    misshapen &= (rows["count"] > 0) & ~rows["top_cut"] & ~rows["borrowed"]
    surety = (logit(rows["confidence"]) - logit(neutral)).clip(-1, 3) + _MISSHAPEN * misshapen
    evidence[index] = np.where(kind == AgentClass.OTHER, 1.0, surety)
    share = np.where(tracks["age_s"] > 0, min(interval_s / _INDEPENDENT_S, 1.5), 1)
    tracks["belief"] = (tracks["belief"] + share * evidence).clip(_LOWEST, _HIGHEST)
    tracks["believed"] = tracks["belief"] >= np.where(tracks["believed"], _DOUBTED, 0)
