"""What comes out of the pipeline."""

from dataclasses import dataclass

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints, Pixels
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import EgoPath


@dataclass(frozen=True)
class Relations:
    """How each of N agents stands to the ego car: the paper's Where and How."""

    lane: Ints  # Lane
    action: Ints  # Action
    direction: Ints  # Direction
    response: Ints  # Response
    time_to_collision_s: Floats  # at present velocities; inf for none, NaN for unknown
    braking_mps2: Floats  # what it takes to avoid the agent in our path; NaN for unknown


@dataclass(frozen=True)
class Ranking:
    """N agents in rank order: row 0 has rank 1."""

    agents: Agents
    relations: Relations
    level: Ints  # Level
    score: Floats  # in [0, 1], comparable across frames
    probabilities: Floats  # (N, 4), indexed by Level
    by_floor: Bools  # the safety floor, not the network, made the level high
    captions: tuple[str | None, ...]  # None exactly where the level is none


@dataclass(frozen=True)
class Result:
    """The answer for one frame."""

    stamp_ns: int
    camera_frame_id: str
    image_size_px: tuple[int, int]  # width and height of the source image
    saliency: Pixels  # (h, w) with the image's aspect and its peak at 255
    ranking: Ranking
    ego: EgoState
    path: EgoPath
    has_calibration: bool
    has_lidar: bool
    has_tracks: bool  # the agents are the vehicle's own
    stage_ms: dict[str, float]
