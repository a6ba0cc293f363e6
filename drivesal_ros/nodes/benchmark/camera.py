"""A camera whose stamps are the steady clock's reading at the moment of publishing."""

import time
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from drivesal_ros.inputs.roles import DEFAULT_TOPICS, Role
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.outputs.messages import image_message
from drivesal_ros.outputs.typestore import NS_PER_S, build, header, serialize

WARM_UP = "warm_up"  # the frame id of images that are not counted
_WARM_UP_FRAMES = 10
_LEAD_NS = 25_000_000  # for serialising, which is the driver's work and not the transport's


class Camera(SettingsNode):
    """Publishes its frames once something subscribes."""

    def __init__(self) -> None:
        super().__init__("camera", frames=1, rate_hz=10.0, width=8, height=8, compressed=False)
        coarse = (self.own["height"] // 8, self.own["width"] // 8, 3)
        texture = np.random.default_rng(0).integers(64, 192, coarse, np.uint8)
        pixels = np.asarray(cv2.resize(texture, (self.own["width"], self.own["height"])), np.uint8)
        self._message: Any = image_message(pixels, 0, "")
        kind, topic = Image, DEFAULT_TOPICS[Role.CAMERA][0]
        if self.own["compressed"]:
            jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].ravel()
            self._message = build("sensor_msgs/CompressedImage", None, "jpeg", jpeg)
            kind, topic = CompressedImage, DEFAULT_TOPICS[Role.CAMERA][1]
        self._outlet = self.create_publisher(kind, topic, 2)
        self._timer = self.every(1.0, self._film)

    def _film(self) -> None:
        if not self._outlet.get_subscription_count():
            return
        self._timer.cancel()
        period_ns = round(NS_PER_S / self.own["rate_hz"])
        first_ns = time.monotonic_ns() + NS_PER_S
        for index in range(_WARM_UP_FRAMES + self.own["frames"]):
            if self.done:
                return
            stamp_ns = first_ns + index * period_ns
            _sleep_until(stamp_ns - _LEAD_NS)
            self._message.header = header(stamp_ns, WARM_UP if index < _WARM_UP_FRAMES else "")
            cdr = serialize(self._message)
            _sleep_until(stamp_ns)
            self._outlet.publish(cdr)


def _sleep_until(steady_ns: int) -> None:
    time.sleep(max(steady_ns - time.monotonic_ns(), 0) / NS_PER_S)


create = Camera
