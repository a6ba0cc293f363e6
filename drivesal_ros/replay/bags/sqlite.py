"""db3 files."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.bags.storage import RawMessage, Storage, Topic, add_topic

MAGIC = b"SQLite format 3\0"
_MAX_MISSES = 1000


class SqliteFile(Storage):
    """The file is opened as immutable, so SQLite makes no lock or journal beside it."""

    def __init__(self, path: Path, scratch: Path) -> None:
        super().__init__(path)
        self._readable = path
        log = path.with_name(path.name + "-wal")
        if log.is_file() and log.stat().st_size:
            self._apply_log(log, scratch)
        try:
            with closing(self._connect()) as database:
                self._survey(database)
        except sqlite3.DatabaseError as error:
            raise DrivesalError(f"{path} is not a readable rosbag2 database ({error}).") from error

    def messages(
        self, topics: Collection[str], start_ns: int, stop_ns: int
    ) -> Iterator[RawMessage]:
        names = {key: name for key, name in self._names.items() if name in topics}
        with closing(self._connect()) as database:
            if self._is_torn:
                rows = self._salvage(database, "topic_id, timestamp, data")
            else:
                rows = database.execute(
                    "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND "
                    f"timestamp < ? AND +topic_id IN ({','.join('?' * len(names))}) "
                    "ORDER BY timestamp, id",
                    (start_ns, stop_ns, *names),
                )
            try:
                for key, time_ns, data in rows:
                    if key in names and start_ns <= time_ns < stop_ns:
                        yield names[key], time_ns, data
            except sqlite3.DatabaseError as error:
                self.damage = f"is corrupt ({error})"

    def _apply_log(self, log: Path, scratch: Path) -> None:
        """A recorder that was killed leaves its newest messages in the log. Merge it in a copy."""
        self._readable = Path(mkdtemp(dir=scratch)) / "bag.db3"
        shutil.copyfile(self.path, self._readable)
        shutil.copyfile(log, f"{self._readable}-wal")
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self._readable)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.damage = "was not closed by its recorder"

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self._readable.resolve().as_uri()}?immutable=1", uri=True)
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _survey(self, database: sqlite3.Connection) -> None:
        topics = database.execute(
            "SELECT id, name, type, serialization_format FROM topics"
        ).fetchall()
        self._names = {key: name for key, name, _, _ in topics}
        definitions = {}
        with suppress(sqlite3.DatabaseError):  # Humble has no such table
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        with self._readable.open("rb") as file:
            head = file.read(32)
        page_bytes, pages = int.from_bytes(head[16:18], "big"), int.from_bytes(head[28:32], "big")
        self._is_torn = self._readable.stat().st_size < page_bytes * pages
        if not self._is_torn:
            try:
                counts = self._count(database.execute("SELECT topic_id, timestamp FROM messages"))
            except sqlite3.DatabaseError:
                self._is_torn = True
        if self._is_torn:
            self.damage = "was cut off while it was written"
            counts = self._count(self._salvage(database, "topic_id, timestamp, data"))
        for key, name, msgtype, encoding in topics:
            definition = definitions.get(msgtype, "")
            add_topic(self.topics, Topic(name, msgtype, counts[key], definition, encoding))

    def _count(self, rows: Iterator[Any]) -> Counter[int]:
        counts: Counter[int] = Counter()
        self.span_ns = None
        for key, time_ns, *_ in rows:
            counts[key] += 1
            first_ns, last_ns = self.span_ns or (time_ns, time_ns)
            self.span_ns = min(first_ns, time_ns), max(last_ns, time_ns)
        return counts

    def _salvage(self, database: sqlite3.Connection, columns: str) -> Iterator[Any]:
        """Rows fetched one by one, so that a lost page costs only its own."""
        row_id, misses = 0, 0
        while misses < _MAX_MISSES:
            row_id, misses = row_id + 1, misses + 1
            query = f"SELECT {columns} FROM messages WHERE id = ?"
            with suppress(sqlite3.DatabaseError):
                row = database.execute(query, (row_id,)).fetchone()
                if row and isinstance(row[1], int) and isinstance(row[2], bytes):
                    misses = 0
                    yield row
