"""A recording: a folder or a bare file, split or compressed, found by its content."""

import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import yaml
from backports import zstd

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.bags import definitions, mcap, ros1, sqlite
from drivesal_ros.replay.bags.storage import MAX_MESSAGE_BYTES, Storage, Topic, add_topic

END_OF_TIME_NS = 2**63 - 1
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FILE_NAME = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd?|\.active)?")
_MAX_METADATA_BYTES = 1 << 22


@dataclass(frozen=True)
class Record:
    """One recorded message, still serialised."""

    topic: str
    msgtype: str
    time_ns: int
    raw: bytes


class Bag:
    """Reads all that can be read. `damage` says what could not, and may grow as reading goes on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._scratch = TemporaryDirectory(prefix="drivesal-")
        self._files: list[Storage] = []
        self._lost: list[str] = []
        paths = bag_files(path)
        for file in paths:
            try:
                self._files.append(self._open(file))
            except DrivesalError as error:
                self._lost.append(str(error))
        if not self._files:
            self.close()
            raise DrivesalError(self._lost[0])
        present = {_stem(file.name) for file in paths}
        missing = [name for name in _listed_files(path) if _stem(name) not in present]
        self._lost += [f"{name} is listed in metadata.yaml, but missing." for name in missing]
        self.topics: dict[str, Topic] = {}
        for storage in self._files:
            for topic in storage.topics.values():
                add_topic(self.topics, topic)
        spans_ns = [storage.span_ns for storage in self._files if storage.span_ns] or [(0, 0)]
        self.start_ns = min(first_ns for first_ns, _ in spans_ns)
        self.end_ns = max(last_ns for _, last_ns in spans_ns)

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the files that were unpacked."""
        self._scratch.cleanup()

    @property
    def damage(self) -> list[str]:
        """One sentence for each file that could be read only in part, or not at all."""
        return self._lost + [f"{f.path.name} {f.damage}." for f in self._files if f.damage]

    def records(
        self, topics: Collection[str], start_ns: int = 0, stop_ns: int = END_OF_TIME_NS
    ) -> Iterator[Record]:
        """The messages of these topics, file after file, in the order of their recording."""
        for storage in self._files:
            span_ns = storage.span_ns
            here = {t.name for t in storage.topics.values() if t.name in topics and self._stands(t)}
            if here and span_ns and span_ns[0] < stop_ns and span_ns[1] >= start_ns:
                for topic, time_ns, raw in storage.messages(here, start_ns, stop_ns):
                    msgtype = definitions.ros2_type(self.topics[topic].msgtype)
                    yield Record(topic, msgtype, time_ns, raw)

    def decode(self, record: Record) -> Any:
        """The message of a record."""
        return definitions.deserialize(self.topics[record.topic], self._unpacked(record))

    def cdr(self, record: Record) -> bytes:
        """The bytes that a ROS 2 publisher would send for a record."""
        return definitions.to_cdr(self.topics[record.topic], self._unpacked(record))

    def _stands(self, topic: Topic) -> bool:
        return topic.count > 0 and topic.msgtype == self.topics[topic.name].msgtype

    def _unpacked(self, record: Record) -> bytes:
        if self.topics[record.topic].encoding == "ros1" or not record.raw.startswith(_ZSTD_MAGIC):
            return record.raw
        decompressor = zstd.ZstdDecompressor()
        with suppress(zstd.ZstdError):
            raw = decompressor.decompress(record.raw, MAX_MESSAGE_BYTES)
            if decompressor.eof:
                return raw
        raise DrivesalError(
            f"A message on {record.topic} is corrupt, or larger than {MAX_MESSAGE_BYTES} bytes."
        )

    def _open(self, path: Path) -> Storage:
        scratch = Path(self._scratch.name)
        if _magic(path).startswith(_ZSTD_MAGIC):
            unpacked = Path(mkdtemp(dir=scratch)) / path.name
            # What was unpacked before an early end is a file that was cut off.
            with suppress(EOFError, zstd.ZstdError), zstd.open(path) as source:  # noqa: SIM117
                with unpacked.open("wb") as target:
                    shutil.copyfileobj(source, target, 1 << 16)
            path = unpacked
        magic = _magic(path)
        if magic.startswith(mcap.MAGIC):
            return mcap.McapFile(path)
        if magic.startswith(sqlite.MAGIC):
            return sqlite.SqliteFile(path, scratch)
        if magic.startswith(ros1.MAGIC):
            return ros1.Ros1File(path)
        what = "is not an MCAP, db3 or ROS 1 bag file" if magic else "is empty"
        raise DrivesalError(f"{path.name} {what}.")


def bag_files(path: Path) -> list[Path]:
    """The files of a bag in the order of their numbers. `metadata.yaml` is not needed."""
    if not path.exists():
        raise DrivesalError(f"The bag {path} does not exist.")
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path]
    # The plain file sorts first, and stands where compression was under way.
    files = {_stem(f.name): f for f in sorted(path.iterdir(), reverse=True) if _is_bag_file(f)}
    if not files:
        inside = sorted({file.parent for file in path.glob("*/*") if _is_bag_file(file)})
        hint = f" Did you mean {inside[0]}?" if inside else ""
        raise DrivesalError(f"{path} holds no .mcap, .db3 or .bag file.{hint}")
    recordings = {re.sub(r"(_[\d-]+)*\.\w+$", "", stem) for stem in files}
    if len(recordings) > 1 and not (path / "metadata.yaml").is_file():
        raise DrivesalError(f"{path} holds several recordings. Name the files, as in {path}/*.")
    if len(recordings) > 1 and (
        listed := {_stem(name) for name in _listed_files(path)} & set(files)
    ):
        files = {stem: files[stem] for stem in listed}
    return [files[stem] for stem in sorted(files, key=_numbers_in_order)]


def _is_bag_file(path: Path) -> bool:
    return bool(_FILE_NAME.fullmatch(path.name)) and path.is_file()


def _stem(name: str) -> str:
    return re.sub(r"\.(zstd?|active)$", "", Path(name).name)


def _numbers_in_order(name: str) -> list[str]:
    return [part.zfill(24) for part in re.split(r"(\d+)", name)]


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _listed_files(path: Path) -> list[str]:
    metadata = path if path.name == "metadata.yaml" else path / "metadata.yaml"
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError, RecursionError):
        if metadata.stat().st_size < _MAX_METADATA_BYTES:
            content = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]
            return [name for name in content["relative_file_paths"] if isinstance(name, str)]
    return []


def bag_name(path: Path) -> str:
    """What a bag is called, which for `drive/bag` is `drive`."""
    parts = path.resolve().parts
    names = [re.sub(r"\.(mcap|db3|bag)$", "", _stem(part)) for part in reversed(parts)]
    return next((name for name in names if name not in ("bag", "metadata.yaml", "")), "bag")
