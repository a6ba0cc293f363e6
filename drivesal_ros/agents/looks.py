"""Colours, lights and facing: read from each frame, and steadied over a track."""

import numpy as np
from torch import Tensor

from drivesal_ros.agents import boxes, paints, patches, signals
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass, Answer, Colour, Light

# Each look's words, how long a reading is remembered, and the share of readings that decides.
_LOOKS = {
    "colour": (Colour, 2.0, 0.55),
    "lower_colour": (Colour, 2.0, 0.55),
    "light": (Light, 0.2, 0.5),
    "facing": (Answer, 2.0, 0.6),
}
FIELDS = [(name, float, len(words)) for name, (words, _, _) in _LOOKS.items()]
_LEAST_VOTES = 0.15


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
    """Let all votes fade, and add those that were `seen` of the tracks at `index`."""
    for name, (_, memory_s, _) in _LOOKS.items():
        tracks[name] *= np.exp(-interval_s / memory_s)
        tracks[name][index, seen[name]] += 1


def decide(tracks: Rows) -> dict[str, Ints]:
    """Each track's looks. One is unknown while its readings are few, stale or at odds."""
    looks = {}
    for name, (_, _, share) in _LOOKS.items():
        votes = tracks[name] * np.append(0.15, np.ones(tracks[name].shape[1] - 1))
        sure = votes.max(axis=1) > np.maximum(share * votes.sum(axis=1), _LEAST_VOTES)
        looks[name] = votes.argmax(axis=1) * sure
    return looks
