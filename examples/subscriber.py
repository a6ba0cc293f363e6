"""Pairs the ranked agents and the saliency map with the camera image that they belong to.

    python3 examples/subscriber.py --ros-args -r camera/image_raw:=/your/camera

For each frame it logs the top agent, the size of its crop, and how salient that crop is.
"""

import contextlib

import cv2
import numpy as np
import rclpy
from cv_bridge import CvBridge
from drivesal_ros.msg import RankedAgent, RankedAgentArray
from message_filters import Subscriber, TimeSynchronizer
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

QUEUE = 20  # images kept while the answer to them is on its way


class TopAgent(Node):
    def __init__(self) -> None:
        super().__init__("top_agent")
        self.bridge = CvBridge()
        inputs = [
            Subscriber(self, Image, "camera/image_raw", qos_profile=qos_profile_sensor_data),
            Subscriber(self, Image, "drivesal/saliency"),
            Subscriber(self, RankedAgentArray, "drivesal/agents"),
        ]
        # Our outputs carry the image's own stamp, so the exact policy pairs them.
        self.synchroniser = TimeSynchronizer(inputs, QUEUE)
        self.synchroniser.registerCallback(self.on_frame)

    def on_frame(self, image: Image, saliency: Image, ranked: RankedAgentArray) -> None:
        shown = [a for a in ranked.agents if np.isfinite(a.box).all()]
        if not shown or shown[0].level == RankedAgent.LEVEL_NONE:
            return
        picture = self.bridge.imgmsg_to_cv2(image, "bgr8")
        heat = cv2.resize(self.bridge.imgmsg_to_cv2(saliency), (image.width, image.height))
        left, top, right, bottom = shown[0].box.astype(int)
        inside = np.s_[top : bottom + 1, left : right + 1]
        height, width, _ = picture[inside].shape
        self.get_logger().info(
            f"{shown[0].caption} ({width}x{height} px, saliency {heat[inside].mean() / 255:.2f})"
        )


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(TopAgent())
    rclpy.try_shutdown()
