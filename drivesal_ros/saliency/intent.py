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

FEATURES = 7
_SOON_S = 3.0


def crossing_features(agents: Agents, path: EgoPath) -> Floats:
    """(N, FEATURES) from each track's filtered state, alike on both sides of the path.

    Rows are NaN where the position or the velocity over the ground is unknown.
    """
    ground_m = agents.position_m[:, :2]
    along_m, left_m, heading_rad = path.locate(np.nan_to_num(ground_m))
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    x_mps, y_mps = agents.velocity_mps.T
    onward_mps = cos * x_mps + sin * y_mps
    inward_mps = (sin * x_mps - cos * y_mps) * np.where(left_m < 0, -1, 1)
    features = np.column_stack(
        [
            along_m.clip(-10, 60) / 20,
            np.abs(left_m).clip(0, 20) / 4,
            inward_mps.clip(-4, 4),
            np.abs(inward_mps).clip(0, 4),
            onward_mps.clip(-4, 4),
            np.abs(onward_mps).clip(0, 4),
            (np.abs(left_m) - _SOON_S * inward_mps).clip(-8, 20) / 4,
        ]
    )
    return np.where(np.isfinite(ground_m).all(axis=1, keepdims=True), features, np.nan)


class CrossingModel(nn.Sequential):
    """Features (N, FEATURES) to the log-odds (N, 1) of crossing."""

    def __init__(self, width: int = 32) -> None:
        super().__init__(
            nn.Linear(FEATURES, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 1),
        )
        self.config = {"width": width}

    @torch.inference_mode()
    def probabilities(self, agents: Agents, path: EgoPath) -> Floats:
        """For each agent; NaN for all but pedestrians whose motion is known."""
        features = torch.from_numpy(crossing_features(agents, path)).float()
        probabilities = self(features)[:, 0].sigmoid().numpy()
        return np.where(agents.is_a(AgentClass.PEDESTRIAN), probabilities, np.nan)


def load_crossing_model(weights: str = "") -> CrossingModel:
    """The shipped model, or a user's. It is so small that it stays on the CPU."""
    path = Path(weights or SHIPPED / "intent.safetensors").expanduser()
    return load_weights(path, "intent", lambda config: CrossingModel(**config))


def emphasise(saliency: Tensor, inside: Tensor, factor: float) -> Tensor:
    """The map times `factor` where `inside` is 1, and divided by it where it is 0."""
    return saliency * (1 / factor + inside * (factor - 1 / factor))
