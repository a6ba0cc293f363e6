"""SAGE-Net on a stream of frames: the network, then tracked agents, depth and crossing intent."""

import math

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.saliency.bearings import travel_rad
from drivesal_ros.saliency.depth import DepthModel, ground_nearness, lidar_nearness
from drivesal_ros.saliency.intent import emphasise, load_crossing_model
from drivesal_ros.saliency.maps import paint_boxes, paint_rounded, peak_at_one, rescale
from drivesal_ros.saliency.network import SaliencyNetwork
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.view import View
from drivesal_ros.settings import Settings
from drivesal_ros.settings.saliency import SaliencySettings

_WORKING_CELLS = 48_000
_DEPTH_CELLS = 12_000
_SUDDEN_RISE = 0.3  # of the peak: a rise this large is news, and is not smoothed at all


class SaliencyStage:
    """Holds the networks, and the last map of one drive."""

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self._network = SaliencyNetwork(settings, device)
        self._crossing = load_crossing_model(settings.saliency.intent.weights)
        depth_model = settings.saliency.depth.model
        self._depth_model = DepthModel(depth_model, device) if depth_model else None
        self.reset()

    def reset(self) -> None:
        """Forget earlier frames."""
        self._network.reset()
        self._last: tuple[int, Tensor] | None = None
        self._answer: tuple[Tensor, Tensor | None] | None = None
        self._answer_uses, self._answer_shape = 0, torch.Size()

    @torch.inference_mode()
    def update(
        self, frame: Frame, view: View, agents: Agents, path: EgoPath, settings: Settings
    ) -> tuple[Pixels, Tensor | None]:
        """The map with its peak at 255, and the backbone's features if the network has them."""
        options = settings.saliency
        height_px, width_px = view.image_rgb.shape[1:]
        fresh = self._answer_uses < options.network_every
        if self._answer is None or not fresh or self._answer_shape != view.image_rgb.shape:
            ahead_rad = travel_rad(path, frame.ego.speed_mps)
            self._answer = self._network(view.image_rgb, view.camera, ahead_rad)
            self._answer_uses, self._answer_shape = 0, view.image_rgb.shape
        self._answer_uses += 1
        saliency, features = self._answer
        saliency = self._steady(saliency, frame.stamp_ns, options.steadiness_s)

        if options.layer == "sage":
            saliency = rescale(saliency, _size_of(view, _WORKING_CELLS))
            agents = agents[np.isfinite(agents.box_px.sum(axis=1))]
            boxes = agents.box_px / np.tile([width_px, height_px], 2)
            if options.agent_level and len(agents):
                saliency = saliency.maximum(options.agent_level * paint_rounded(boxes, saliency))
            if options.depth.enabled:
                nearness = self._nearness(view, agents, boxes, options.depth.near_m)
                saliency = saliency * (1 + rescale(nearness, saliency.shape))
            crossing = boxes[self._crossing_rows(frame, agents, path, options)]
            if len(crossing):
                inside = paint_boxes(crossing, saliency)
                saliency = emphasise(saliency, inside, options.intent.factor)

        scale = min(options.max_width_px / width_px, 1.0)
        saliency = rescale(saliency, (max(round(height_px * scale), 1), round(width_px * scale)))
        return (255 * peak_at_one(saliency)).round().to(torch.uint8).cpu().numpy(), features

    def _steady(self, saliency: Tensor, stamp_ns: int, steadiness_s: float) -> Tensor:
        if self._last is not None and steadiness_s and self._last[1].shape == saliency.shape:
            last_ns, last = self._last
            kept = math.exp(-abs(stamp_ns - last_ns) / 1e9 / steadiness_s)
            news = ((saliency - last) / _SUDDEN_RISE).clamp(0, 1).square()
            saliency = saliency.lerp(last, kept * (1 - news))
        self._last = stamp_ns, saliency
        return saliency

    def _nearness(self, view: View, agents: Agents, boxes: Floats, near_m: float) -> Tensor:
        nearness = view.points_m.new_zeros(_size_of(view, _DEPTH_CELLS))
        if self._depth_model is not None and not len(view.points_m):
            return self._depth_model.nearness(view.image_rgb, nearness, near_m)
        if view.camera is not None:
            nearness = ground_nearness(view.camera, boxes, agents.position_m, nearness, near_m)
            if len(view.points_m):
                nearness = lidar_nearness(view, view.camera, nearness, near_m)
        return nearness

    def _crossing_rows(
        self, frame: Frame, agents: Agents, path: EgoPath, options: SaliencySettings
    ) -> np.ndarray:
        intent = options.intent
        slow = frame.ego.known and 3.6 * abs(frame.ego.speed_mps) <= intent.max_speed_kmh
        if not (intent.enabled and slow):
            return np.zeros(len(agents), bool)
        return self._crossing.probabilities(agents, path) >= intent.min_probability


def _size_of(view: View, cells: int) -> tuple[int, int]:
    height_px, width_px = view.image_rgb.shape[1:]
    scale = math.sqrt(cells / (height_px * width_px))
    return math.ceil(height_px * scale), math.ceil(width_px * scale)
