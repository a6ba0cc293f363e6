"""Telling an agent's points from those of what hides it and what stands behind it."""

import numpy as np
import torch
from scipy import ndimage

from drivesal_ros.agents import boxes
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, OUTLINE_POINTS, Rows, evenly
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.view import View
from drivesal_ros.settings.vehicle import VehicleSettings

_CLEARANCE_M = 0.22  # lower points are the road's
_MAX_POINTS = 30_000
_COLUMN_SAMPLES, _BOX_SAMPLES = 768, 192
_MARGIN = 0.15  # of a box, beside and above it: what goes on into it is not the agent
_RANGE_BINS, _COLUMNS = 200, 12
_CELL_WIDTH_M = 0.4
# The most that each AgentClass extends along the line of sight.
_DEPTH_M = np.array([4.0, 5.4, 14.0, 14.0, 2.3, 2.0, 0.9, 0.8, 0.6])
# Fine enough to part cars that stand side by side; coarser for the long flanks of heavy vehicles.
_BINS_PER_LOG = np.array([110, 100, 65, 65, 110, 110, 110, 110, 110])
_TOUCHING = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))


class StandingPoints:
    """A view's points that are neither road nor the ego car, in order of image column."""

    def __init__(self, view: View, vehicle: VehicleSettings) -> None:
        assert view.camera is not None
        x_m, y_m = view.points_m[:, 0], view.points_m[:, 1]
        own = (x_m < vehicle.front_m) & (x_m > -vehicle.rear_m) & (y_m.abs() < vehicle.width_m / 2)
        kept = ((view.height_m > _CLEARANCE_M) & ~own).nonzero()[:, 0]
        kept = kept[:: 1 + len(kept) // _MAX_POINTS]
        self._columns_px, order = view.pixels_px[:, 0][kept].sort(stable=True)
        kept = kept[order]
        self._rows_px = view.pixels_px[:, 1][kept]
        self.ground_m = torch.stack([x_m[kept], y_m[kept]], dim=1)
        self.height_m = view.height_m[kept]
        self.eye_m = view.camera.position_m[:2]

    def __len__(self) -> int:
        return len(self.height_m)

    def sample(self, box_px: Floats) -> tuple[Floats, Floats, Floats, Ints]:
        """For each box, K of its points from left to right, repeated if it has fewer.

        Gives their pixels (N, K, 2), places (N, K, 2) and heights, and how many there are.
        """
        left, top, right, bottom = self._columns_px.new_tensor(box_px.T[..., None]).contiguous()
        first, end = (torch.searchsorted(self._columns_px, side) for side in (left, right))
        steps = torch.arange(_COLUMN_SAMPLES, device=first.device)
        index = first + (steps * ((end - first) / _COLUMN_SAMPLES).clamp(min=1)).long()
        inside = index < end
        index = index.clamp(max=len(self) - 1)
        rows_px = self._rows_px.take(index)
        running = (inside & (rows_px >= top) & (rows_px <= bottom)).cumsum(dim=1)
        count = running[:, -1:]
        ranks = steps[:_BOX_SAMPLES] * count // _BOX_SAMPLES + 1
        index = index.gather(1, torch.searchsorted(running, ranks).clamp(max=_COLUMN_SAMPLES - 1))
        columns = self._columns_px, self._rows_px, *self.ground_m.unbind(1), self.height_m
        taken = [column.take(index) for column in columns] + [count.expand_as(index).float()]
        host = torch.stack(taken, dim=-1).cpu().numpy()
        return host[..., :2], host[..., 2:4], host[..., 4], host[:, 0, 5].astype(int)


def find_points(
    rows: Rows, points: StandingPoints, expected_m: Floats, std: Floats, others: Rows | None = None
) -> None:
    """Fill in each sighting's points, looking within a share `std` of the expected range.

    Points that are the `others`' are left to them.
    """
    if not len(rows) or not len(points):
        return
    box_px, kind = rows["box_px"], rows["kind"]
    wider_px = boxes.inner(box_px, (-_MARGIN, -_MARGIN, 1 + _MARGIN, 1))
    pixels_px, ground_m, height_m, count = points.sample(wider_px)
    range_m = np.hypot(*np.moveaxis(ground_m - points.eye_m.astype(np.float32), -1, 0))
    size_px = boxes.extents(box_px).clip(1e-3)
    across = (pixels_px[..., 0] - box_px[:, :1]) / size_px[:, :1]
    inside = (np.abs(across - 0.5) < 0.53) & (pixels_px[..., 1] > box_px[:, 1:2])
    weight = inside * (count > 0)[:, None] * (1.3 - 4 * (across - 0.5) ** 2)

    label = _clusters(rows, across, range_m, expected_m)
    surprise = np.log(range_m.clip(0.1) / expected_m[:, None]) / std[:, None]
    # The expected range is the near side's, and the rest lies behind it.
    slack = (np.minimum(_DEPTH_M[kind], 5) / 3 / expected_m / std)[:, None]
    surprise -= surprise.clip(0, slack)
    weight *= (np.abs(surprise) < np.where(IS_SIGNAL[kind], 2.2, 4.5)[:, None]) / (
        1 + surprise**2 / 4
    ) ** 2

    # A light gives few points, and the trees or walls behind it many.
    weight *= np.where(IS_SIGNAL[kind, None], np.exp(-1.2 * surprise.clip(0)), 1)

    member, near_m = _best_cluster(kind, label, weight, inside, range_m)
    rows["range_m"], rows["count"] = near_m, member.sum(axis=1)
    taken = _taken(rows, others, pixels_px, range_m)
    if taken.any():
        member, near_m = _best_cluster(
            kind, label, weight * (1 - 0.9 * taken), inside, range_m, taken
        )
        rows["borrowed"] = (member & taken).sum(axis=1) > 0.8 * member.sum(axis=1)

    rows["range_m"] = near_m
    rows["count"] = np.ceil(member.mean(axis=1) * count)
    # The highest beam may pass well under the top.
    rows["height_m"] = np.where(member, height_m, 0).max(axis=1)
    highest_px = np.where(member, pixels_px[..., 1], box_px[:, 3:]).min(axis=1)
    tall_m = -np.diff(rows["slopes"])[:, 0] * near_m
    rows["height_m"] += 0.8 * tall_m * (highest_px - box_px[:, 1]) / size_px[:, 1]
    rows["height_m"] = np.where(IS_SIGNAL[kind], tall_m, rows["height_m"])
    # Bonnets, windows and mirrors lie off a vehicle's outline, so its lower body is preferred.
    body = member & (height_m < np.where(kind == 1, 1.15, 3.0)[:, None])
    enough = IS_VEHICLE[kind] & (body.sum(axis=1) > 0.4 * member.sum(axis=1))
    chosen = evenly(np.where(enough[:, None], body, member), OUTLINE_POINTS)
    each = np.arange(len(rows))[:, None]
    rows["outline_m"] = ground_m[each, chosen]

    ends, ends_m = across[each, chosen[:, [0, -1]]], range_m[each, chosen[:, [0, -1]]]
    for side, sign in enumerate((-1, 1)):
        beyond = sign * (across - ends[:, side, None])
        hides = (beyond > -0.03) & (beyond < _MARGIN) & (range_m < ends_m[:, side, None] - 0.5)
        hides &= pixels_px[..., 1] < box_px[:, 1:2] + 0.5 * size_px[:, 1:]  # or we see over it
        rows["blocked"][:, side] |= (hides & ~member).sum(axis=1) >= 3


def _clusters(rows: Rows, across: Floats, range_m: Floats, expected_m: Floats) -> Ints:
    """Labels (N, K) of points that touch, seen from above, on a grid in each box's frustum."""
    bins_per_log = _BINS_PER_LOG[rows["kind"], None]
    ring = (np.log1p(range_m / 25) * bins_per_log).astype(int).clip(0, _RANGE_BINS - 1)
    columns = (rows["width_rad"] * expected_m / _CELL_WIDTH_M).clip(1, _COLUMNS)[:, None]
    column = ((across + _MARGIN) / (1 + 2 * _MARGIN) * columns).astype(int).clip(0, _COLUMNS - 1)
    cell = (np.arange(len(rows))[:, None] * _COLUMNS + column) * _RANGE_BINS + ring
    grid = np.zeros((len(rows), _COLUMNS, _RANGE_BINS), bool)
    grid.ravel()[cell] = True
    return ndimage.label(grid, _TOUCHING)[0].ravel()[cell]


def _best_cluster(
    kind: Ints,
    label: Ints,
    weight: Floats,
    inside: Bools,
    range_m: Floats,
    taken: Bools | None = None,
) -> tuple[Bools, Floats]:
    """The points of the cluster that fills each box best and ends with it, and its near side."""
    mass = np.bincount(label.ravel(), weight.ravel())
    within = np.bincount(label.ravel(), inside.ravel())
    beyond = np.bincount(label.ravel()) - within
    merit = (mass * within / (within + 3 * beyond + 1e-9))[label]
    each = np.arange(len(label))
    best = merit.argmax(axis=1)
    member = (label == label[each, best, None]) & inside & (merit > 1)
    if taken is not None:
        own = member & ~taken
        member = np.where((own.sum(axis=1) >= 0.2 * member.sum(axis=1))[:, None], own, member)
    # A cluster that is too deep has run into a wall or a neighbour.
    ordered_m = np.sort(np.where(member, range_m, 1e3), axis=1)
    total = member.sum(axis=1)
    depth_m = _DEPTH_M[kind]
    near_m = np.maximum(ordered_m[each, total // 25], ordered_m[each, total // 3] - 0.7 * depth_m)
    member &= (range_m > near_m[:, None] - 0.3) & (range_m < (near_m + depth_m)[:, None])
    return member, near_m


def _taken(rows: Rows, others: Rows | None, pixels_px: Floats, range_m: Floats) -> Bools:
    """Which points (N, K) lie in the box and at the range of an agent that stands in front."""
    owners = rows if others is None else others
    box_px = owners["box_px"]
    # Where the image's bottom cuts both boxes, the taller is in front.
    front = box_px[:, 3] + 0.1 * boxes.extents(box_px)[:, 1] + 10 * owners["confidence"]
    front -= owners["range_m"]
    pairs = (boxes.shared_areas(rows["box_px"], box_px) > 0) & (owners["count"] > 0)
    pairs &= ~IS_SIGNAL[rows["kind"], None] & ~IS_SIGNAL[owners["kind"]]
    if others is None:
        pairs &= front > front[:, None]
    row, owner = np.nonzero(pairs)
    u_px, v_px, (left, top, right, _) = *pixels_px[row].T, box_px[owner].T
    behind_m = range_m[row].T - owners["range_m"][owner]
    theirs = (u_px > left) & (u_px < right) & (v_px > top) & (behind_m > -0.3)
    theirs &= behind_m < np.minimum(0.85 * _DEPTH_M[owners["kind"][owner]], 6)
    return (np.arange(len(rows))[:, None] == row).astype(np.float32) @ theirs.T > 0
