"""Lines of `agents.jsonl`. An unknown value is null."""

import math
from typing import Any

from drivesal_ros.scene import vocabulary as words
from drivesal_ros.scene.agents import APPEARANCE
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.result import Ranking, Result

FORMAT_VERSION = 1


def frame_record(stamp_ns: int, ranking: Ranking) -> dict[str, Any]:
    """One frame's agents in rank order."""
    agents, relations = ranking.agents, ranking.relations
    columns = {
        "track": agents.track.tolist(),
        "class": _labels(words.AgentClass, agents.kind),
        "rank": range(1, len(agents) + 1),
        "level": _labels(words.Level, ranking.level),
        "score": _numbers(ranking.score, 5),
        "position": _numbers(agents.position_m),
        "size": _numbers(agents.size_m),
        "yaw": _numbers(agents.yaw_rad),
        "velocity": _numbers(agents.velocity_mps),
        "box": _numbers(agents.box_px, 1),
        "caption": ranking.captions,
        "probabilities": _numbers(ranking.probabilities, 4),
        "by_floor": ranking.by_floor.tolist(),
        "time_to_collision": _numbers(relations.time_to_collision_s, 2),
        "lane": _labels(words.Lane, relations.lane),
        "action": _labels(words.Action, relations.action),
        "direction": _labels(words.Direction, relations.direction),
        "response": _labels(words.Response, relations.response),
        "confidence": _numbers(agents.confidence),
        "range_estimated": agents.range_estimated.tolist(),
        "velocity_std": _numbers(agents.velocity_std_mps),
        **{name: _labels(kind, getattr(agents, name)) for name, kind in APPEARANCE.items()},
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"format_version": FORMAT_VERSION, "stamp_ns": stamp_ns, "agents": rows}


def result_record(result: Result) -> dict[str, Any]:
    """`frame_record`, with the ego car's state and the inputs that the frame had."""
    return frame_record(result.stamp_ns, result.ranking) | {
        "ego": {
            "speed": _number(result.ego.speed_mps, 3),
            "yaw_rate": _number(result.ego.yaw_rate_radps, 3),
            "intention": result.path.intention.label,
            "intention_source": result.path.intention_source.label,
            "path": _numbers(result.path.points_m[:45:4], 1),
        },
        "inputs": {
            "calibration": result.has_calibration,
            "lidar": result.has_lidar,
            "ego": result.ego.known,
            "tracks": result.has_tracks,
        },
    }


def _labels(kind: type[words.Word], values: Ints) -> list[str | None]:
    return [kind(value).label for value in values.tolist()]


def _number(value: float, digits: int) -> float | None:
    return round(float(value), digits) if math.isfinite(value) else None


def _numbers(values: Floats, digits: int = 3) -> list[Any]:
    if values.ndim == 1:
        return [_number(value, digits) for value in values.tolist()]
    rows = [[_number(value, digits) for value in row] for row in values.tolist()]
    return [None if all(value is None for value in row) else row for row in rows]
