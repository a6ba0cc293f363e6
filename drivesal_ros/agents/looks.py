"""Colours, lights and facing: read from each frame, and steadied over a track."""

import numpy as np
from torch import Tensor

from drivesal_ros.agents import boxes, paints, patches, signals
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass, Answer, Colour, Light

# Each look's words, how long a reading is remembered, and the weight of one that tells nothing.
_LOOKS = {
    "colour": (Colour, 8.0, 0.03),
    "lower_colour": (Colour, 8.0, 0.03),
    "light": (Light, 0.2, 0.3),
    "facing": (Answer, 2.0, 0.15),
}
FIELDS = [
    *[(name, int) for name in _LOOKS],
    *[(f"{name}_votes", float, len(words)) for name, (words, _, _) in _LOOKS.items()],
]
_TAKEN_SHARE, _KEPT_SHARE = 0.6, 0.4  # of the votes, for a word to be given, and to stay
_DOUBT = 0.2  # in votes


def read(
    image_rgb: Tensor, kind: Ints, box_px: Floats, bearing_rad: Floats, range_m: Floats
) -> dict[str, Ints]:
    """What one image shows of each agent, as columns of `Agents`."""
    seen = {name: np.zeros(len(kind), int) for name in _LOOKS}
    daylight = patches.is_daylight(image_rgb)
    if (lights := kind == AgentClass.TRAFFIC_LIGHT).any():
        seen["light"][lights], seen["facing"][lights] = signals.read_lights(
            image_rgb, box_px[lights], bearing_rad[lights], daylight
        )
    if (signs := kind == AgentClass.STOP_SIGN).any():
        seen["facing"][signs] = signals.read_stop_signs(
            image_rgb, box_px[signs], bearing_rad[signs]
        )
    painted = np.flatnonzero(~IS_SIGNAL[kind] & (kind != AgentClass.OTHER))
    if daylight and len(painted):
        walkers = np.flatnonzero(kind == AgentClass.PEDESTRIAN)
        upper = np.where(IS_VEHICLE[kind[painted], None], paints.BODYWORK, paints.TOP)
        part = np.vstack([upper, np.tile(paints.TROUSERS, (len(walkers), 1))])
        owner = np.append(painted, walkers)
        covered = boxes.shares_inside(boxes.inner(box_px[owner], part), box_px)
        hidden = (covered * (range_m < range_m[owner, None])).sum(axis=1)
        colours = paints.read_colours(image_rgb, box_px[owner], part, hidden)
        seen["colour"][painted], seen["lower_colour"][walkers] = np.split(colours, [len(painted)])
    return seen


def remember(tracks: Rows, index: Ints, seen: dict[str, Ints], interval_s: float) -> None:
    """Let all votes fade, and add those that were `seen` of the tracks at `index`.

    A look is unknown while its readings are stale or at odds.
    """
    each = np.arange(len(tracks))
    for name, (_, memory_s, blank) in _LOOKS.items():
        votes = tracks[f"{name}_votes"]
        votes *= np.exp(-interval_s / memory_s)
        votes[index, seen[name]] += np.where(seen[name], 1, blank)
        shares = votes / (votes.sum(axis=1, keepdims=True) + _DOUBT)
        kept = tracks[name] * (shares[each, tracks[name]] > _KEPT_SHARE)
        tracks[name] = np.where(shares.max(axis=1) > _TAKEN_SHARE, shares.argmax(axis=1), kept)


def columns(tracks: Rows) -> dict[str, Ints]:
    """The tracks' looks, as columns of `Agents`."""
    looks = {name: tracks[name] for name in _LOOKS}
    on_foot = tracks["kind"] == AgentClass.PEDESTRIAN
    return looks | {"lower_colour": on_foot * looks["lower_colour"]}
