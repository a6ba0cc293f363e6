"""What to replay, and what an earlier replay left."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.bags.bag import bag_files
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import changed

FORMAT_VERSION = 1
OUTPUTS = ("agents.jsonl", "bag", "overlay.mp4", "report.html", "metrics.json")


@dataclass(frozen=True)
class Job:
    """One bag's replay."""

    bag: Path
    out: Path
    settings: Settings
    truth: Path | None = None
    live: bool = False
    start_s: float = 0.0
    duration_s: float | None = None
    overwrite: bool = False

    def request(self) -> dict[str, Any]:
        """The keys of `metrics.json` that say what was asked. A resumed run must match them."""
        return {
            "bag": str(self.bag.resolve()),
            "bag_bytes": sum(file.stat().st_size for file in bag_files(self.bag)),
            "mode": "live" if self.live else "offline",
            "stretch": {"start_s": self.start_s, "duration_s": self.duration_s},
            "settings": changed(self.settings),
        }


def read_metrics(folder: Path) -> dict[str, Any] | None:
    """A run's `metrics.json`; None if the run never finished."""
    path = folder / "metrics.json"
    if not path.is_file():
        return None
    try:
        metrics = json.loads(path.read_bytes())
        is_later = metrics["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DrivesalError(f"{path} is not from `drivesal replay`.") from error
    if is_later:
        raise DrivesalError(f"{path} was written by a later drivesal_ros. Upgrade to read it.")
    return metrics
