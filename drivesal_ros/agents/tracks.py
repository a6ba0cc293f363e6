"""What is remembered of each agent, and how a sighting changes it."""

import numpy as np

from drivesal_ros.agents import belief, looks, modes, shapes
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows
from drivesal_ros.scene.agents import TYPICAL_SIZE_M
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.transforms import wrap_angle
from drivesal_ros.scene.vocabulary import AgentClass

TRACK = np.dtype(
    [
        ("id", int),  # 0 until the track is confirmed
        ("kind", int),
        ("votes", float, len(AgentClass)),
        ("confidence", float),
        ("detections", int),
        ("age_s", float),
        ("undetected_s", float),
        ("unseen_s", float),  # by the detector or by LiDAR
        ("blind_s", float),  # since it last had points
        ("astray_s", float),  # how long its detections have been at another range
        ("box_px", float, 4),
        ("z_m", float),
        ("size_m", float, 3),
        ("size_weight", float, 3),
        ("yaw_rad", float),
        ("yaw_evidence", float, shapes.YAW_BINS),
        ("seen_offset_m", float, 2),  # from the centre to the mean of its points
        ("near_offset_m", float),  # from the centre's range to the near side's
        ("range_scale", float),  # its range by LiDAR over its range by the image
        *belief.FIELDS,
        *modes.FIELDS,
        *looks.FIELDS,
    ]
)

_YAW_MEMORY_S = 0.25
_AMPLE_POINTS = 60
_LARGEST_M = np.array(
    [
        [20, 20, 5],
        [6.2, 2.1, 2.7],
        [19, 2.6, 4.2],
        [19, 2.7, 4.4],
        *TYPICAL_SIZE_M[4:] * [1, 1, 1.5],
    ]
)
# A vehicle's usual length and width follow from its height, and a narrow one is shorter.
_HEIGHTS_M, _LENGTHS_M, _WIDTHS_M = (1.5, 2.1, 2.6, 3.5), (4.25, 4.9, 5.8, 8), (1.75, 1.9, 2.1, 2.5)
_FASTER_THAN_ON_FOOT_MPS = 3.2


def begin(rows: Rows) -> Rows:
    """Blank tracks for these sightings."""
    tracks = np.zeros(len(rows), TRACK)
    tracks["kind"], tracks["confidence"] = rows["kind"], rows["confidence"]
    tracks["size_m"] = TYPICAL_SIZE_M[rows["kind"]]
    tracks["blind_s"], tracks["range_scale"] = np.inf, 1.0
    return tracks


def moving(tracks: Rows, least_mps: float) -> Bools:
    """Which tracks are surely faster than this."""
    state, covariance = modes.estimate(tracks)
    return np.hypot(state[:, 2], state[:, 3]) > least_mps + np.sqrt(covariance[:, 2, 2])


def classify(tracks: Rows, rows: Rows, ego: EgoState) -> None:
    """Count the detector's votes. It often misses the bicycle, so riders need no majority."""
    votes = 0.98 * tracks["votes"]
    votes[np.arange(len(rows)), rows["kind"]] += np.where(rows["kind"], rows["confidence"], 1e-3)
    tracks["votes"] = votes
    merit = votes * [1, 1, 1, 1, 2.5, 2.5, 1, 1, 1]
    merit[np.arange(len(rows)), tracks["kind"]] *= 1.5
    kind = merit.argmax(axis=1)
    if ego.known:
        rides = (kind == AgentClass.PEDESTRIAN) & moving(tracks, _FASTER_THAN_ON_FOOT_MPS)
        rides &= (tracks["blind_s"] < 0.3) & (tracks["age_s"] > 0.4)
        tracks["votes"][rides, AgentClass.CYCLIST] += 1.5
    # The detector calls many a van a truck.
    small = (tracks["size_m"] < [5.3, 2.3, 2.15]).all(axis=1) & (tracks["size_weight"][:, 2] > 1)
    tracks["kind"] = np.where(IS_VEHICLE[kind] & small, AgentClass.CAR, kind)
    tracks["confidence"] += 0.3 * (rows["confidence"] - tracks["confidence"])
    tracks["detections"] += 1
    tracks["undetected_s"] = 0


def measure(
    tracks: Rows,
    rows: Rows,
    eye_m: Floats,
    heading_rad: float,
    ego: EgoState,
    interval_s: float,
    cloud_age_s: float,
    cloud_is_new: bool,
) -> None:
    """Update each track's shape and motion from its sighting.

    `heading_rad` is the ego car's since the start, which holds the yaw bins still on the ground.
    """
    measured, kind = rows["count"] > 0, tracks["kind"]
    fresh = (tracks["age_s"] == 0) | (tracks["astray_s"] > 0.5)
    fresh |= measured & (tracks["blind_s"] > tracks["unseen_s"] + 2.0)
    yaw_rad = _yaw_rad(tracks, rows, eye_m, heading_rad, ego, interval_s)
    _, _, extent_m, whole = shapes.place(rows, kind, eye_m, yaw_rad, tracks["size_m"])
    size_m = _size_m(tracks, rows, extent_m, whole)
    position_m, noise_m2, *_ = shapes.place(rows, kind, eye_m, yaw_rad, size_m)

    # A glimpse of a vehicle, between others, may be of any part of it.
    glimpse = (1 - rows["count"] / 25).clip(0) + 0.4 * (rows["confidence"] == 0) * rows[
        "blocked"
    ].any(axis=1)
    glimpse += (1 - extent_m.max(axis=1) / 1.2).clip(0) * rows["blocked"].any(axis=1)
    noise_m2 += ((0.9 * glimpse * IS_VEHICLE[kind] * measured) ** 2)[:, None, None] * np.eye(2)

    # A better idea of the shape moves the centre, but that is not motion.
    as_before_m, *_ = shapes.place(rows, kind, eye_m, tracks["yaw_rad"], tracks["size_m"])
    steered = (np.abs(wrap_angle(yaw_rad - tracks["yaw_rad"])) < 0.15) & moving(tracks, 1.0)
    tracks["state"][..., :2] += ((position_m - as_before_m) * ~steered[:, None])[:, None]
    known, new = tracks[~fresh], tracks[fresh]
    repeat = np.where(measured & (not cloud_is_new), 100.0, 1.0)[:, None, None]
    trust = (rows["count"] / _AMPLE_POINTS).clip(0, 1) * (rows["confidence"] > 0)
    modes.correct(
        known, position_m[~fresh], (noise_m2 * repeat)[~fresh], trust[~fresh], cloud_age_s
    )
    modes.start(new, position_m[fresh], noise_m2[fresh], ego)
    tracks[~fresh], tracks[fresh] = known, new

    tracks["yaw_rad"], tracks["size_m"], tracks["unseen_s"] = yaw_rad, size_m, 0
    tracks["astray_s"][fresh | measured], tracks["blind_s"][measured] = 0, 0
    tracks["seen_offset_m"] = rows["outline_m"].mean(axis=1) - position_m
    tracks["near_offset_m"] = rows["range_m"] - np.linalg.norm(position_m - eye_m, axis=1)


def _yaw_rad(
    tracks: Rows, rows: Rows, eye_m: Floats, heading_rad: float, ego: EgoState, interval_s: float
) -> Floats:
    yaws_rad = shapes.BIN_YAWS_RAD - heading_rad
    state, _ = modes.estimate(tracks)
    course_rad = np.arctan2(state[:, 3], state[:, 2])
    driving = moving(tracks, 0.7) & ego.known & IS_VEHICLE[tracks["kind"]]
    walking = moving(tracks, 0.3) & ego.known
    # Most vehicles lie along our road or across it, and a moving one along its course.
    evidence = 0.4 * np.cos(2 * yaws_rad) + 0.2 * np.cos(4 * yaws_rad)
    evidence = evidence + 3 * driving[:, None] * np.cos(2 * (yaws_rad - course_rad[:, None]))
    evidence += shapes.yaw_evidence(rows, eye_m, yaws_rad, tracks["size_m"])
    memory_s = _YAW_MEMORY_S * np.where(driving, 1, 4)
    tracks["yaw_evidence"] *= np.exp(-interval_s / memory_s)[:, None]
    tracks["yaw_evidence"] += evidence
    axis_rad = shapes.best_yaw_rad(tracks["yaw_evidence"], yaws_rad)
    ahead_rad = np.where(driving, course_rad, tracks["yaw_rad"])
    axis_rad = wrap_angle(ahead_rad + wrap_angle(2 * (axis_rad - ahead_rad)) / 2)
    blob_rad = np.where(walking, course_rad, tracks["yaw_rad"])
    return np.where(IS_VEHICLE[tracks["kind"]], axis_rad, blob_rad)


def _size_m(tracks: Rows, rows: Rows, extent_m: Floats, whole: Floats) -> Floats:
    """The usual size, drawn towards what was seen whole, and never less than what is seen."""
    kind, old_m, measured = tracks["kind"], tracks["size_m"], rows["count"] > 0
    vehicle, other = IS_VEHICLE[kind], kind == AgentClass.OTHER
    seen_m = np.column_stack([extent_m + np.array([0.2, 0.1]), rows["height_m"]])
    tall = measured * np.where(IS_SIGNAL[kind] | ~rows["top_cut"], 1.0, 0.0)
    weight = np.column_stack([whole * vehicle[:, None] * 0.5, tall])
    tracks["size_weight"] = np.minimum(tracks["size_weight"] + weight, 10)
    usual_m = TYPICAL_SIZE_M[kind]
    by_height_m = [np.interp(old_m[:, 2], _HEIGHTS_M, side_m) for side_m in (_LENGTHS_M, _WIDTHS_M)]
    boxy = vehicle & (kind != AgentClass.BUS)
    usual_m[boxy, :2] = np.column_stack(by_height_m)[boxy]
    narrower_m = (usual_m[:, 1] - old_m[:, 1]) * (boxy & (tracks["size_weight"][:, 1] > 1))
    usual_m[:, 0] -= 2 * narrower_m.clip(-0.15, 0.2)
    size_m = np.where(tracks["size_weight"] > 0, old_m, usual_m)
    size_m = size_m + weight / (tracks["size_weight"] + 0.5) * (seen_m - size_m)
    larger = (vehicle & measured)[:, None] & (seen_m > size_m + 0.2)
    size_m = np.where(larger, (size_m + seen_m) / 2, size_m)
    size_m = np.where(vehicle[:, None], size_m.clip([2.7, 1.55, 1.2]), size_m)
    size_m = np.where((other & measured)[:, None], seen_m, size_m)
    return size_m.clip(0.1, _LARGEST_M[kind])
