"""Finding the examples in a folder: images with or without fixations, BDD-A, DR(eye)VE, a bag."""

import csv
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency.images import images_in, read_image
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.training.saliency import videos
from drivesal_ros.training.saliency.examples import FIXATION_SIGMA, GAZE_SIZE, Example, identity_of


def find_examples(folder: Path, every_s: float = 1.0, min_speed_kmh: float = 0.0) -> list[Example]:
    """All examples of a folder. Videos and bags give one `every_s`."""
    if not folder.is_dir():
        raise DrivesalError(f"{folder} is not a folder. docs/saliency.md lists the layouts.")
    if (folder / "fixations.csv").is_file():
        examples = _with_fixations(folder)
    elif (folder / "metadata.yaml").is_file():
        examples = videos.bag_examples(folder, every_s)
    else:
        examples = videos.bdda_examples(folder, every_s, min_speed_kmh)
        examples += videos.dreyeve_examples(folder, every_s, min_speed_kmh)
        examples = examples or [
            Example(path.stem, str(path), identity_of(path), partial(_still, path))
            for path in images_in(folder)
        ]
    if not examples:
        raise DrivesalError(f"{folder} gives no examples. docs/saliency.md lists the layouts.")
    return examples


def _still(path: Path, _count: int) -> list[Pixels]:
    return [read_image(path)]


def _with_fixations(folder: Path) -> list[Example]:
    table = folder / "fixations.csv"
    points_px = defaultdict(list)
    with table.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = csv.DictReader(file)
        try:
            for row in rows:
                points_px[folder / "images" / row["image"]].append(
                    (float(row["y"]), float(row["x"]))
                )
        except (KeyError, TypeError, ValueError, csv.Error) as error:
            raise DrivesalError(
                f"{table}, line {rows.line_num}: expected the columns image, x and y, in pixels."
            ) from error
    if missing := [path for path in points_px if not path.is_file()]:
        raise DrivesalError(f"{table} names {missing[0]}, which does not exist.")
    return [
        Example(
            path.stem,
            str(path),
            identity_of(path, table),
            partial(_still, path),
            partial(_blurred, path, np.array(points)),
            partial(_counts, path, np.array(points)),
        )
        for path, points in sorted(points_px.items())
    ]


def _counts(path: Path, points_px: Floats) -> Floats:
    height_px, width_px = read_image(path).shape[:2]
    counts, _ = np.histogramdd(points_px, GAZE_SIZE, [(0, height_px), (0, width_px)])
    if not counts.any():
        raise DrivesalError(f"No fixation of {path} lies on it. Give x and y in its pixels.")
    return counts.astype(np.float32)


def _blurred(path: Path, points_px: Floats) -> Floats:
    return gaussian_filter(_counts(path, points_px), FIXATION_SIGMA)
