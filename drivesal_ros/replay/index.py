"""A fleet's events as one Parquet table, and a page that leads to each run's report."""

import heapq
import json
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.parquet as pq

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.events import SCHEMA, events_of
from drivesal_ros.replay.folder import staged
from drivesal_ros.replay.job import read_metrics
from drivesal_ros.replay.lines import read_lines

FORMAT_VERSION = 1
INDEX_FILES = ("events.parquet", "index.html", "fleet.json")
_MOST_ON_PAGE = 300  # of each class and level, so that common events never crowd out rare ones


def write_index(out: Path, errors: dict[str, str]) -> dict[str, str]:
    """Index every finished run under `out`. Returns `errors`, by bag, with any that it met."""
    runs, errors = [], dict(errors)
    shown: dict[tuple[str, str], list[dict[str, Any]]] = {}
    with staged(out, INDEX_FILES, overwrite=True) as stage:
        with pq.ParquetWriter(stage / "events.parquet", SCHEMA) as table:
            for folder in sorted(path.parent for path in out.glob("[!.]*/metrics.json")):
                try:
                    run, events = _read_run(folder)
                except (DrivesalError, OSError, KeyError) as error:
                    errors[str(folder)] = f"{folder} is damaged ({error}). Pass --overwrite."
                    continue
                runs.append(run)
                table.write_table(pa.Table.from_pylist(events, SCHEMA))
                for event in events:
                    shown.setdefault((event["class"], event["level"]), []).append(event)
                shown = {key: _strongest(group, _MOST_ON_PAGE) for key, group in shown.items()}
        fleet = {"format_version": FORMAT_VERSION, "runs": runs, "failed": errors}
        (stage / "fleet.json").write_text(json.dumps(fleet, indent=1) + "\n", "utf-8")
        events = [event for group in shown.values() for event in group]
        source = Path(__file__).with_name("index.html").read_text("utf-8")
        page = jinja2.Template(source, autoescape=True).render(
            **fleet,
            events=_strongest(events, len(events)),
            total=sum(sum(run["events"].values()) for run in runs),
        )
        (stage / "index.html").write_text(page, "utf-8", errors="replace")
    return errors


def _read_run(folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    metrics = read_metrics(folder) or {}
    frames = (frame for _, frame in read_lines(folder / "agents.jsonl"))
    where = {"bag": metrics["bag"].encode(errors="replace").decode(), "run": folder.name}
    events = [where | event for event in events_of(frames, metrics["stretch"]["start_s"])]
    events.sort(key=lambda event: (event["start_s"], event["track"]))
    run = where | {key: metrics[key] for key in ("frames", "duration_s", "partial", "findings")}
    levels = Counter(event["level"] for event in events)
    return run | {"events": dict(levels)}, events


def _strongest(events: list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    return heapq.nlargest(count, events, key=lambda event: event["peak_score"])
