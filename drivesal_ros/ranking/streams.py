"""The pixel and point streams of the joint model."""

import torch
from torch import Tensor, nn

from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.sensed import MAP_CHANNELS, POINT_FEATURES, Sensed
from drivesal_ros.saliency.backbone import CHANNELS, normalise

STREAMS = ("rgb", "depth", "points")
_BINS = 2
_SAMPLES = 2  # for each bin and axis


def roi_align(features: Tensor, boxes: Tensor) -> Tensor:
    """ROIAlign of a map (C, h, w) in boxes (N, 4) given as fractions of it: (N, C, bins, bins).

    It equals torchvision's, which takes seconds to import.
    """
    count = _BINS * _SAMPLES
    steps = (torch.arange(count, device=boxes.device) + 0.5) / count
    x = boxes[:, 0:1] + steps * (boxes[:, 2:3] - boxes[:, 0:1])
    y = boxes[:, 1:2] + steps * (boxes[:, 3:4] - boxes[:, 1:2])
    grid = torch.stack(torch.broadcast_tensors(x[:, None], y[..., None]), dim=-1) * 2 - 1
    samples = nn.functional.grid_sample(
        features[None].float(), grid.flatten(0, 1)[None], padding_mode="border", align_corners=False
    )
    samples = samples[0].unflatten(1, (len(boxes), count)).transpose(0, 1)
    return nn.functional.avg_pool2d(samples, _SAMPLES)


class MapStream(nn.Module):
    """A picture to features of each agent and of the scene, and a sequence encoder over them."""

    def __init__(self, network: nn.Module, channels: int, config: ModelConfig) -> None:
        super().__init__()
        width = config.stream_width
        self.network = network
        self.reduce = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(channels, width, 1), nn.GELU())
        self.pool = nn.Linear(width * _BINS**2, width)
        self.sequence = nn.GRU(width, width, batch_first=True)
        self.to_agent = silent_linear(width, config.hidden)
        self.to_scene = silent_linear(width, width)

    def encode(self, picture: Tensor, boxes: Tensor) -> Tensor:
        """(N, 2, width): each agent's features beside the scene's."""
        features = self.reduce(self.network(picture[None]))[0]
        scene = nn.functional.adaptive_avg_pool2d(features, _BINS)[None].float()
        pooled = self.pool(torch.cat([roi_align(features, boxes), scene]).flatten(1))
        in_view = boxes[:, 2:3] > boxes[:, 0:1]
        return torch.stack([pooled[:-1] * in_view, pooled[-1:].expand(len(boxes), -1)], dim=1)

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """From encoded clips (N, T, 2, width), what is added to each agent and to its scene."""
        final = self.sequence(clips.transpose(1, 2).flatten(0, 1))[1][0]
        return self.to_agent(final[0::2]), self.to_scene(final[1::2])


class Streams(nn.Module):
    """RGB, depth with semantics, and the points of each box."""

    def __init__(self, config: ModelConfig, pretrained: bool = False) -> None:
        super().__init__()
        width = self._width = config.stream_width
        if config.rgb_network:
            self.rgb = MapStream(*_timm(config.rgb_network, 3, _FrozenNorm, pretrained), config)
        else:
            self.rgb = MapStream(nn.Identity(), CHANNELS, config)
        if config.depth_network:
            self.depth = MapStream(
                *_timm(config.depth_network, MAP_CHANNELS, "groupnorm", False), config
            )
        else:
            small = nn.Sequential(
                nn.Conv2d(MAP_CHANNELS, width, 4, stride=2, padding=1),
                nn.GELU(),
                nn.Conv2d(width, width, 3, padding=1),
                nn.GELU(),
            )
            self.depth = MapStream(small, width, config)
        self.point = nn.Sequential(
            nn.Linear(POINT_FEATURES, width), nn.GELU(), nn.Linear(width, width)
        )
        self.points_to_agent = silent_linear(width, config.hidden)

    def encode(self, sensed: Sensed) -> dict[str, Tensor]:
        """One frame's features by stream, and `has` (N, streams): which of them it had."""
        boxes, rgb, points = sensed["boxes"], sensed.get("rgb"), sensed.get("points")
        encoded = {
            "rgb": boxes.new_zeros(len(boxes), 2, self._width),
            "depth": self.depth.encode(sensed["map"].float(), boxes),
            "points": boxes.new_zeros(len(boxes), self._width),
            "has": boxes.new_tensor([rgb is not None, 1, points is not None]).expand(
                len(boxes), -1
            ),
        }
        if rgb is not None:
            picture = normalise(rgb) if rgb.dtype == torch.uint8 else rgb.float()
            encoded["rgb"] = self.rgb.encode(picture, boxes)
        if points is not None:
            encoded["points"] = self.point(points.float()).amax(dim=1)
        return encoded

    def forward(self, clips: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """What the streams add to each agent and to its scene. An absent stream adds zero."""
        has_rgb, has_depth, has_points = clips["has"].split(1, dim=1)
        rgb_agent, rgb_scene = self.rgb(clips["rgb"])
        depth_agent, depth_scene = self.depth(clips["depth"])
        agent = has_rgb * rgb_agent + has_depth * depth_agent
        agent = agent + has_points * self.points_to_agent(clips["points"])
        return agent, torch.cat([has_rgb * rgb_scene, has_depth * depth_scene], dim=1)


def silent_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts at zero, so that a stream adds nothing until it has been trained."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class _FrozenNorm(nn.BatchNorm2d):
    def train(self, mode: bool = True) -> "_FrozenNorm":
        return super().train(False)


class _LastStage(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> Tensor:
        return self.network(picture)[-1]


def _timm(
    name: str, channels: int, norm: str | type[nn.Module], pretrained: bool
) -> tuple[nn.Module, int]:
    """Frames pass one at a time, so `norm` must not need a batch."""
    import timm

    network = timm.create_model(
        name, pretrained=pretrained, features_only=True, in_chans=channels, norm_layer=norm
    )
    return _LastStage(network), network.feature_info.channels()[-1]
