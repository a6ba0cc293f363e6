"""Message types without ROS. Their CDR bytes go to a bag or to an rclpy publisher alike."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drivesal_ros.share import SHARE

NS_PER_S = 1_000_000_000


@cache
def typestore() -> Typestore:
    """Jazzy's standard types, ours, and those of `msg/external`. It is shared: do not add to it."""
    store = get_typestore(Stores.ROS2_JAZZY)
    types = {}
    for path in (SHARE / "msg").rglob("*.msg"):
        package = "drivesal_ros" if path.parent.name == "msg" else path.parent.name
        types.update(get_types_from_msg(path.read_text("utf-8"), f"{package}/msg/{path.stem}"))
    store.register(types)
    return store


def build(type_name: str, /, *values: Any, **fields: Any) -> Any:
    """A message of a type such as `std_msgs/Header`. Every field must be given."""
    return typestore().types[type_name.replace("/", "/msg/")](*values, **fields)


def serialize(message: Any) -> bytes:
    """The CDR bytes of a message from `build`."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def time_message(stamp_ns: int) -> Any:
    """A builtin_interfaces/Time."""
    return build("builtin_interfaces/Time", *divmod(stamp_ns, NS_PER_S))


def header(stamp_ns: int, frame_id: str) -> Any:
    """A std_msgs/Header."""
    return build("std_msgs/Header", time_message(stamp_ns), frame_id)


def stamp_ns_of(message: Any) -> int:
    """The header stamp of an rclpy or rosbags message."""
    return message.header.stamp.sec * NS_PER_S + message.header.stamp.nanosec
