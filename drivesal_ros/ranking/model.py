"""Rank2Tell's joint model: streams, a relation graph, a classifier and a captioner."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from drivesal_ros.ranking import geometry
from drivesal_ros.ranking.captioner import Captioner
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.streams import Streams
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.vocabulary import Intention, Level
from drivesal_ros.weights import SHIPPED, load_weights, save_weights

_NETWORK = "ranking"
_SHIPPED_FILES = {"default": "ranking.safetensors", "generated": "ranking_generated.safetensors"}

Clips = dict[str, Tensor]


class JointModel(nn.Module):
    """Every input has a row for each agent, so the agents of many frames can share one batch.

    `clips.py` builds the inputs. The streams' are left out where there are no pixels.
    """

    def __init__(self, config: ModelConfig, pretrained: bool = False) -> None:
        super().__init__()
        self.config = config
        hidden, narrow = config.hidden, config.stream_width
        self.streams = Streams(config, pretrained)
        self.box = nn.Sequential(nn.Linear(geometry.BOX_FEATURES, hidden), nn.GELU())
        self.box_sequence = nn.GRU(hidden, hidden // 2, batch_first=True)
        self.ego_sequence = nn.GRU(geometry.EGO_FEATURES, narrow // 2, batch_first=True)
        self.join = nn.Linear(hidden + hidden // 2, hidden)
        self.actions = nn.Linear(geometry.ACTION_FEATURES, hidden) if config.actions else None
        self.edge_own = nn.Linear(hidden, narrow)
        self.edge_other = nn.Linear(hidden, narrow, bias=False)
        self.edge_offset = nn.Linear(geometry.EDGE_FEATURES, narrow, bias=False)
        self.related = nn.Sequential(nn.Linear(narrow, narrow), nn.Tanh())
        width = hidden + narrow + 2 * narrow + narrow // 2 + len(Intention)
        self.classifier = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, config.levels)
        )
        self.captioner = Captioner(width + narrow, hidden)

    def forward(self, clips: Clips) -> tuple[Tensor, Tensor]:
        """Level logits (N, levels), and each agent's context for `describe`."""
        boxes = self.box(clips["boxes"])
        own = self.join(torch.cat([boxes[:, -1], self.box_sequence(boxes)[1][0]], dim=1))
        if self.actions is not None:
            own = own + self.actions(clips["actions"])
        scene = own.new_zeros(len(own), 2 * self.config.stream_width)
        if "has" in clips:
            sensed, scene = self.streams(clips)
            own = own + sensed
        own = nn.functional.gelu(own)

        others = _rows(clips["neighbours"])
        edges = self.edge_own(own)[:, None] + self.edge_other(own)[others]
        edges = nn.functional.gelu(edges + self.edge_offset(clips["edges"]))
        relations = (edges * (clips["neighbours"] != 0)[..., None]).mean(dim=1)

        ego = self.ego_sequence(clips["ego"])[1][0]
        agents = torch.cat([own, self.related(relations), scene, ego, clips["intention"]], dim=1)
        return self.classifier(agents), torch.cat([agents, relations], dim=1)

    def probabilities(self, logits: Tensor) -> Floats:
        """(N, 4) on the host, indexed by Level. A two-level model's "important" is high."""
        four = np.zeros((len(logits), len(Level)))
        used = [Level.NONE, Level.HIGH] if self.config.levels == 2 else list(Level)
        four[:, used] = logits.float().softmax(dim=1).cpu().numpy()
        return four

    def describe(
        self,
        context: Tensor,
        neighbours: Tensor,
        rows: Tensor,
        allowed: Tensor,
        target: Tensor | None = None,
    ) -> Tensor:
        """Run the captioner on the agents in `rows`. Each attends to itself and its neighbours."""
        attended = torch.cat([rows[:, None], _rows(neighbours)[rows]], dim=1)
        return self.captioner(context[attended], allowed, target)

    def save(self, path: Path) -> None:
        """Write a weight file that `load_model` opens."""
        save_weights(path, _NETWORK, asdict(self.config), self.state_dict())


def load_model(weights: str) -> JointModel:
    """The model of the `ranking.weights` setting: a shipped file's name, or a path."""
    path = SHIPPED / _SHIPPED_FILES[weights] if weights in _SHIPPED_FILES else Path(weights)
    return load_weights(
        path.expanduser(), _NETWORK, lambda config: JointModel(ModelConfig(**config))
    )


def _rows(offsets: Tensor) -> Tensor:
    return offsets + torch.arange(len(offsets), device=offsets.device)[:, None]
