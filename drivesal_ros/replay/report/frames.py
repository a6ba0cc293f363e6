"""A run's frames, packed so that the page opens quickly however long the drive is.

The timeline reads a small index. The agents are in compressed chunks, unpacked when shown.
"""

import base64
import gzip
import json
from typing import Any

from drivesal_ros.outputs.video import VideoClock
from drivesal_ros.scene.vocabulary import RIDERS, SIGNALS, VEHICLES, AgentClass, Level

_CHUNK_FRAMES = 200
_MOST_AGENTS = 60  # of a frame, by rank
_GROUPS = {
    "vehicles": VEHICLES,
    "riders": RIDERS,
    "pedestrians": (AgentClass.PEDESTRIAN,),
    "signals": SIGNALS,
    "other": (AgentClass.OTHER,),
}
_GROUP_OF = {kind.label: name for name, kinds in _GROUPS.items() for kind in kinds}
_LEVEL_OF = {level.label: level.value for level in Level}


class FramePacker:
    """Takes the lines of `agents.jsonl` in order."""

    def __init__(self) -> None:
        self._clock = VideoClock()
        self._times_ms: list[int] = []
        self._scores: list[int] = []
        self._speeds_kmh: list[int | None] = []
        self._levels: dict[str, list[int]] = {name: [] for name in _GROUPS}
        self._chunks: list[str] = []
        self._waiting: list[dict[str, Any]] = []

    def add(self, frame: dict[str, Any]) -> dict[str, Any]:
        """Take a frame, and hand it on."""
        agents, speed_mps = frame["agents"], frame["ego"]["speed"]
        self._times_ms.append(self._clock.time_ms(frame["stamp_ns"]))
        self._scores.append(round(100 * max((agent["score"] for agent in agents), default=0)))
        self._speeds_kmh.append(None if speed_mps is None else round(3.6 * speed_mps))
        highest = dict.fromkeys(_GROUPS, 0)
        for agent in agents:
            group = _GROUP_OF[agent["class"]]
            highest[group] = max(highest[group], _LEVEL_OF[agent["level"]])
        for group, level in highest.items():
            self._levels[group].append(level)

        if len(self._waiting) == _CHUNK_FRAMES:
            self._chunks.append(_packed(self._waiting))
            self._waiting = []
        self._waiting.append(
            {
                "stamp": str(frame["stamp_ns"]),  # too large for JavaScript's numbers
                "ego": frame["ego"],
                "missing": [n for n in ("calibration", "lidar", "ego") if not frame["inputs"][n]],
                "count": len(agents),
                "agents": [_shown(agent) for agent in agents[:_MOST_AGENTS]],
            }
        )
        return frame

    def index(self) -> dict[str, Any]:
        """For each frame: its video time, top score, ego speed and each group's highest level."""
        return {
            "chunkFrames": _CHUNK_FRAMES,
            "timesMs": self._times_ms,
            "scores": self._scores,
            "speedsKmh": self._speeds_kmh,
            "levels": {
                group: "".join(map(str, levels))
                for group, levels in self._levels.items()
                if any(levels)
            },
        }

    def chunks(self) -> list[str]:
        """All frames, as base64 of gzipped JSON."""
        return [*self._chunks, _packed(self._waiting)]


def _shown(agent: dict[str, Any]) -> dict[str, Any]:
    def rounded(values: list[float | None] | None) -> list[float] | None:
        known = [round(value, 1) for value in (values or [])[:2] if value is not None]
        return known if len(known) == 2 else None

    return {
        **{key: agent[key] for key in ("track", "class", "level", "caption", "by_floor")},
        **{key: rounded(agent[key]) for key in ("position", "size", "velocity")},
        "yaw": round(agent["yaw"] or 0, 2),
        "score": round(agent["score"], 2),
        "collision": agent["time_to_collision"],
    }


def _packed(frames: list[dict[str, Any]]) -> str:
    text = json.dumps(frames, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
