"""Events: stretches of a run in which one agent kept a level of medium or high."""

from collections.abc import Iterable, Iterator
from math import hypot
from typing import Any

import pyarrow as pa

FORMAT_VERSION = 1
LEVELS = ("high", "medium")
_MAX_GAP_NS = 500_000_000  # a shorter dip does not split an event

SCHEMA = pa.schema(
    {
        "bag": pa.string(),
        "run": pa.string(),
        "track": pa.int64(),
        "class": pa.string(),
        "level": pa.string(),
        "start_s": pa.float64(),
        "duration_s": pa.float64(),
        "first_stamp_ns": pa.int64(),
        "last_stamp_ns": pa.int64(),
        "frames": pa.int64(),
        "min_range_m": pa.float64(),
        "min_time_to_collision_s": pa.float64(),
        "peak_score": pa.float64(),
        "peak_frame": pa.int64(),
        "ego_speed_mps": pa.float64(),
        "caption": pa.string(),
    },
    metadata={"format_version": str(FORMAT_VERSION)},
)


def events_of(frames: Iterable[dict[str, Any]], start_s: float = 0.0) -> Iterator[dict[str, Any]]:
    """The events in the lines of an `agents.jsonl` that begins `start_s` into its bag."""
    going: dict[tuple[int, str, str], dict[str, Any]] = {}
    before_ns = None
    for index, frame in enumerate(frames):
        stamp_ns = frame["stamp_ns"]
        start_s += 0 if before_ns is None else max(stamp_ns - before_ns, 0) / 1e9
        before_ns = stamp_ns
        for key, event in list(going.items()):
            if not 0 <= stamp_ns - event["last_stamp_ns"] <= _MAX_GAP_NS:
                yield going.pop(key)
        for agent in (agent for agent in frame["agents"] if agent["level"] in LEVELS):
            key = agent["track"], agent["class"], agent["level"]
            event = going.setdefault(
                key,
                dict(zip(("track", "class", "level"), key, strict=True))
                | {"start_s": round(start_s, 3), "first_stamp_ns": stamp_ns, "frames": 0},
            )
            _extend(event, agent, frame, index)
    yield from going.values()


def _extend(event: dict[str, Any], agent: dict[str, Any], frame: dict[str, Any], at: int) -> None:
    event["frames"] += 1
    event["last_stamp_ns"] = frame["stamp_ns"]
    event["duration_s"] = round((frame["stamp_ns"] - event["first_stamp_ns"]) / 1e9, 3)
    ground_m = (agent["position"] or [None])[:2]
    for name, value in (
        ("min_range_m", None if None in ground_m else round(hypot(*ground_m), 2)),
        ("min_time_to_collision_s", agent["time_to_collision"]),
    ):
        event[name] = min((v for v in (event.get(name), value) if v is not None), default=None)
    if agent["score"] > event.get("peak_score", -1):
        event["peak_score"], event["peak_frame"] = agent["score"], at
        event["ego_speed_mps"], event["caption"] = frame["ego"]["speed"], agent["caption"]
