"""What the pixel and point streams are given of one frame."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.relations import Situation
from drivesal_ros.saliency.backbone import resize
from drivesal_ros.scene.view import View
from drivesal_ros.scene.vocabulary import RIDERS, SIGNALS, VEHICLES, AgentClass

SEMANTIC_GROUPS = (VEHICLES, (*RIDERS, AgentClass.PEDESTRIAN), SIGNALS, (AgentClass.OTHER,))
MAP_CHANNELS = 2 + len(SEMANTIC_GROUPS)  # nearness, ground, then the groups
POINT_FEATURES = 6

# The same groups, as COCO, Cityscapes and ADE20K spell them.
SEGMENT_LABELS = (
    {"car", "van", "truck", "bus"},
    {"person", "rider", "bicycle", "motorcycle", "motorbike", "minibike"},
    {"traffic light", "stop sign", "traffic sign"},
    {"train", "fire hydrant", "bench", "animal"},
)

_NEAR_M = 5.0
_GROUND_M = 0.2
_BOX_MARGIN_M = 0.4
_MAX_POINTS = 8192

Sensed = dict[str, Tensor]


def sense(
    situation: Situation,
    view: View,
    features: Tensor | None,
    config: ModelConfig,
    semantics: Tensor | None = None,
) -> Sensed:
    """Boxes as fractions of the image, then `rgb`, `map` and `points`, each where it can be had.

    `features` are the shared backbone's. `semantics` (groups, h, w) replaces the agents' boxes as
    the semantic map.
    """
    height_px, width_px = view.image_rgb.shape[1:]
    fractions = np.nan_to_num(situation.agents.box_px / [width_px, height_px, width_px, height_px])
    boxes = view.points_m.new_tensor(fractions.clip(0, 1))

    def size(rows: int) -> tuple[int, int]:
        return rows, max(round(rows * width_px / height_px), 1)

    map_size = size(config.map_height_px)
    if semantics is None:
        semantics = _box_semantics(situation, boxes, map_size)
    semantics = interpolate(semantics[None], map_size, mode="area")[0]
    sensed = {"boxes": boxes, "map": torch.cat([_depth(view, map_size), semantics])}
    if config.rgb_network:
        sensed["rgb"] = resize(view.image_rgb, size(config.image_height_px))
    elif features is not None:
        sensed["rgb"] = features
    if len(view.points_m):
        sensed["points"] = _box_points(situation, view, config.points_per_box)
    return sensed


def _depth(view: View, size: tuple[int, int]) -> Tensor:
    rows, columns = size
    u, v = (view.pixels_px * (rows / view.image_rgb.shape[1])).long().unbind(1)
    cells = v.clamp(max=rows - 1) * columns + u.clamp(max=columns - 1)
    range_m = view.points_m.square().sum(dim=1).sqrt()  # `norm` is many times slower on columns
    nearness = _NEAR_M / range_m.clamp(min=_NEAR_M)
    values = torch.stack([nearness, (view.height_m < _GROUND_M).float()])
    blank = values.new_zeros(2, rows * columns)
    return blank.scatter_reduce(1, cells.expand(2, -1), values, "amax").view(2, rows, columns)


def _box_semantics(situation: Situation, boxes: Tensor, size: tuple[int, int]) -> Tensor:
    def covered(low: Tensor, high: Tensor, count: int) -> Tensor:
        cell = torch.arange(count, device=boxes.device)
        return (high[:, None] * count - cell).clamp(0, 1) - (low[:, None] * count - cell).clamp(
            0, 1
        )

    left, top, right, bottom = boxes.unbind(1)
    member = boxes.new_tensor(
        np.array([situation.agents.is_a(*group) for group in SEMANTIC_GROUPS])
    )
    rows = member[:, None] * covered(top, bottom, size[0]).T
    return (rows @ covered(left, right, size[1])).clamp(max=1)


def _box_points(situation: Situation, view: View, count: int) -> Tensor:
    """(N, count, POINT_FEATURES) in each box's own axes; the last feature marks a real point."""
    agents = situation.agents
    stride = -(-len(view.points_m) // _MAX_POINTS)
    points_m, height_m = view.points_m[::stride], view.height_m[::stride]
    half_m = agents.sizes_or_typical_m() / 2 + _BOX_MARGIN_M
    heading_rad = situation.bodies.heading_rad
    # The mapping from `base_link` to each box, in which the box spans -1 to 1.
    to_box = np.zeros((len(agents), 3, 3))
    to_box[:, 0, 0] = to_box[:, 1, 1] = np.cos(heading_rad)
    to_box[:, 0, 1], to_box[:, 1, 0], to_box[:, 2, 2] = np.sin(heading_rad), -np.sin(heading_rad), 1
    to_box /= half_m[..., None]
    shift = np.nan_to_num(to_box @ agents.position_m[..., None], nan=1e6)
    local = points_m.new_tensor(to_box) @ points_m.T - points_m.new_tensor(shift)
    inside = (local.abs().amax(dim=1) < 1) & (height_m > _GROUND_M)
    # Every so many of a box's points, in scan order, which spreads them over its surface.
    running = inside.cumsum(dim=1)
    total = running[:, -1:]
    wanted = torch.arange(count, device=points_m.device) * total // count + 1
    chosen = torch.searchsorted(running, wanted).clamp(max=len(points_m) - 1)
    density = (total.log1p() / 5).expand(-1, count)
    extras = torch.stack([height_m[chosen] / 2, density, torch.ones_like(density)], dim=1)
    features = torch.cat([local.gather(2, chosen[:, None].expand(-1, 3, -1)), extras], dim=1)
    return (features * (total > 0)[..., None]).transpose(1, 2)
