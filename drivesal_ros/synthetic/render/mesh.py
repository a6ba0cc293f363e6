"""Painted triangles, and the few shapes that everything is made of. Lengths are in metres."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.transforms import planar, transform_points

GLOSS, GLOW, GRAIN = 3, 4, 5  # columns of a paint, after its linear red, green and blue


def paint(rgb: ArrayLike, gloss: float = 0.0, glow: float = 0.0, grain: float = 0.0) -> Floats:
    """A surface of an sRGB colour, which may mirror, shine by itself, or be mottled."""
    return np.array([*(np.asarray(rgb) / 255) ** 2.2, gloss, glow, grain], np.float32)


@dataclass(frozen=True)
class Mesh:
    """F triangles."""

    corners_m: Floats  # (F, 3, 3)
    normals: Floats  # (F, 3, 3) at each corner, pointing in or out
    paints: Floats  # (F, 6)

    def placed(self, x_m: float, y_m: float, yaw_rad: float = 0.0, z_m: float = 0.0) -> "Mesh":
        """Turned about the vertical, then moved."""
        turn = planar(0, 0, yaw_rad)
        corners_m = transform_points(turn, self.corners_m.reshape(-1, 3)) + np.array(
            [x_m, y_m, z_m]
        )
        normals = transform_points(turn, self.normals.reshape(-1, 3))
        return Mesh(corners_m.reshape(-1, 3, 3), normals.reshape(-1, 3, 3), self.paints)

    def scaled(self, factors: ArrayLike) -> "Mesh":
        """Stretched along the axes; a negative factor mirrors."""
        by = np.asarray(factors, float)
        return Mesh(self.corners_m * by, self.normals / by, self.paints)

    def with_mirror_image(self) -> "Mesh":
        """The mesh and its reflection from left to right."""
        return join([self, self.scaled([1, -1, 1])])


def join(parts: Sequence[Mesh]) -> Mesh:
    """All the parts as one mesh."""
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Mesh(*(np.concatenate(column, dtype=np.float32) for column in columns))


def triangles(corners_m: Floats, paints: Floats) -> Mesh:
    """Flat triangles (F, 3, 3), in one paint or one each."""
    normals = unit(np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0]))
    paints = np.broadcast_to(paints, (len(corners_m), 6))
    return Mesh(corners_m, normals[:, None].repeat(3, axis=1), paints)


def polygon(outline_m: ArrayLike, surface: Floats) -> Mesh:
    """A flat convex shape with corners (K, 3)."""
    points_m = np.asarray(outline_m, float)
    fan = [(0, corner, corner + 1) for corner in range(1, len(points_m) - 1)]
    return triangles(points_m[np.array(fan)], surface)


# Two triangles on each face of a unit cube: the three upper faces, then the three lower.
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]]) / 2
_CUBE = np.array(
    [np.insert(_SQUARE, axis, side, axis=1) for side in (0.5, -0.5) for axis in range(3)]
).reshape(6, 2, 3, 3)


def boxes(centres_m: ArrayLike, size_m: ArrayLike, surface: Floats) -> Mesh:
    """Boxes along the axes, at one centre or many. One with a side of zero is a single face."""
    centres_m, size_m = np.broadcast_arrays(np.reshape(centres_m, (-1, 3)), np.asarray(size_m))
    flat = np.flatnonzero(~size_m.any(axis=0))
    cube = (_CUBE[flat] if len(flat) else _CUBE).reshape(-1, 3, 3)
    corners_m = centres_m[:, None, None] + cube * size_m[:, None, None]
    return triangles(corners_m.reshape(-1, 3, 3), surface)


def grid(xs: ArrayLike, ys: ArrayLike, zs: ArrayLike) -> Floats:
    """Every combination of the coordinates, as points (N, 3)."""
    return np.stack(np.meshgrid(xs, ys, zs), axis=-1).reshape(-1, 3)


def sheet(points_m: Floats, paints: Floats) -> Mesh:
    """The smooth surface through a net of points (R, K, 3), in one paint or (R - 1, K - 1, 6)."""
    normals = unit(np.cross(np.gradient(points_m, axis=0), np.gradient(points_m, axis=1)))

    def split(net: Floats) -> Floats:
        a, b, c, d = net[:-1, :-1], net[1:, :-1], net[1:, 1:], net[:-1, 1:]
        return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)

    cells = np.broadcast_to(paints, (points_m.shape[0] - 1, points_m.shape[1] - 1, 6))
    return Mesh(split(points_m), split(normals), cells.reshape(-1, 6).repeat(2, axis=0))


def blob(centre_m: ArrayLike, size_m: ArrayLike, surface: Floats, roundness: float = 1.0) -> Mesh:
    """An ellipsoid, which becomes a box with soft edges as `roundness` nears zero."""
    up, around = np.meshgrid(np.linspace(-1.56, 1.56, 9), np.linspace(0, 2 * np.pi, 13))
    ball = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    shape = np.sign(ball.round(6)) * np.abs(ball) ** roundness
    return sheet(shape * size_m / 2 + centre_m, surface)


def tube(path_m: ArrayLike, radii_m: ArrayLike, surface: Floats, sides: int = 10) -> Mesh:
    """A round limb or pipe through points (R, 3), closed at both ends."""
    path = np.asarray(path_m, float)
    along = unit(np.gradient(path, axis=0))
    least_used = np.eye(3)[np.abs(along).max(axis=0).argmin()]
    first = unit(np.cross(along, least_used))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    rings = np.cos(angle) * first[:, None] + np.sin(angle) * np.cross(along, first)[:, None]
    rings = path[:, None] + rings * np.reshape(radii_m, (-1, 1, 1))
    ends = [polygon(ring[:-1], surface) for ring in rings[[0, -1]]]
    return join([sheet(rings, surface), *ends])


def unit(vectors: Floats) -> Floats:
    """Vectors (..., 3) scaled to length one."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-20)[..., None]
