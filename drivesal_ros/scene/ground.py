"""The road surface under a cloud: a plane, and a stiff sheet on it that follows slopes."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import torch
from scipy.linalg import solveh_banded
from torch import Tensor
from torch.nn import functional

from drivesal_ros.scene.arrays import Floats

_NODES = 19  # of the sheet, along each axis
_CELLS = 64  # along each axis; each gives its lowest point
_FINE_M, _REACH_M = 12.0, 100.0  # nodes and cells are even near the car, and spread beyond
_MIN_CELLS = 12
_PLANE_TOLERANCES_M = (2.0, 1.0, 0.5, 0.3)
_SHEET_TOLERANCES_M = (0.4, 0.2, 0.1)
_STIFFNESS = 0.25


@dataclass(frozen=True, eq=False)
class Ground:
    """The height of the road in `base_link`."""

    plane: Floats = field(default_factory=lambda: np.zeros(3))  # slope in x and y, and height
    sheet_m: Floats = field(default_factory=lambda: np.zeros((_NODES, _NODES)))  # [y, x]

    def height_m(self, ground_m: Tensor) -> Tensor:
        """The road's z under points (..., 2)."""
        sheet_m = functional.grid_sample(
            ground_m.new_tensor(self.sheet_m)[None, None],
            _warp(ground_m).reshape(1, 1, -1, 2),
            align_corners=True,
        )
        slope_x, slope_y, height_m = self.plane.tolist()
        plane_m = slope_x * ground_m[..., 0] + slope_y * ground_m[..., 1] + height_m
        return plane_m + sheet_m.reshape(plane_m.shape)

    def heights_of(self, ground_m: Floats) -> Floats:
        """`height_m` for a few points on the host."""
        return self.height_m(torch.tensor(ground_m)).numpy()


def least_in_cells(cell: Tensor, value_m: Tensor, cells: int) -> Tensor:
    """The index of the point with the least value in each cell that has one."""
    count, empty = len(cell), torch.iinfo(torch.int64).max
    key = ((value_m.clamp(-1e3, 1e3) + 1e3) * 1e3).long() * count
    key += torch.arange(count, device=cell.device)
    least = key.new_full((cells,), empty).scatter_reduce_(0, cell, key, "amin")
    return least[least != empty] % max(count, 1)


def fit_ground(points_base_m: Tensor) -> Ground:
    """The ground under points (N, 3). With too few of them, the plane z = 0."""
    points_m = points_base_m[:: 1 + len(points_base_m) // 20_000]
    column, row = ((_warp(points_m[:, :2]) + 1) * (_CELLS / 2 - 1e-3)).long().unbind(1)
    cell, z_m = row * _CELLS + column, points_m[:, 2]
    lowest = least_in_cells(cell, z_m, _CELLS**2)
    if len(lowest) < _MIN_CELLS:
        return Ground()
    top_m = z_m.new_full((_CELLS**2,), -torch.inf).scatter_reduce_(0, cell, z_m, "amax")
    samples = torch.column_stack([points_m[lowest], top_m[cell[lowest]]]).cpu().double()
    x_m, y_m, low_m, high_m = samples.numpy().T
    # Where something stands, the lowest point may be its underside.
    trust = np.where(high_m - low_m < 0.3, 1.0, 0.15)

    terms = np.column_stack([x_m, y_m, np.ones(len(x_m))])
    plane, near = np.zeros(3), trust / (1 + (x_m**2 + y_m**2) / 20**2)
    for tolerance_m in _PLANE_TOLERANCES_M:
        weighted = terms.T * near * _belief(low_m - terms @ plane, tolerance_m)
        plane = np.linalg.solve(weighted @ terms + np.diag([20, 20, 0.5]), weighted @ low_m)
    at = (_warp(samples[:, :2]).numpy() + 1) * ((_NODES - 1) / 2 - 1e-6)
    return Ground(plane, _fit_sheet(at, low_m - terms @ plane, trust))


def _warp(ground_m: Tensor) -> Tensor:
    """From metres to -1..1."""
    ground_m = ground_m.contiguous()
    squeezed = torch.log1p(ground_m.abs() / _FINE_M) / float(np.log1p(_REACH_M / _FINE_M))
    return squeezed.clamp(max=1).copysign(ground_m)


def _belief(above_m: Floats, tolerance_m: float) -> Floats:
    """Much stands on the road, and only reflections lie under it."""
    return 1 / (1 + (above_m / np.where(above_m > 0, tolerance_m, 3 * tolerance_m)) ** 2) ** 2


def _fit_sheet(at: Floats, rise_m: Floats, trust: Floats) -> Floats:
    (column, row), (right, up) = at.astype(int).T, (at % 1).T
    steps = np.array([0, 1, _NODES, _NODES + 1])
    nodes = row * _NODES + column + steps[:, None]
    shares = np.stack([(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up])
    first, second = np.triu_indices(4)
    slots = ((steps[second] - steps[first])[:, None] * _NODES**2 + nodes[first]).ravel()
    products = shares[first] * shares[second]
    stiffness, sheet_m = _stiffness_bands(), np.zeros(_NODES**2)
    for tolerance_m in _SHEET_TOLERANCES_M:
        weight = trust * _belief(rise_m - (shares * sheet_m[nodes]).sum(axis=0), tolerance_m)
        bands = np.bincount(slots, (products * weight).ravel(), stiffness.size)
        pull = np.bincount(nodes.ravel(), (shares * weight * rise_m).ravel(), _NODES**2)
        sheet_m = solveh_banded(stiffness + bands.reshape(stiffness.shape), pull, lower=True)
    return sheet_m.reshape(_NODES, _NODES)


@cache
def _stiffness_bands() -> Floats:
    """The cost of differences between neighbouring nodes, as a banded matrix."""
    one = np.eye(_NODES)
    line = np.diff(one, axis=0).T @ np.diff(one, axis=0)
    full = _STIFFNESS * (np.kron(one, line) + np.kron(line, one)) + 1e-3 * np.eye(_NODES**2)
    return np.array([np.pad(full.diagonal(-band), (0, band)) for band in range(_NODES + 2)])
