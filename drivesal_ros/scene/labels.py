"""One frame of a track table."""

from dataclasses import dataclass

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Intention


@dataclass(frozen=True)
class LabelledFrame:
    """N agents with what is known of them. Velocities are not stored: they follow from the rows."""

    stamp_ns: int
    agents: Agents
    ego: EgoState
    intention: Intention | None
    occlusion: Floats  # 0 visible, 1 partly hidden, 2 largely hidden, 3 or NaN unknown
    votes: Ints  # (N, 4) raters for each Level; all zero where unrated
    captions: tuple[str | None, ...]
