"""What changed between two runs of one drive."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.job import read_metrics
from drivesal_ros.replay.lines import read_lines

SAME_PLACE_M = 2.0
_SAME_BOX = 0.5  # of a box's size, where an agent has no position
_MOST_EXAMPLES = 10

Agent = dict[str, Any]


@dataclass
class Comparison:
    """A frame has changed if one run lacks it, or if what matters in it differs.

    That is its first agent, or the class, level or presence of any agent above the level none.
    """

    frames: int = 0
    changed_frames: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    largest_score_change: float = 0.0
    largest_move_m: float = 0.0
    examples: list[tuple[int, str]] = field(default_factory=list)  # stamp, and what changed
    figures: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # from metrics.json

    def add(self, stamp_ns: int, changes: list[tuple[str, str]]) -> None:
        """Count a frame with its changes, each a kind and a sentence."""
        self.frames += 1
        self.changed_frames += bool(changes)
        self.counts.update(kind for kind, _ in changes)
        if changes and len(self.examples) < _MOST_EXAMPLES:
            self.examples.append((stamp_ns, "; ".join(text for _, text in changes[:3])))


def compare_runs(a: Path, b: Path) -> Comparison:
    """Compare two folders from `replay`, or two `.jsonl` files. Track ids need not agree."""
    first, second = _lines_file(a), _lines_file(b)
    offsets: dict[int, deque[int]] = defaultdict(deque)  # a looped bag repeats its stamps
    for offset, frame in read_lines(second):
        offsets[frame["stamp_ns"]].append(offset)
    comparison = Comparison()
    for _, frame in read_lines(first):
        stamp_ns = frame["stamp_ns"]
        changes = [("frames only in A", "only A has this frame")]
        if offsets[stamp_ns]:
            _, other = next(read_lines(second, offsets[stamp_ns].popleft()))
            changes = list(_changes(frame["agents"], other["agents"], comparison))
        comparison.add(stamp_ns, changes)
    for stamp_ns, left in offsets.items():
        for _ in left:
            comparison.add(stamp_ns, [("frames only in B", "only B has this frame")])
    if not comparison.frames:
        raise DrivesalError(f"Neither {first} nor {second} has a frame.")
    before, after = (_figures(path) for path in (a, b))
    comparison.figures = {name: (before.get(name), after.get(name)) for name in before | after}
    return comparison


def _lines_file(path: Path) -> Path:
    file = path / "agents.jsonl" if path.is_dir() else path
    if not file.is_file():
        raise DrivesalError(f"{file} does not exist. Name one bag's folder from `drivesal replay`.")
    return file


def _changes(a: list[Agent], b: list[Agent], totals: Comparison) -> Iterator[tuple[str, str]]:
    gaps_m = _gaps_m(a, b)
    rows, columns = linear_sum_assignment(gaps_m.clip(max=2 * SAME_PLACE_M))
    pairs = {i: j for i, j in zip(rows, columns, strict=True) if gaps_m[i, j] <= SAME_PLACE_M}
    if any(run and run[0]["level"] != "none" for run in (a, b)) and pairs.get(0) != 0:
        names = [_name(run[0]) if run else "nobody" for run in (a, b)]
        yield "first agent changed", f"first was {names[0]}, is {names[1]}"
    for i, j in pairs.items():
        old, new = a[i], b[j]
        totals.largest_move_m = max(totals.largest_move_m, gaps_m[i, j])
        totals.largest_score_change = max(
            totals.largest_score_change, abs(old["score"] - new["score"])
        )
        if old["level"] != new["level"]:
            change = f"{old['level']} to {new['level']}"
            yield f"level {change}", f"{_name(old)} went from {change}"
        elif old["class"] != new["class"] and old["level"] != "none":
            yield "class changed", f"{_name(old)} is now a {new['class']}"
        elif old["caption"] != new["caption"]:
            totals.counts["captions reworded (not counted)"] += 1
    for run, matched, side in ((a, set(pairs), "A"), (b, set(pairs.values()), "B")):
        for agent in (agent for row, agent in enumerate(run) if row not in matched):
            if agent["level"] == "none":
                totals.counts[f"unimportant agents only in {side} (not counted)"] += 1
            else:
                yield f"agents only in {side}", f"only {side} has {_name(agent)} ({agent['level']})"


def _gaps_m(a: list[Agent], b: list[Agent]) -> Any:
    """Distance on the ground; failing that, of image boxes on a like scale; failing that, by id."""

    def column(agents: list[Agent], key: str, count: int) -> Any:
        rows = [(agent[key] or [None] * count)[:count] for agent in agents]
        return np.array(rows, float).reshape(-1, count)

    ground = np.linalg.norm(column(a, "position", 2)[:, None] - column(b, "position", 2), axis=2)
    boxes = column(a, "box", 4)
    sizes_px = (boxes[:, 2:] - boxes[:, :2]).mean(axis=1).clip(min=1)
    shifts = np.abs(boxes[:, None] - column(b, "box", 4)).max(axis=2) / sizes_px[:, None]
    gaps_m = np.where(np.isnan(ground), shifts / _SAME_BOX * SAME_PLACE_M, ground)
    same_id = np.equal.outer(*([agent["track"] for agent in run] for run in (a, b)))
    return np.where(np.isnan(gaps_m), np.where(same_id, 0, np.inf), gaps_m) + 1e-9 * ~same_id


def _name(agent: Agent) -> str:
    return f"{agent['class']} {agent['track']}"


def _figures(path: Path) -> dict[str, Any]:
    metrics = (read_metrics(path) if path.is_dir() else None) or {}
    truth = metrics.get("truth") or {}
    groups = {
        "setting": metrics.get("settings", {}),
        "agents": truth.get("agents") or {},
        "importance": (truth.get("importance") or {}).get("model", {}),
        "median ms": {stage: ms["median"] for stage, ms in metrics.get("stage_ms", {}).items()},
    }
    return {
        f"{group}: {name}": value
        for group, values in groups.items()
        for name, value in values.items()
        if not isinstance(value, dict)
    }
