"""ROS 1 bag files."""

from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags.rosbag1 import Reader, ReaderError

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.bags.storage import RawMessage, Storage, Topic, add_topic

MAGIC = b"#ROSBAG V"


class Ros1File(Storage):
    """It needs its index, which a recorder writes last."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            with Reader(path) as reader:
                for c in reader.connections:
                    name = _absolute(c.topic)
                    add_topic(
                        self.topics, Topic(name, c.msgtype, c.msgcount, c.msgdef.data, "ros1")
                    )
                if reader.message_count:
                    self.span_ns = reader.start_time, reader.end_time - 1
        except (ReaderError, ValueError) as error:
            raise DrivesalError(
                f"{path} is a damaged ROS 1 bag ({error}). Run `rosbag reindex` on a copy."
            ) from error

    def messages(
        self, topics: Collection[str], start_ns: int, stop_ns: int
    ) -> Iterator[RawMessage]:
        try:
            with Reader(self.path) as reader:
                if chosen := [c for c in reader.connections if _absolute(c.topic) in topics]:
                    for connection, time_ns, data in reader.messages(chosen, start_ns, stop_ns):
                        yield _absolute(connection.topic), time_ns, data
        except (ReaderError, OSError, RuntimeError, ValueError) as error:
            self.damage = f"is corrupt ({error})"


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
