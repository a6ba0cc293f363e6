"""The visualizer node: markers and the overlay, each made only while something subscribes."""

import time
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from drivesal_ros.msg import RankedAgentArray
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.outputs.markers import Markers
from drivesal_ros.outputs.messages import image_message, read_result
from drivesal_ros.outputs.overlay import draw_overlay
from drivesal_ros.outputs.typestore import serialize, stamp_ns_of

_CHECK_S = 0.2
_MAX_UNFINISHED = 4
_PARTS = (topics.AGENTS, topics.SALIENCY, topics.PREVIEW)


class Visualizer(SettingsNode):
    """It draws on the perception node's reduced copy, so the full frame never comes here."""

    def __init__(self) -> None:
        super().__init__("visualizer")
        self._markers = Markers(self.settings)
        self._marker_outlet = self.create_publisher(MarkerArray, topics.MARKERS, 10)
        self._overlay_outlet = self.create_publisher(Image, topics.OVERLAY, 2)
        self._pictures: list[Any] = []  # subscriptions
        self._unfinished: dict[int, dict[str, Any]] = {}  # an overlay's parts, by stamp
        self._marked_s: float | None = None
        self.create_subscription(RankedAgentArray, topics.AGENTS, self._on_agents, 2)
        self.every(_CHECK_S, self._check)

    def _on_agents(self, message: Any) -> None:
        if self._marker_outlet.get_subscription_count():
            self._markers.settings = self.settings
            self._marker_outlet.publish(serialize(self._markers.update(read_result(message))))
            self._marked_s = time.monotonic()
        if self._pictures:
            self._on_part(topics.AGENTS, message)

    def _on_part(self, topic: str, message: Any) -> None:
        stamp_ns = stamp_ns_of(message)
        parts = self._unfinished.setdefault(stamp_ns, {})
        parts[topic] = message
        if len(parts) == len(_PARTS):
            del self._unfinished[stamp_ns]
            self._draw(*(parts[name] for name in _PARTS))
        elif len(self._unfinished) > _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]

    def _draw(self, agents: Any, saliency: Any, preview: Any) -> None:
        result = read_result(agents, saliency)
        image_rgb = np.frombuffer(preview.data, np.uint8).reshape(preview.height, preview.width, 3)
        overlay = draw_overlay(image_rgb, result, self.settings.outputs)
        message = image_message(overlay, result.stamp_ns, result.camera_frame_id)
        self._overlay_outlet.publish(serialize(message))

    def _check(self) -> None:
        # RViz's own lifetimes stand still when simulated time does.
        lifetime_s = self.settings.node.marker_lifetime_s
        if self._marked_s is not None and time.monotonic() - self._marked_s > lifetime_s:
            self._marker_outlet.publish(serialize(self._markers.clear()))
            self._marked_s = None
        if not self._overlay_outlet.get_subscription_count():
            while self._pictures:
                self.destroy_subscription(self._pictures.pop())
            self._unfinished.clear()
        elif not self._pictures:
            self._pictures = [
                self.create_subscription(Image, topic, partial(self._on_part, topic), 2)
                for topic in _PARTS[1:]
            ]


create = Visualizer
