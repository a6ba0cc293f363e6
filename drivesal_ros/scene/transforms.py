"""Rigid transforms as 4x4 matrices, named `target_from_source`."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from drivesal_ros.scene.arrays import Floats

# A level camera that looks along the vehicle's x axis.
BASE_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def rigid(translation_m: ArrayLike, rotation: Rotation) -> Floats:
    """The transform that rotates, then translates."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.as_matrix()
    matrix[:3, 3] = translation_m
    return matrix


def planar(x_m: float, y_m: float, yaw_rad: float) -> Floats:
    """The pose of a frame that stands on the ground at (x, y) with this heading."""
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    return np.array([[cos, -sin, 0, x_m], [sin, cos, 0, y_m], [0, 0, 1, 0], [0, 0, 0, 1]])


def transform_points(target_from_source: Floats, points_m: Floats) -> Floats:
    """Move points of shape (..., 3), or ground points of shape (..., 2), to the target frame."""
    axes = points_m.shape[-1]
    return points_m @ target_from_source[:axes, :axes].T + target_from_source[:axes, 3]


def wrap_angle(angle_rad: Floats) -> Floats:
    """The same angles in [-pi, pi)."""
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def box_corners(position_m: Floats, size_m: Floats, yaw_rad: Floats) -> Floats:
    """The (N, 8, 3) corners of upright boxes: the bottom face anticlockwise, then the top."""
    face = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    local = np.array([(x, y, z) for z in (-1, 1) for x, y in face]) * size_m[:, None] / 2
    cos, sin = np.cos(yaw_rad)[:, None], np.sin(yaw_rad)[:, None]
    x, y, z = np.moveaxis(local, -1, 0)
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=-1) + position_m[:, None]
