"""Which sighting belongs to which track, and which tracks are one agent."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from drivesal_ros.agents import boxes, modes, motion
from drivesal_ros.agents.detector import FAMILY
from drivesal_ros.agents.shapes import axes_of, spread_along
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass

_GATE = 11.0  # squared deviations


def associate(tracks: Rows, rows: Rows) -> tuple[Ints, Ints, Bools]:
    """Pairs of a track and a sighting, and whether they agree in 3D as well as in the image."""
    state, covariance = modes.estimate(tracks)
    shape_m = 0.2 + 0.17 * tracks["size_m"][:, :2]
    track_m2 = covariance[:, :2, :2] + spread_along(axes_of(tracks["yaw_rad"]), shape_m)
    # Unless both have a range from points, only their bearings can be compared closely.
    ranged = (tracks["blind_s"] < tracks["unseen_s"] + 1)[:, None] & (rows["count"] > 0)
    range_std_m = np.where(ranged, 0.01, 1.5 * rows["guess_std"]) * rows["range_m"]
    radial = rows["direction"][:, :, None] * rows["direction"][:, None]
    spread_m2 = track_m2[:, None] + range_std_m[..., None, None] ** 2 * radial
    offset_m = rows["outline_m"].mean(axis=1) - (state[:, :2] + tracks["seen_offset_m"])[:, None]
    squares, _ = motion.misfit(offset_m, spread_m2)

    overlap = boxes.overlaps(tracks["box_px"], rows["box_px"])
    heights_px = boxes.extents(tracks["box_px"])[:, 1:], boxes.extents(rows["box_px"])[:, 1]
    alike = np.abs(np.log(heights_px[0].clip(1) / heights_px[1].clip(1))) < 0.5
    ours, theirs = tracks["kind"][:, None], rows["kind"]
    same = FAMILY[ours] == FAMILY[theirs]
    named = (ours == AgentClass.OTHER) & ~IS_SIGNAL[theirs] & ranged & (overlap > 0.2)
    agree = squares < _GATE
    allowed = (same | named) & agree & ((overlap > 0.15) | (alike & (squares < _GATE / 2)))
    allowed |= same & (overlap > 0.5) & (tracks["unseen_s"] < 0.5)[:, None]
    # Lights are small, and their points are few and often wrong, so nearness in the image will do.
    shift_px = tracks["box_px"][:, None] - rows["box_px"]
    allowed |= same & IS_SIGNAL[ours] & alike & (np.abs(shift_px).max(axis=2) < 0.7 * heights_px[1])
    cost = 1 - overlap + 0.08 * np.minimum(squares, _GATE) + 0.6 * (1 - rows["confidence"])
    cost += (0.2 * np.minimum(tracks["unseen_s"], 1) + 0.2 * (tracks["id"] == 0))[:, None]
    # Costs count against leaving both unpaired, so one good pair beats two poor ones.
    track, row = linear_sum_assignment(np.where(allowed, np.minimum(cost - 2.2, -0.01), 0))
    paired = allowed[track, row]
    return track[paired], row[paired], agree[track, row][paired]


def share_inside(tracks: Rows, outline_m: Floats, margin_m: Floats | float) -> Floats:
    """The share (tracks, outlines) of each outline (N, K, 2) that lies on each footprint."""
    centre_m = modes.estimate(tracks)[0][:, :2]
    axes = axes_of(tracks["yaw_rad"])
    local_m = axes @ outline_m.reshape(-1, 2).T - axes @ centre_m[..., None]
    half_m = tracks["size_m"][:, :2] / 2 + np.reshape(margin_m, (-1, 1))
    inside = (np.abs(local_m) < half_m[..., None]).all(axis=1)
    return inside.reshape(len(tracks), *outline_m.shape[:2]).mean(axis=2)


def repeats(tracks: Rows) -> Bools:
    """Which tracks stand where a better established one does."""
    centre_m = modes.estimate(tracks)[0][:, :2]
    probes = np.array([[0, 0], [0.3, 0], [-0.3, 0]]) * tracks["size_m"][:, None, :2]
    probes_m = centre_m[:, None] + probes @ axes_of(tracks["yaw_rad"])
    kind, box_px = tracks["kind"], tracks["box_px"]
    vehicle, other = IS_VEHICLE[kind], kind == AgentClass.OTHER
    inside = share_inside(tracks, probes_m, 0.0)
    # People may brush a vehicle, but one deep in its footprint is a passenger.
    deep = share_inside(tracks, centre_m[:, None], -0.4) > 0
    same = FAMILY[kind][:, None] == FAMILY[kind]
    covered = boxes.shares_inside(box_px, box_px).T
    clash = np.where(same | other, inside > 0.5, deep & vehicle[:, None] & (covered > 0.9))
    clash &= (covered > 0.4) | (covered.T > 0.4) | (same & vehicle)
    clash &= IS_SIGNAL[kind][:, None] == IS_SIGNAL[kind]
    ranged = tracks["blind_s"] < tracks["unseen_s"] + 0.5
    clash &= (ranged[:, None] & ranged) | (covered > 0.7)
    # People walk side by side, so two are one only if the detector does not tell them apart.
    plain = (tracks["undetected_s"] < 0.25) & (tracks["belief"] > 2) & ~vehicle & ~other
    clash &= ~(plain[:, None] & plain & (boxes.overlaps(box_px, box_px) < 0.6))
    clash |= same & vehicle & (inside > 0) & (covered > 0.7)
    clash |= same & IS_SIGNAL[kind] & (covered > 0.5)
    merit = (
        np.minimum(tracks["age_s"], 3)
        + tracks["belief"] / 2
        - tracks["unseen_s"]
        + 10 * (tracks["id"] > 0) * tracks["believed"]
    )
    merit = merit + 40 * vehicle - 100 * other - 1e-6 * np.arange(len(tracks))
    clash = clash | (clash.T & same)
    standing = (tracks["unseen_s"] < 0.5)[:, None] & (tracks["believed"][:, None] | same)
    return (clash & (merit[:, None] > merit) & standing).any(axis=0)
