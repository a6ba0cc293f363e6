"""A whole oriented box from the faces that are seen."""

import numpy as np

from drivesal_ros.agents.sightings import IS_VEHICLE, Rows
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass

YAW_BINS = 60  # over half a turn, as a box looks the same from both ends
BIN_YAWS_RAD = np.arange(YAW_BINS) * np.pi / YAW_BINS
_FACE_M = 0.25  # points this near an end of the outline are on that face
_OPEN_STD_M = 3.0
# From the mean of the points that are seen to the centre, for each AgentClass but vehicles.
_BEHIND_SURFACE_M = np.array([0, 0, 0, 0, 0.3, 0.2, 0.1, 0.1, 0.0])


def axes_of(yaw_rad: Floats) -> Floats:
    """Unit vectors (..., 2, 2) along the length and the width."""
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(*yaw_rad.shape, 2, 2)


def spread_along(axes: Floats, std_m: Floats) -> Floats:
    """Covariances (N, 2, 2) with these deviations (N, 2) along the axes."""
    return (axes.transpose(0, 2, 1) * std_m[:, None] ** 2) @ axes


def yaw_evidence(rows: Rows, eye_m: Floats, yaws_rad: Floats, size_m: Floats) -> Floats:
    """Log-likelihoods (N, YAW_BINS) that each sighting's length lies along each of the yaws."""
    units = np.stack([np.cos(yaws_rad), np.sin(yaws_rad)]).astype(np.float32)
    along_m = (rows["outline_m"] - eye_m).astype(np.float32).transpose(1, 0, 2) @ units
    low_m, high_m = along_m.min(axis=0), along_m.max(axis=0)
    # In the right frame, the points hug the two faces that look towards the sensor.
    gap_m = np.abs(along_m - np.where(low_m + high_m > 0, low_m, high_m))
    gap_m = np.minimum(gap_m[..., : YAW_BINS // 2], gap_m[..., YAW_BINS // 2 :])
    hugging = np.tile((1 / (1 + (gap_m / 0.15) ** 2)).mean(axis=0), 2)
    evidence = hugging * np.minimum(rows["count"] / 4, 12)[:, None]

    width_m = np.roll(high_m - low_m, YAW_BINS // 2, axis=1)
    evidence -= (((width_m - size_m[:, 1:2] - 0.3) / 0.35).clip(0) ** 2).clip(0, 8)
    facing = np.abs(rows["direction"] @ units)
    apparent_m = size_m[:, 1:2] * facing + size_m[:, :1] * np.sqrt((1 - facing**2).clip(0))
    seen_m = rows["width_rad"] * (rows["range_m"] + size_m[:, 1] / 2)
    misfit = np.log(apparent_m / seen_m.clip(0.1)[:, None]) / 0.25
    misfit = np.where(rows["blocked"].any(axis=1, keepdims=True), misfit.clip(None, 0.5), misfit)
    return evidence - np.log1p(misfit**2)


def best_yaw_rad(evidence: Floats, yaws_rad: Floats) -> Floats:
    """The peak of each row, found between the bins."""
    best, each = evidence.argmax(axis=1), np.arange(len(evidence))
    before, peak, after = (evidence[each, (best + step) % YAW_BINS] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    return yaws_rad[best] + between * np.pi / YAW_BINS


def place(
    rows: Rows, kind: Ints, eye_m: Floats, yaw_rad: Floats, size_m: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Fit boxes of this yaw and size to the sightings.

    Gives centres (N, 2), their covariances, the extents (N, 2) of the points along the length and
    the width, and how far (0 to 1) those can be taken for the whole.
    """
    axes, range_m, size_m = axes_of(yaw_rad), rows["range_m"], size_m[:, :2]
    local_m = axes @ (rows["outline_m"] - eye_m).transpose(0, 2, 1)  # (N, axis, point)
    ends_m = np.sort(local_m, axis=2)[..., [1, -2]]  # (N, axis, end)
    extent_m = ends_m[..., 1] - ends_m[..., 0]

    # An end is a face turned to the sensor, a corner in plain view, or open.
    at_end = np.abs(local_m[:, :, None] - ends_m[..., None]) < _FACE_M
    other_m = local_m[:, ::-1, None]
    breadth_m = np.where(at_end, other_m, -1e3).max(-1) - np.where(at_end, other_m, 1e3).min(-1)
    towards = ends_m * [1, -1] > 0
    cut = (at_end[..., [1, -2]] & rows["blocked"][:, None, None]).any(axis=-1)
    # A roof that the image's border cuts is broad too, but has few points at that end.
    face = towards & (breadth_m > 0.7) & (~cut | (at_end.mean(axis=-1) > 0.3))
    # A far corner shows only if the face that leads to it is not seen edge on.
    incidence = (ends_m * [1, -1]).max(axis=-1)[:, ::-1, None] / range_m[:, None, None].clip(1)
    slack_m = (size_m - extent_m).clip(0)[..., None]
    # What is missing of the length lies beyond the end that is cut, if one is.
    missing_m = np.where((cut & ~face)[..., ::-1], np.minimum(slack_m, 0.3), slack_m)
    corner = ~cut & (towards | ((incidence > 0.2) & (missing_m < 0.3 * size_m[..., None])))
    sparse_m = (0.002 * range_m + 0.3 / np.sqrt(rows["count"].clip(1)))[:, None, None]
    std_m = np.where(corner, np.where(towards, 0.12, 0.12 + missing_m / 2) + sparse_m, _OPEN_STD_M)
    std_m = np.where(face, 0.04 + sparse_m, std_m)
    # Where neither end is plain, the body still lies behind what is seen of it.
    std_m = np.where(towards & ~(face | corner).any(axis=-1, keepdims=True), _OPEN_STD_M / 4, std_m)
    weight = std_m**-2
    centre_m = (weight * (ends_m + size_m[..., None] * [0.5, -0.5])).sum(-1) / weight.sum(-1)
    std_m = np.minimum(weight.sum(axis=-1) ** -0.5, 0.3 + 1.5 * slack_m[..., 0])
    whole = (face | corner).all(axis=-1) * (rows["count"] / 60).clip(0, 1)[:, None]

    sight = axes_of(np.arctan2(rows["direction"][:, 1], rows["direction"][:, 0]))
    measured, boxed = rows["count"] > 0, IS_VEHICLE[kind] & (rows["count"] > 0)
    half_depth_m = (np.abs(axes @ rows["direction"][..., None])[..., 0] * size_m).sum(axis=1) / 2
    behind_m = np.where(measured, _BEHIND_SURFACE_M[kind], half_depth_m)
    blob_m = rows["outline_m"].mean(axis=1) + behind_m[:, None] * rows["direction"]
    long = (kind == AgentClass.CYCLIST) | (kind == AgentClass.MOTORCYCLIST)
    blob_std_m = sparse_m[:, 0] + 0.03 + 0.04 * long[:, None] + 0.05 * extent_m.max(1)[:, None]
    blob_std_m = blob_std_m + np.outer(rows["blocked"].any(axis=1), [0.05, 0.15])
    side_m = 0.1 + range_m * (0.003 + rows["width_rad"] * (0.05 + rows["blocked"].any(axis=1) / 3))
    guess_std_m = np.column_stack([0.6 * rows["guess_std"] * range_m, side_m])
    blob_m2 = spread_along(sight, np.where(measured[:, None], blob_std_m, guess_std_m))
    return (
        np.where(boxed[:, None], eye_m + (centre_m[:, None] @ axes)[:, 0], blob_m),
        np.where(boxed[:, None, None], spread_along(axes, std_m), blob_m2),
        extent_m,
        whole,
    )
