"""`report.html`: one offline page beside a run's video."""

import heapq
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from drivesal_ros.errors import DrivesalError
from drivesal_ros.outputs.overlay import LEVEL_RGB
from drivesal_ros.replay.bags.bag import bag_name
from drivesal_ros.replay.events import events_of
from drivesal_ros.replay.job import read_metrics
from drivesal_ros.replay.lines import read_lines
from drivesal_ros.replay.report.frames import FramePacker
from drivesal_ros.settings.vehicle import VehicleSettings

_MOMENTS = 10


def write_report(out_dir: Path) -> Path:
    """Write the page from the folder's `agents.jsonl` and `metrics.json`, and return its path."""
    metrics = read_metrics(out_dir)
    if metrics is None:
        raise DrivesalError(f"{out_dir} has no metrics.json. Run `drivesal replay` first.")
    packer = FramePacker()
    frames = (packer.add(frame) for _, frame in read_lines(out_dir / "agents.jsonl"))
    moments = _moments(heapq.nlargest(10 * _MOMENTS, events_of(frames), key=_urgency))

    pages = Environment(loader=PackageLoader(__name__, "."), autoescape=True, trim_blocks=True)
    pages.filters.update(figure=_figure, words=_words)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    vehicle = {
        name: metrics["settings"].get(f"vehicle.{name}", default)
        for name, default in VehicleSettings().model_dump().items()
    }
    page = pages.get_template("report.html").render(
        metrics=metrics,
        name=bag_name(Path(metrics["bag"])),
        moments=moments,
        index=packer.index() | {"vehicle": vehicle},
        chunks=packer.chunks(),
        colours={level.label: rgb for level, rgb in LEVEL_RGB.items()},
    )
    path = out_dir / "report.html"
    path.write_text(page, "utf-8", errors="replace")  # a path need not be valid UTF-8
    return path


def _urgency(event: dict[str, Any]) -> tuple[bool, float, float]:
    collision_s = event["min_time_to_collision_s"]
    nearness = 0.0 if collision_s is None else max(3.0 - collision_s, 0.0)
    return event["level"] == "high", nearness, event["peak_score"]


def _moments(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first event of each track."""
    first: dict[int, dict[str, Any]] = {}
    for event in events:
        first.setdefault(event["track"], event)
    return list(first.values())[:_MOMENTS]


def _figure(value: Any, digits: int = 2) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)


def _words(name: Any) -> str:
    spelled = {"ap": "AP", "f1": "F1", "lidar": "LiDAR", "iou": "IoU", "spearman": "Spearman"}
    units = {"m": "(m)", "mps": "(m/s)", "s": "(s)"}
    return " ".join((spelled | units).get(word, word) for word in str(name).split("_"))
