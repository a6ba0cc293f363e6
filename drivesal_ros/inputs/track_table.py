"""The track table: one row for each agent in each frame. docs/ranking.md gives the format."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene import vocabulary as words
from drivesal_ros.scene.agents import APPEARANCE, MAX_AGENTS, Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.labels import LabelledFrame

FORMAT_VERSION = 1
VOTE_LETTERS = "NLMH"  # indexed by Level

_REQUIRED = ("stamp_ns", "track", "class", "x", "y")
_MEASURES = {
    "position_m": ("x", "y", "z"),
    "size_m": ("length", "width", "height"),
    "yaw_rad": ("yaw",),
    "box_px": ("left", "top", "right", "bottom"),
}
_MEASURE_COLUMNS = tuple(name for names in _MEASURES.values() for name in names)
_NUMBERS = (*_MEASURE_COLUMNS, "occlusion", "ego_speed", "ego_yaw_rate")
_BLANKS = {"", "nan", "na", "n/a", "#n/a", "null", "unknown"}
_MAX_TITLE_LINES = 20
_MAX_NUMBER = 1e6

Row = dict[str, Any]


def read_track_table(path: Path, labels: bool = True) -> list[LabelledFrame]:
    """Frames in order of time. With `labels` off, the votes and captions are not even parsed."""
    frames: dict[int, list[Row]] = defaultdict(list)
    parsers = _parsers(labels)
    try:
        for line, cells in _rows(path):
            row = _parse(cells, parsers, f"{path}, line {line}")
            frames[row["stamp_ns"]].append(row)
    except (UnicodeDecodeError, csv.Error) as error:
        raise DrivesalError(f"{path} is not UTF-8 CSV text ({error}). Save it as that.") from error
    if not frames:
        raise DrivesalError(f"{path} has a header but no rows.")
    return [_frame(stamp_ns, frames[stamp_ns], path) for stamp_ns in sorted(frames)]


def write_track_table(path: Path, frames: Iterable[LabelledFrame]) -> None:
    """Write every column that `read_track_table` knows."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(_parsers(labels=True)))
        writer.writeheader()
        for frame in frames:
            common = {
                "stamp_ns": frame.stamp_ns,
                "ego_speed": _spell(frame.ego.speed_mps),
                "ego_yaw_rate": _spell(frame.ego.yaw_rate_radps),
                "intention": None if frame.intention is None else frame.intention.label,
                "format_version": FORMAT_VERSION,
            }
            rows = [_agent_cells(frame, row) for row in range(len(frame.agents))]
            writer.writerows(common | cells for cells in rows or [{}])


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        title_lines, delimiter, header = _header(islice(file, _MAX_TITLE_LINES), path)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in reader:
            line = title_lines + reader.line_num
            cells = [cell.strip() for cell in cells]
            if not any(cells) or cells[0].startswith("#") or list(map(_key, cells)) == header:
                continue
            needed = max(header.index(name) for name in _REQUIRED) + 1
            if len(cells) < needed or any(cells[len(header) :]):
                raise DrivesalError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} column names. "
                    "Check the row's separators and quotes."
                )
            yield line, dict(zip(header, cells, strict=False))


def _header(lines: Iterable[str], path: Path) -> tuple[int, str, list[str]]:
    for count, line in enumerate(lines, 1):
        delimiter = max(",;\t|", key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        names = [_key(cell) for cell in cells]
        if sum(name in names for name in _REQUIRED) < 2:
            continue
        if missing := [name for name in _REQUIRED if name not in names]:
            raise DrivesalError(f"{path} has no column named {', '.join(missing)}.")
        if twice := [name for name in _parsers(labels=True) if names.count(name) > 1]:
            raise DrivesalError(f"{path} has two columns named {twice[0]}.")
        return count, delimiter, names
    raise DrivesalError(f"{path} has no header line with the columns {', '.join(_REQUIRED)}.")


def _key(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())


def _parsers(labels: bool) -> dict[str, Callable[[str], Any]]:
    return {
        "stamp_ns": _stamp,
        "track": _whole,
        "class": partial(_word, words.AgentClass),
        **dict.fromkeys(_NUMBERS, _number),
        "intention": partial(_word, words.Intention),
        **{name: partial(_word, kind) for name, kind in APPEARANCE.items()},
        **({"votes": _votes, "caption": str} if labels else {}),
        "format_version": _version,
    }


def _parse(cells: dict[str, str], parsers: dict[str, Callable[[str], Any]], where: str) -> Row:
    row: Row = {}
    for name, text in cells.items():
        if name in parsers and text.lower() not in _BLANKS:
            try:
                row[name] = parsers[name](text)
            except ValueError as error:
                raise DrivesalError(f"{where}: {name} is {text[:40]!r}, but {error}.") from error
    is_agent = any(name in row for name in ("track", "class", "x", "y"))
    for name in ("stamp_ns", "track") if is_agent else ("stamp_ns",):
        if name not in row:
            raise DrivesalError(f"{where}: {name} is empty.")
    return row


def _number(text: str) -> float:
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError("it must be a number, with no unit or thousands separator") from None
    if not abs(value) < _MAX_NUMBER:
        raise ValueError(f"it must be smaller than {_MAX_NUMBER:.0f}")
    return value


def _whole(text: str) -> int:
    try:
        value = Decimal(text.replace(",", "."))
        if value == value.to_integral_value() and 0 <= value < 2**63:
            return int(value)
    except InvalidOperation:
        pass
    raise ValueError("it must be a whole number from 0 up, with no thousands separator")


def _stamp(text: str) -> int:
    if "e" in text.lower() and text.lower().index("e") < 15:
        raise ValueError("a spreadsheet has rounded it: import the column as text and save again")
    return _whole(text)


def _version(text: str) -> int:
    if _whole(text) > FORMAT_VERSION:
        raise ValueError(f"this drivesal_ros reads versions up to {FORMAT_VERSION}")
    return _whole(text)


def _word(kind: type[words.Word], text: str) -> words.Word:
    try:
        return kind[_key(text).upper()]
    except KeyError:
        raise ValueError(f"it must be one of {', '.join(w.name.lower() for w in kind)}") from None


def _votes(text: str) -> list[int]:
    if set(text.upper()) - set(VOTE_LETTERS + "-"):
        raise ValueError("each rater's vote must be H, M, L, N or -")
    return [text.upper().count(letter) for letter in VOTE_LETTERS]


def _frame(stamp_ns: int, all_rows: list[Row], path: Path) -> LabelledFrame:
    rows = sorted((row for row in all_rows if "track" in row), key=lambda row: row["track"])
    where = f"{path}, stamp {stamp_ns}"
    if len(rows) > MAX_AGENTS:
        raise DrivesalError(f"{where}: {len(rows)} agents is over the limit of {MAX_AGENTS}.")
    tracks = np.array([row["track"] for row in rows], int)
    if len(twice := tracks[1:][np.diff(tracks) == 0]):
        raise DrivesalError(f"{where}: track {twice[0]} has two rows. Keep one.")
    intentions = {row["intention"] for row in all_rows if "intention" in row}
    if len(intentions) > 1:
        raise DrivesalError(f"{where}: the rows give different intentions.")

    def numbers(*names: str) -> Any:
        values = np.array([[row.get(name, math.nan) for row in rows] for name in names], float)
        return values.T if len(names) > 1 else values[0]

    def shared(name: str) -> float:
        return median([row[name] for row in all_rows if name in row] or [math.nan])

    agents = Agents.of(
        len(rows),
        track=tracks,
        kind=[row.get("class", words.AgentClass.OTHER) for row in rows],
        **{field: numbers(*names) for field, names in _MEASURES.items()},
        **{name: [row.get(name, 0) for row in rows] for name in APPEARANCE},
    )
    return LabelledFrame(
        stamp_ns=stamp_ns,
        agents=agents,
        ego=EgoState(shared("ego_speed"), shared("ego_yaw_rate")),
        intention=intentions.pop() if intentions else None,
        occlusion=numbers("occlusion"),
        votes=np.array([row.get("votes", [0] * 4) for row in rows], int).reshape(-1, 4),
        captions=tuple(row.get("caption") for row in rows),
    )


def _spell(value: float) -> str:
    return f"{value:.3f}" if math.isfinite(value) else ""


def _agent_cells(frame: LabelledFrame, row: int) -> Row:
    columns = vars(frame.agents)
    measures = np.hstack([columns[field][row] for field in _MEASURES])
    return {
        "track": frame.agents.track[row],
        "class": words.AgentClass(frame.agents.kind[row]).label,
        **dict(zip(_MEASURE_COLUMNS, map(_spell, measures), strict=True)),
        "occlusion": _spell(frame.occlusion[row]).partition(".")[0],
        **{name: kind(columns[name][row]).label for name, kind in APPEARANCE.items()},
        "votes": "".join(map(str.__mul__, VOTE_LETTERS, frame.votes[row].tolist())),
        "caption": frame.captions[row],
    }
