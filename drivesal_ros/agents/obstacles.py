"""Things in the ego path that only LiDAR finds."""

import cv2
import numpy as np

from drivesal_ros.agents.segments import StandingPoints
from drivesal_ros.agents.sightings import OUTLINE_POINTS, SIGHTING, Rows, evenly, sight
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.ground import Ground, least_in_cells
from drivesal_ros.scene.path import STEP_M, EgoPath
from drivesal_ros.scene.transforms import box_corners
from drivesal_ros.settings import Settings

_CELL_M, _ROWS, _COLUMNS = 0.15, 400, 200  # a grid ahead of the car, seen from above
_HEADROOM_M = 2.0  # the car passes under what is higher
_JOINED = np.ones((5, 5), np.uint8)  # cells: things this close are one structure
_LONGEST_M, _WIDEST_M = 4.5, 12.0  # along the path and across it; more is a wall or a hedge
_POST_M, _POST_GAP_M = 0.3, 4.0
_SWERVE_S = 1.0  # a post that is nearer than this is in the way, whatever it lines
_STEADY_RADPS = 0.03
_MAX_OBSTACLES = 16


def find_obstacles(
    points: StandingPoints,
    camera: Camera,
    ground: Ground,
    path: EgoPath,
    ego: EgoState,
    steering_radps: float,
    settings: Settings,
) -> Rows:
    """Sightings of class `other` for all that stands by itself where the car is sure to go.

    `steering_radps` is how far the yaw rate has changed of late.
    """
    row, column = (points.ground_m / _CELL_M).unbind(1)
    column = column + _COLUMNS / 2
    near = (row > 0) & (row < _ROWS) & (column > 0) & (column < _COLUMNS)
    near = (near & (points.height_m < _HEADROOM_M)).nonzero()[:, 0]
    cell = row[near].long() * _COLUMNS + column[near].long()
    highest = near[least_in_cells(cell, -points.height_m[near], _ROWS * _COLUMNS)]
    ground_m, height_m = (
        points.ground_m[highest].cpu().numpy(),
        points.height_m[highest].cpu().numpy(),
    )

    along_m, aside_m, _ = path.locate(ground_m)
    half_m = settings.vehicle.width_m / 2 - _path_doubt_m(path, along_m, ego, steering_radps)
    in_path = (np.abs(aside_m) < half_m) & (along_m > settings.vehicle.front_m)
    in_path &= height_m > settings.agents.obstacle_min_height_m + 0.003 * along_m
    if not in_path.any():
        return np.zeros(0, SIGHTING)

    cells = (ground_m / _CELL_M + [0, _COLUMNS / 2]).astype(int)
    cells -= cells.min(axis=0)
    grid = np.zeros(cells.max(axis=0) + 1, np.uint8)
    grid[tuple(cells.T)] = 1
    _, labels = cv2.connectedComponents(cv2.dilate(grid, _JOINED), connectivity=4)
    label = labels[tuple(cells.T)].astype(int)
    member = label == np.unique(label[in_path])[:_MAX_OBSTACLES, None]
    length_m, width_m = _extent(member, along_m), _extent(member, aside_m)
    blocked_m = _extent(member & in_path, aside_m)
    # What lines the road only brushes the path, or slants across it where the path is wrong.
    compact = (length_m < _LONGEST_M) & (width_m < _WIDEST_M)
    compact &= (width_m < 3) | ((length_m < 0.5 * width_m) & (blocked_m > 0.5))
    post = np.maximum(length_m, width_m) <= _POST_M
    if post.any():
        bending = np.abs(path.heading_rad[int(10 / STEP_M)]) > 0.05
        at_m = (member @ ground_m) / member.sum(axis=1, keepdims=True)
        far = at_m[:, 0] > settings.vehicle.front_m + np.fmax(ego.speed_mps * _SWERVE_S, 4)
        compact &= ~(post & (bending | (far & _in_a_row(at_m, ground_m, label))))
    member = member[compact & (member.sum(axis=1) >= 2)]

    outline_m = ground_m[evenly(member, OUTLINE_POINTS)].astype(float)
    top_m = np.where(member, height_m, 0).max(axis=1)
    low_m, high_m = outline_m.min(axis=1), outline_m.max(axis=1)
    centre_m = (low_m + high_m) / 2
    position_m = np.column_stack([centre_m, ground.heights_of(centre_m) + top_m / 2])
    size_m = np.column_stack([high_m - low_m + _CELL_M, top_m])
    box_px = camera.boxes_of(box_corners(position_m, size_m, np.zeros(len(size_m))))
    seen = np.isfinite(box_px[:, 0])
    rows = sight(Agents.of(seen.sum(), box_px=box_px[seen], confidence=0.5), camera, ground)
    rows["outline_m"], rows["height_m"] = outline_m[seen], top_m[seen]
    rows["count"] = 4 * member[seen].sum(axis=1)
    rows["range_m"] = np.linalg.norm(rows["outline_m"] - points.eye_m, axis=2).min(axis=1)
    return rows


def _path_doubt_m(path: EgoPath, along_m: Floats, ego: EgoState, steering_radps: float) -> Floats:
    """How far the car may pass from its predicted path: more with time, bends and steering."""
    bend_m = np.abs(path.heading_rad).cumsum() * STEP_M
    reach_m = np.clip(5 * np.nan_to_num(ego.speed_mps, nan=5.0), 25, 55)
    by_bend_m = 0.4 * np.interp(along_m, np.arange(len(bend_m)) * STEP_M, bend_m)
    unsure_per_m = np.fmax(abs(steering_radps) - _STEADY_RADPS, 0) / np.fmax(ego.speed_mps, 3)
    return by_bend_m + unsure_per_m * along_m**2 / 2 + (along_m / reach_m) ** 4


def _in_a_row(at_m: Floats, ground_m: Floats, label: Ints) -> Bools:
    """Which places (N, 2) have other posts before or after them, as bollards along a bend do."""
    count = np.bincount(label).clip(1)
    centre_m = np.column_stack([np.bincount(label, axis_m) / count for axis_m in ground_m.T])
    spread_m = np.sqrt(np.bincount(label, ((ground_m - centre_m[label]) ** 2).sum(axis=1)) / count)
    offset_m = centre_m[spread_m < _POST_M / 2] - at_m[:, None]
    near = (np.linalg.norm(offset_m, axis=2) < _POST_GAP_M) & (np.abs(offset_m[..., 0]) > 0.5)
    return near.sum(axis=1) >= 2


def _extent(member: Bools, value_m: Floats) -> Floats:
    return np.where(member, value_m, -1e3).max(axis=1) - np.where(member, value_m, 1e3).min(axis=1)
