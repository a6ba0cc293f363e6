"""Reading `agents.jsonl` back."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drivesal_ros.errors import DrivesalError

FORMAT_VERSION = 1  # the latest that is understood here
MAX_LINE_BYTES = 1 << 23
_AGENT_KEYS = {"track", "class", "level", "score", "position", "box", "caption"}


def read_lines(path: Path, offset: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each frame from a byte offset on, with its own offset."""
    with path.open("rb") as file:
        file.seek(offset)
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if line.strip():
                yield offset, _frame(line, f"{path}, line {number},")
            offset += len(line)


def _frame(line: bytes, where: str) -> dict[str, Any]:
    try:
        frame = json.loads(line)
        if frame.get("format_version", 1) > FORMAT_VERSION:
            raise DrivesalError(f"{where} is from a later drivesal_ros. Upgrade to read it.")
        if isinstance(frame["stamp_ns"], int) and all(
            a.keys() >= _AGENT_KEYS for a in frame["agents"]
        ):
            return frame
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise DrivesalError(f"{where} is not a frame of agents.jsonl. Is the file cut short?")
