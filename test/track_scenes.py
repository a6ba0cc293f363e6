"""Track tables of agents at constant velocity, and their ranking."""

from dataclasses import dataclass

import numpy as np
import torch

from drivesal_ros.outputs.records import frame_record
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.ranking.tables import rank_table
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings import Settings


@dataclass
class Mover:
    """Where an agent is in the last frame, and its velocity over the ground."""

    kind: str
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0


def table(movers, speed_mps=8.0, frames=12, rate_hz=10, intention=None, **columns):
    """The ego car drives straight. Track ids count from 1."""
    place_m = np.array([[m.x, m.y, 0.8] for m in movers]).reshape(-1, 3)
    drift_mps = np.array([[m.vx - speed_mps, m.vy, 0] for m in movers]).reshape(-1, 3)
    count = len(movers)
    return [
        LabelledFrame(
            stamp_ns=10**18 + round(step * 1e9 / rate_hz),
            agents=Agents.of(
                count,
                track=np.arange(count) + 1,
                kind=[AgentClass[m.kind.upper()] for m in movers],
                position_m=place_m + drift_mps * (step + 1 - frames) / rate_hz,
                yaw_rad=[np.arctan2(m.vy, m.vx) for m in movers],
                **columns,
            ),
            ego=EgoState(speed_mps, 0.0),
            intention=intention,
            occlusion=np.zeros(count),
            votes=np.zeros((count, 4), int),
            captions=(None,) * count,
        )
        for step in range(frames)
    ]


def records(frames, model=None, settings=None):
    """The lines that `drivesal rank` would write."""
    settings = settings or Settings()
    rankings = rank_table(frames, Ranker(settings, torch.device("cpu"), model), settings)
    return [frame_record(f.stamp_ns, r) for f, r in zip(frames, rankings, strict=True)]


def last_agents(frames, model=None, settings=None):
    """The last frame's agents, in order of track id."""
    return sorted(records(frames, model, settings)[-1]["agents"], key=lambda a: a["track"])
