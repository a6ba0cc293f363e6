"""A drive's records, published on the topics where the perception node looks for them."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from drivesal_ros.inputs.roles import Role, live_topics
from drivesal_ros.nodes.subscriptions import LATCHED, message_class
from drivesal_ros.replay.bags.definitions import ros2_type
from drivesal_ros.replay.drive import Drive
from drivesal_ros.settings import Settings

# Where a role has several default names: a word of the type, and how its name ends.
_USUAL_ENDINGS = {"CompressedImage": "/compressed", "Odometry": "/odometry", "Twist": "/twist"}
_LARGE = (Role.CAMERA, Role.LIDAR)


def publishers_for(node: Node, drive: Drive, settings: Settings) -> dict[Role, Any]:
    """A reliable publisher for each of the drive's roles that a node with `settings` listens to."""
    publishers = {}
    for role, names in live_topics(settings).items():
        if role in drive.topics:
            type_name = ros2_type(drive.topics[role].msgtype)
            endings = tuple(end for word, end in _USUAL_ENDINGS.items() if word in type_name)
            name = next((name for name in names if name.endswith(endings)), names[0])
            qos = QoSProfile(depth=3 if role in _LARGE else 1000)
            if role in LATCHED:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            publishers[role] = node.create_publisher(message_class(type_name), name, qos)
    return publishers
