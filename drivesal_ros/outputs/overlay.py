"""The camera image with saliency, ranked boxes and captions drawn on it."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from drivesal_ros.outputs.lettering import Rgb, lettering, line_height_px, paragraph, paste
from drivesal_ros.scene.arrays import Ints, Pixels
from drivesal_ros.scene.result import Ranking, Result
from drivesal_ros.scene.vocabulary import AgentClass, Level
from drivesal_ros.settings.outputs import OutputSettings

LEVEL_RGB: dict[Level, Rgb] = {
    Level.HIGH: (228, 38, 44),
    Level.MEDIUM: (255, 208, 40),
    Level.LOW: (62, 200, 112),
    Level.NONE: (190, 195, 202),
}
_PAPER, _INK, _FAINT_INK = (18, 21, 27), (236, 239, 244), (158, 166, 178)
_NARROWEST_PX = 960  # smaller images are enlarged, to leave room for text
_MOST_LABELS = 30
_DEFAULTS = OutputSettings()


def draw_overlay(image_rgb: Pixels, result: Result, settings: OutputSettings = _DEFAULTS) -> Pixels:
    """A new picture, whose size follows from the image's size and the settings alone.

    A level shows in a box's colour, in the weight of its line and in its label.
    """
    width_px = min(max(image_rgb.shape[1], _NARROWEST_PX), settings.overlay_width_px)
    scale = width_px / max(image_rgb.shape[:2])
    picture = _resized(image_rgb, scale)
    text_px = max(round(width_px / 90), 13)

    ranking = result.ranking
    _add_heat(picture, result.saliency, settings.overlay_saliency_opacity)
    source_px = np.tile(result.image_size_px, 2)
    size_px = np.tile(picture.shape[1::-1], 2)
    rows = np.flatnonzero(np.isfinite(ranking.agents.box_px).all(axis=1))
    boxes_px = (ranking.agents.box_px[rows] * size_px / source_px).clip(0, size_px - 1)
    _draw_agents(picture, ranking, rows, boxes_px.round().astype(int), text_px)

    panel = _panel(result, width_px, text_px, settings.overlay_caption_lines)
    margin_px = width_px - picture.shape[1]
    if margin_px:
        picture = np.pad(picture, [(0, 0), (margin_px // 2, margin_px - margin_px // 2), (0, 0)])
    return np.vstack([picture, panel])


def place_labels(
    boxes_px: Ints, sizes_px: Sequence[tuple[int, int]], canvas_px: tuple[int, int]
) -> list[tuple[int, int] | None]:
    """Each label's left and top, near its box and clear of earlier labels; None without room.

    Of the free places it takes a near one that hides little of the labelled boxes.
    """
    taken = np.empty((0, 4), int)
    places: list[tuple[int, int] | None] = []
    for (left, top, right, bottom), (width, height) in zip(boxes_px, sizes_px, strict=True):
        away = np.arange(7) * (height + 2)
        tops = np.concatenate([top - height - away, bottom + away, [top]])
        lefts = np.array([left, right - width, right + 2, left - width - 2])
        detour = np.concatenate([away, away + height / 2, [height]])[:, None] + [0, 1, 12, 13]
        corners = np.stack(np.meshgrid(lefts, tops), axis=-1).reshape(-1, 2)
        inside = corners.clip(0, np.maximum(np.subtract(canvas_px, (width, height)), 0))
        options = np.hstack([inside, inside + np.array([width, height])])
        hidden = _overlaps(options, boxes_px).max(axis=1) / (width * height)
        cost = detour.ravel() + np.abs(inside - corners)[:, 1] + 4 * height * hidden
        cost[_overlaps(options, taken).any(axis=1)] = np.inf
        best = options[cost.argmin()]
        if np.isfinite(cost.min()):
            taken = np.vstack([taken, best + np.array([-1, -1, 1, 1])])
        places.append((int(best[0]), int(best[1])) if np.isfinite(cost.min()) else None)
    return places


def _overlaps(these_px: Ints, those_px: Ints) -> Ints:
    low = np.maximum(these_px[:, None, :2], those_px[:, :2])
    high = np.minimum(these_px[:, None, 2:], those_px[:, 2:])
    return (high - low).clip(min=0).prod(axis=-1)


def _resized(image_rgb: Pixels, scale: float) -> Pixels:
    width_px, height_px = (max(round(side * scale), 1) for side in image_rgb.shape[1::-1])
    if scale < 0.6:
        # Averaging is only fast by a whole factor, so the rest is interpolated first.
        doubled = cv2.resize(image_rgb, (2 * width_px, 2 * height_px))
        halved = cv2.resize(doubled, (width_px, height_px), interpolation=cv2.INTER_AREA)
        return np.asarray(halved, np.uint8)
    return np.asarray(cv2.resize(image_rgb, (width_px, height_px)), np.uint8)


@lru_cache(maxsize=4)
def _heat_tables(opacity: float) -> tuple[Pixels, Pixels]:
    """For each saliency value, the share of the image that is kept and the light that is added."""
    value = np.linspace(0, 1, 256)
    # Blue to magenta, so that the heat is never taken for a level.
    stops = np.array([[40, 70, 255], [150, 60, 255], [255, 70, 225]])
    rgb = np.column_stack([np.interp(value, [0, 0.5, 1], channel) for channel in stops.T])
    alpha = opacity * np.interp(value, [0.06, 0.5, 1], [0, 0.7, 1])[:, None]
    kept = np.repeat(255 * (1 - alpha), 3, axis=1)
    return kept.round().astype(np.uint8)[:, None], (rgb * alpha).astype(np.uint8)[:, None]


def _add_heat(picture: Pixels, saliency: Pixels, opacity: float) -> None:
    heat = cv2.cvtColor(cv2.resize(saliency, picture.shape[1::-1]), cv2.COLOR_GRAY2RGB)
    kept, added = _heat_tables(opacity)
    cv2.multiply(picture, cv2.LUT(heat, kept), picture, scale=1 / 255)
    cv2.add(picture, cv2.LUT(heat, added), picture)


def _draw_agents(
    picture: Pixels, ranking: Ranking, rows: Ints, boxes_px: Ints, text_px: int
) -> None:
    for row, box in zip(rows[::-1].tolist(), boxes_px[::-1].tolist(), strict=True):
        level = Level(ranking.level[row])
        # OpenCV's thick lines come in odd widths only, so each pixel of weight is one rectangle.
        for out in range(round(max(level, 1) * max(text_px / 16, 1))):
            corners = (box[0] - out, box[1] - out), (box[2] + out, box[3] + out)
            cv2.rectangle(picture, *corners, LEVEL_RGB[level])

    labelled = np.flatnonzero(ranking.level[rows] > Level.NONE)[:_MOST_LABELS]
    rows, boxes_px = rows[labelled], boxes_px[labelled]
    labels = [_label(ranking, row, text_px, named=ranking.level[row] > Level.LOW) for row in rows]
    sizes_px = [(label.shape[1], label.shape[0]) for label in labels]
    places = place_labels(boxes_px, sizes_px, (picture.shape[1], picture.shape[0]))
    for row, box, size_px, place in zip(rows, boxes_px, sizes_px, places, strict=True):
        if place is not None:
            end = np.add(place, np.floor_divide(size_px, 2)).clip(box[:2], box[2:])
            start = end.clip(place, np.add(place, size_px))
            rgb = LEVEL_RGB[Level(ranking.level[row])]
            cv2.line(picture, start.tolist(), end.tolist(), rgb, 1, cv2.LINE_AA)
    for label, place in zip(labels, places, strict=True):
        if place is not None:
            paste(picture, label, *place)


def _label(ranking: Ranking, row: int, text_px: int, named: bool = False) -> Pixels:
    level = Level(ranking.level[row])
    name = AgentClass(ranking.agents.kind[row]).name.lower().replace("_", " ")
    text = f"{row + 1} {level.name}" + (f" {name}" if named else "")
    ink = (255, 255, 255) if level is Level.HIGH else _PAPER
    return lettering(text, text_px, ink, LEVEL_RGB[level], bold=True)


def _panel(result: Result, width_px: int, text_px: int, line_count: int) -> Pixels:
    """A line on the ego car and the inputs, then as many whole captions as fit, in rank order."""
    ranking, gap_px = result.ranking, text_px // 3
    step_px = line_height_px(text_px) + gap_px // 2
    row_of_paper = np.full((1, width_px, 3), _PAPER, np.uint8)
    panel = row_of_paper.repeat((line_count + 1) * step_px + 2 * gap_px, axis=0)
    indent_px = 6 * text_px + 2 * gap_px
    captioned = [(row, caption) for row, caption in enumerate(ranking.captions) if caption]
    used = shown = 0
    for row, caption in captioned:
        lines = paragraph(caption, text_px, _INK, _PAPER, width_px - indent_px - gap_px)
        if used + len(lines) > line_count:
            break
        paste(panel, _label(ranking, row, text_px), gap_px, gap_px + (used + 1) * step_px)
        for line in lines:
            used += 1
            paste(panel, line, indent_px, gap_px + used * step_px)
        shown += 1
    status = _status(result, len(captioned) - shown)
    paste(panel, paragraph(status, text_px, _FAINT_INK, _PAPER, width_px)[0], gap_px, gap_px)
    return panel


def _status(result: Result, more_captions: int) -> str:
    parts = [
        f"{round(result.ego.speed_mps * 3.6)} km/h" if result.ego.known else "speed unknown",
        f"going {result.path.intention.label}",
        f"agents: {len(result.ranking.agents)}",
        *([f"captions not shown: {more_captions}"] if more_captions else []),
        *([] if result.has_lidar else ["no LiDAR"]),
        *([] if result.has_calibration else ["no calibration"]),
    ]
    return " | ".join(parts)
