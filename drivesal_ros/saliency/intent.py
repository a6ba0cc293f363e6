"""Which pedestrians are about to cross the ego car's path."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.weights import SHIPPED, load_weights

FEATURES = 3
HORIZON_S = 4.0
REACH_M = 40.0
_HALF_LANE_M = 2.0
_MIN_STEP_M = 1.0
_TIMES_S = np.linspace(0, HORIZON_S, 17)


def crossing_margins_m(path: EgoPath, trails_m: Floats) -> Floats:
    """Two margins (..., 2) of trails (..., T, 2). A trail crosses if both are positive.

    They are its depth into the lane ahead, and its sideways movement beyond a good step.
    """
    along_m, left_m, _ = path.locate(trails_m)
    depth_m = np.minimum(_HALF_LANE_M - np.abs(left_m), np.minimum(along_m, REACH_M - along_m))
    return np.stack([depth_m.max(axis=-1), np.ptp(left_m, axis=-1) - _MIN_STEP_M], axis=-1)


def crossing_features(agents: Agents, path: EgoPath) -> Floats:
    """(N, FEATURES): the lesser margin and both margins, if each track keeps its velocity.

    Rows are NaN where the position or the velocity over the ground is unknown.
    """
    trails_m = agents.position_m[:, None, :2] + _TIMES_S[:, None] * agents.velocity_mps[:, None]
    margins_m = crossing_margins_m(path, np.nan_to_num(trails_m))
    features = np.column_stack([np.tanh(margins_m.min(axis=1)), margins_m.clip(-8, 4) / 2])
    return np.where(np.isfinite(trails_m[:, 0]).all(axis=1, keepdims=True), features, np.nan)


class CrossingModel(nn.Linear):
    """Features (N, FEATURES) to the log-odds (N, 1) of crossing.

    Few recorded drives have crossings, and hidden layers scored worse on those left out.
    """

    def __init__(self) -> None:
        super().__init__(FEATURES, 1)

    @torch.inference_mode()
    def probabilities(self, agents: Agents, path: EgoPath) -> Floats:
        """For each agent; NaN for all but pedestrians whose motion is known."""
        features = torch.from_numpy(crossing_features(agents, path)).float()
        probabilities = self(features)[:, 0].sigmoid().numpy()
        return np.where(agents.is_a(AgentClass.PEDESTRIAN), probabilities, np.nan)


def load_crossing_model(weights: str = "") -> CrossingModel:
    """The shipped model, or a user's. It is so small that it stays on the CPU."""
    path = Path(weights or SHIPPED / "intent.safetensors").expanduser()
    return load_weights(path, "intent", lambda _: CrossingModel())


def emphasise(saliency: Tensor, inside: Tensor, factor: float) -> Tensor:
    """The map times `factor` where `inside` is 1, and divided by it where it is 0."""
    return saliency * (1 / factor + inside * (factor - 1 / factor))
