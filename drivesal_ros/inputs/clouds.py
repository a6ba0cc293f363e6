"""PointCloud2 messages as points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pointcloud2 import FIELD_TYPE_TO_NP

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.arrays import Floats

MAX_POINTS = 5_000_000
MAX_RANGE_M = 10_000.0


def decode_points(message: Any) -> Floats:
    """The (N, 3) float32 returns, without NaN, infinite or zero ones, whatever `is_dense` says."""
    rows, columns, point_step = message.height, message.width, message.point_step
    if rows * columns == 0:
        return np.empty((0, 3), np.float32)
    _check_count(rows * columns)
    data = np.frombuffer(message.data, np.uint8)
    # Drivers that filter points often leave the row step as it was, or at zero.
    packed_step = columns * point_step
    row_step = (
        packed_step if len(data) == rows * packed_step else max(message.row_step, packed_step)
    )
    if len(data) < (rows - 1) * row_step + packed_step:
        raise DrivesalError(
            f"A cloud of {rows}x{columns} points of {point_step} bytes has only {len(data)} bytes. "
            "Check the LiDAR's driver."
        )
    points_m = np.empty((3, rows, columns), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, name in enumerate("xyz"):
            dtype, offset = _field(message, name)
            values: NDArray[Any] = np.ndarray(
                (rows, columns), dtype, data, offset, (row_step, point_step)
            )
            points_m[axis] = values
    return usable_points(points_m.reshape(3, -1))


def usable_points(xyz_m: NDArray[Any]) -> Floats:
    """(3, N) coordinates as (M, 3) float32 points, without the NaN, infinite and zero ones."""
    _check_count(xyz_m.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = points_m = xyz_m.astype(np.float32, copy=False)
        range_m2 = x * x + y * y + z * z
        returned = (range_m2 > 0) & (range_m2 < MAX_RANGE_M**2)
    return np.ascontiguousarray(points_m.compress(returned, axis=1).T)


def _check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise DrivesalError(
            f"A cloud of {points:,} points is over the limit of {MAX_POINTS:,}. "
            "Use one sweep, not a map."
        )


def _field(message: Any, name: str) -> tuple[np.dtype[Any], int]:
    field = next((field for field in message.fields if field.name.lower() == name), None)
    if field is None:
        names = [field.name[:20] for field in message.fields[:12]]
        raise DrivesalError(f"A cloud has the fields {names}, but x, y and z are needed.")
    dtype = FIELD_TYPE_TO_NP.get(field.datatype)
    if dtype is None or dtype.kind != "f":
        raise DrivesalError(f"A cloud's {name} is not a float. Have the driver publish metres.")
    if field.offset + dtype.itemsize > message.point_step:
        raise DrivesalError(f"A cloud's {name} lies outside its {message.point_step}-byte points.")
    return dtype.newbyteorder(">" if message.is_bigendian else "<"), field.offset
