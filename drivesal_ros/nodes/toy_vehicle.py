"""A generated vehicle with a tiny camera and its own tracks, for running the nodes cheaply."""

from dataclasses import replace
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from drivesal_ros.nodes.subscriptions import message_class
from drivesal_ros.outputs.messages import tracks_message
from drivesal_ros.outputs.typestore import serialize
from drivesal_ros.settings.files import changed, settings_from
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.recording import frame_messages, rig_settings
from drivesal_ros.synthetic.sensors import Rig, Sensors

PERIOD_NS = 100_000_000
CAMERA, LIDAR, TWIST, TRACKS = (
    "/camera/image_raw/compressed",
    "/lidar/points",
    "/vehicle/twist",
    "/tracks",
)

_MOMENTS = 4
_EVERY_NTH_POINT = 23


class ToyVehicle:
    """Approaches a pedestrian, over and over. `settings` suit a node that listens to it."""

    def __init__(self) -> None:
        self._rig = Rig(camera_width_px=64, cameras=1)
        small_detector = {"agents.detector_megapixels": 0.02}
        self.settings = settings_from(changed(rig_settings(self._rig)) | small_detector)
        sensors = Sensors(scenes.pedestrian_ahead(), self._rig)
        self._moments = [sensors.capture(i * PERIOD_NS / 1e9) for i in range(_MOMENTS)]

    def messages(self, stamp_ns: int) -> dict[str, Any]:
        """One frame's messages by topic, the image last."""
        frame, truth = self._moments[stamp_ns // PERIOD_NS % _MOMENTS]
        assert frame.cloud is not None
        points_m = frame.cloud.points_m[::_EVERY_NTH_POINT].copy()
        cloud = replace(frame.cloud, stamp_ns=stamp_ns, points_m=points_m)
        frame = replace(frame, stamp_ns=stamp_ns, cloud=cloud)
        sensed = dict(frame_messages(frame, self._rig, first=True))
        return {TRACKS: tracks_message(truth.agents, stamp_ns), **sensed}


class Broadcast:
    """Publishes messages from `build`, with a reliable publisher for each topic."""

    def __init__(self, node: Node, examples: dict[str, Any]) -> None:
        self.outlets = {}
        for topic, message in examples.items():
            qos = QoSProfile(depth=10)
            if topic == "/tf_static":
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            kind = message_class(message.__msgtype__)
            self.outlets[topic] = node.create_publisher(kind, topic, qos)

    def heard(self) -> bool:
        """Whether every topic has a subscriber."""
        return all(outlet.get_subscription_count() for outlet in self.outlets.values())

    def send(self, messages: dict[str, Any]) -> None:
        for topic, message in messages.items():
            self.outlets[topic].publish(serialize(message))
