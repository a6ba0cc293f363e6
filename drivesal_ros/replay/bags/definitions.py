"""Recorded bytes as messages, by the bag's own definitions or else by the standard ones."""

import re
from dataclasses import fields
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drivesal_ros.errors import DrivesalError
from drivesal_ros.outputs.typestore import typestore
from drivesal_ros.replay.bags.storage import Topic

MAX_DEFINITION_CHARS = 200_000
_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_TF = "tf2_msgs/msg/TFMessage"


def deserialize(topic: Topic, raw: bytes) -> Any:
    """A message that has the fields of its ROS 2 type."""
    if topic.encoding not in ("cdr", "ros1"):
        raise DrivesalError(f"{topic.name} is stored as {topic.encoding!r}. Record it as CDR.")
    store = _store(topic.msgtype, topic.definition)
    try:
        if topic.encoding == "cdr":
            return store.deserialize_cdr(raw, topic.msgtype)
        return _as_ros2(store.deserialize_ros1(raw, topic.msgtype))
    except Exception as error:  # corrupt bytes fail anywhere in generated code
        raise DrivesalError(
            f"A message on {topic.name} is corrupt, or not a {topic.msgtype}."
        ) from error


def to_cdr(topic: Topic, raw: bytes) -> bytes:
    """The bytes that a ROS 2 publisher sends."""
    if topic.encoding == "cdr":
        return raw
    message = deserialize(topic, raw)
    msgtype = ros2_type(topic.msgtype)
    store = typestore() if msgtype in typestore().types else _store(msgtype, topic.definition)
    return bytes(store.serialize_cdr(message, msgtype))


def ros2_type(msgtype: str) -> str:
    """The ROS 2 name of a recorded type."""
    return _TF if msgtype == "tf/msg/tfMessage" else msgtype


@lru_cache(maxsize=64)
def _store(msgtype: str, definition: str) -> Typestore:
    """One for each type, so that a bad definition spoils no other topic."""
    try:
        types = _parse(msgtype, definition) if len(definition) < MAX_DEFINITION_CHARS else {}
        known = typestore().fielddefs
        if any(known.get(name, ([], []))[1] != layout for name, (_, layout) in types.items()):
            store = get_typestore(Stores.EMPTY)
            store.register({name: known[name] for name in _TIMES} | types)
            store.get_msgdef(msgtype)
            return store
    except Exception:  # the standard definition may still fit
        pass
    if msgtype not in typestore().types:
        raise DrivesalError(f"The bag has no usable definition of {msgtype}. Record it as MCAP.")
    return typestore()


_TIMES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")


def _parse(msgtype: str, definition: str) -> dict[str, Any]:
    if not definition.strip():
        return {}
    if "module " not in definition or "struct " not in definition:
        return dict(get_types_from_msg(definition, msgtype))
    parts = filter(str.strip, _IDL_HEADING.split(definition))
    return {name: layout for part in parts for name, layout in get_types_from_idl(part).items()}


def _as_ros2(message: Any) -> Any:
    """ROS 1 spells CameraInfo's matrices in capitals."""
    for field in fields(message):
        if field.name in ("D", "K", "R", "P"):
            setattr(message, field.name.lower(), getattr(message, field.name))
    return message
