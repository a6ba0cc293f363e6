"""MCAP files: through their index, or record by record where that is lost or misleads."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import lz4.frame
from backports import zstd
from rosbags.rosbag2.storage_mcap import McapReader

from drivesal_ros.replay.bags.storage import (
    MAX_MESSAGE_BYTES,
    RawMessage,
    Storage,
    Topic,
    add_topic,
)

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 3, 4, 5, 6, 15
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
}


class McapFile(Storage):
    """Only one chunk is in memory at a time, and the file is open only while it is read."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._is_indexed = False
        with suppress(Exception), closing(self._indexed()) as reader:  # a bad index fails anyhow
            if any(chunk.uncompressed_size > MAX_MESSAGE_BYTES for chunk in reader.chunks):
                raise ValueError("a chunk is over the limit")
            for c in reader.connections:
                encoding = getattr(c.ext, "serialization_format", "cdr")
                add_topic(
                    self.topics, Topic(c.topic, c.msgtype, c.msgcount, c.msgdef.data, encoding)
                )
            if reader.metadata.message_count:
                self.span_ns = reader.metadata.start_time, reader.metadata.end_time - 1
            self._is_indexed = bool(reader.chunks) and all(c.channel_count for c in reader.chunks)
        if not self._is_indexed:
            self._survey()

    def messages(
        self, topics: Collection[str], start_ns: int, stop_ns: int
    ) -> Iterator[RawMessage]:
        last_ns, given = start_ns, 0  # the time of the last message given, and how many had it
        if self._is_indexed:
            try:
                with closing(self._indexed()) as reader:
                    chosen = [c for c in reader.connections if c.topic in topics]
                    for connection, time_ns, data in reader.messages(chosen, start_ns, stop_ns):
                        last_ns, given = time_ns, given + 1 if time_ns == last_ns else 1
                        yield connection.topic, time_ns, data
                return
            except Exception as error:  # each decompressor has errors of its own
                self.damage = f"has a corrupt chunk ({error})"
        for topic, time_ns, data in self._scan():
            if topic.name in topics and last_ns <= time_ns < stop_ns:
                if time_ns == last_ns and given:
                    given -= 1
                else:
                    yield topic.name, time_ns, data

    def _indexed(self) -> McapReader:
        reader = McapReader(self.path)
        reader.open()
        return reader

    def _survey(self) -> None:
        counts: Counter[Topic] = Counter()
        self.topics, self.span_ns = {}, None
        for topic, time_ns, _ in self._scan():
            counts[topic] += 1
            first_ns, last_ns = self.span_ns or (time_ns, time_ns)
            self.span_ns = min(first_ns, time_ns), max(last_ns, time_ns)
        for t, count in counts.items():
            add_topic(self.topics, Topic(t.name, t.msgtype, count, t.definition, t.encoding))

    def _scan(self) -> Iterator[tuple[Topic, int, bytes]]:
        schemas: dict[int, list[str]] = {}
        channels: dict[int, Topic] = {}
        for opcode, body in self._all_records():
            try:
                if opcode == _SCHEMA:
                    schemas[struct.unpack_from("<H", body)[0]] = _strings(body, 2, 3)
                elif opcode == _CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    name, encoding = _strings(body, 4, 2)
                    msgtype, _, definition = schemas.get(schema, ["unknown", "", ""])
                    channels[channel] = Topic(name, msgtype, 0, definition, encoding)
                elif opcode == _MESSAGE:
                    channel, _, time_ns, _ = struct.unpack_from("<HIQQ", body)
                    yield channels[channel], time_ns, body[22:]
            except (struct.error, KeyError):
                self.damage = self.damage or "has corrupt records"

    def _all_records(self) -> Iterator[tuple[int, bytes]]:
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            for opcode, body in _records(file):
                if opcode == _DATA_END:
                    return
                if opcode != _CHUNK:
                    yield opcode, body
                    continue
                try:
                    inner = _unpack_chunk(body)
                except (struct.error, KeyError, RuntimeError, zstd.ZstdError):
                    self.damage = self.damage or "has a corrupt chunk"
                else:
                    yield from (r for r in _records(io.BytesIO(inner)) if r[0] != _CHUNK)
        self.damage = "was cut off while it was written"


def _records(file: io.BufferedIOBase) -> Iterator[tuple[int, bytes]]:
    """Whole records, and what there is of a last chunk."""
    while len(head := file.read(9)) == 9:
        opcode, size = struct.unpack("<BQ", head)
        if opcode == 0 or size > MAX_MESSAGE_BYTES:
            return
        body = file.read(size)
        if len(body) == size or opcode == _CHUNK:
            yield opcode, body


def _unpack_chunk(body: bytes) -> bytes:
    (compression,) = _strings(body, 28, 1)
    data = body[40 + len(compression) :]
    if not compression:
        return data
    return _DECOMPRESSORS[compression]().decompress(
        data, min(struct.unpack_from("<Q", body, 16)[0], MAX_MESSAGE_BYTES)
    )


def _strings(body: bytes, at: int, count: int) -> list[str]:
    texts = []
    for _ in range(count):
        (size,) = struct.unpack_from("<I", body, at)
        texts.append(body[at + 4 : at + 4 + size].decode(errors="replace"))
        at += 4 + size
    return texts
