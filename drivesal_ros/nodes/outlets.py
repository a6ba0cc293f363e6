"""Where the perception node's results leave it."""

from contextlib import suppress
from threading import Lock

import cv2
import numpy as np
from sensor_msgs.msg import Image

from drivesal_ros.errors import DrivesalError
from drivesal_ros.msg import RankedAgentArray
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.nodes.subscriptions import message_class
from drivesal_ros.outputs.detections import detections_message
from drivesal_ros.outputs.messages import agents_message, image_message, saliency_message
from drivesal_ros.outputs.typestore import serialize, typestore
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.scene.result import Result


class Outlets:
    """The worker publishes through these, until another thread closes them."""

    def __init__(self, node: SettingsNode) -> None:
        self._node, self._lock, self._closed = node, Lock(), False
        typestore()  # slow to build, which would cost the first frames
        self._agents = node.create_publisher(RankedAgentArray, topics.AGENTS, 10)
        self._saliency = node.create_publisher(Image, topics.SALIENCY, 10)
        self._preview = node.create_publisher(Image, topics.PREVIEW, 2)
        self._detections = None
        with suppress(DrivesalError):
            kind = message_class("vision_msgs/msg/Detection3DArray")
            self._detections = node.create_publisher(kind, topics.DETECTIONS, 10)

    @property
    def watched(self) -> bool:
        """Whether both the agents and the saliency have a subscriber."""
        return all(p.get_subscription_count() for p in (self._agents, self._saliency))

    def publish(self, image_rgb: Pixels, result: Result) -> None:
        """Agents and saliency always; the rest only while something subscribes."""
        settings = self._node.settings
        base_frame = settings.inputs.base_frame
        with self._lock:
            if self._closed:
                return
            self._agents.publish(serialize(agents_message(result, base_frame)))
            self._saliency.publish(serialize(saliency_message(result)))
            if self._detections and self._detections.get_subscription_count():
                self._detections.publish(serialize(detections_message(result, base_frame)))
            if self._preview.get_subscription_count():
                small = _at_most(image_rgb, settings.outputs.overlay_width_px)
                message = image_message(small, result.stamp_ns, result.camera_frame_id)
                self._preview.publish(serialize(message))

    def close(self) -> None:
        with self._lock:
            self._closed = True


def _at_most(image_rgb: Pixels, width_px: int) -> Pixels:
    height_px = max(round(image_rgb.shape[0] * width_px / image_rgb.shape[1]), 1)
    if image_rgb.shape[1] <= width_px:
        return image_rgb
    return np.asarray(cv2.resize(image_rgb, (width_px, height_px)), np.uint8)
