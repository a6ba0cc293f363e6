"""What every kind of bag file offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

MAX_MESSAGE_BYTES = 1 << 29

RawMessage = tuple[str, int, bytes]  # topic, time of recording in ns, data


@dataclass(frozen=True)
class Topic:
    """A recorded topic. Its definition is `.msg` or IDL text, or empty."""

    name: str
    msgtype: str
    count: int
    definition: str = ""
    encoding: str = "cdr"


class Storage:
    """One file of a bag."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self.span_ns: tuple[int, int] | None = None  # the first and last message's time
        self.damage: str | None = None

    def messages(
        self, topics: Collection[str], start_ns: int, stop_ns: int
    ) -> Iterator[RawMessage]:
        """The messages of these topics from `start_ns` up to `stop_ns`, in recorded order."""
        raise NotImplementedError


def add_topic(topics: dict[str, Topic], topic: Topic) -> None:
    """Count a topic in with any of the same name. The first type to have messages stands."""
    known = topics.get(topic.name)
    if known is None or not known.count:
        topics[topic.name] = topic
    elif known.msgtype == topic.msgtype:
        definition = known.definition or topic.definition
        topics[topic.name] = replace(known, count=known.count + topic.count, definition=definition)
