"""What one frame shows of each agent, starting from what the image alone can tell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivesal_ros.agents import boxes
from drivesal_ros.scene.agents import TYPICAL_SIZE_M, Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ground import Ground
from drivesal_ros.scene.vocabulary import RIDERS, SIGNALS, VEHICLES, AgentClass
from drivesal_ros.settings.vehicle import VehicleSettings

OUTLINE_POINTS = 48
SIGHTING = np.dtype(
    [
        ("kind", int),
        ("confidence", float),
        ("box_px", float, 4),
        ("direction", float, 2),  # on the ground, from the camera through the box's middle
        ("slopes", float, 2),  # rise over run of the rays through the box's top and bottom
        ("width_rad", float),
        ("guess_m", float),  # the range to the near side, by the image alone
        ("guess_std", float),  # as a share of it
        ("range_m", float),  # the same by the points, if there are any
        ("height_m", float),
        ("top_cut", bool),
        ("count", int),  # of the agent's points
        ("outline_m", float, (OUTLINE_POINTS, 2)),  # an even sample of them, from left to right
        ("blocked", bool, 2),  # the agent may go on unseen to the left, to the right
        ("borrowed", bool),  # its points belong to an agent in front
    ]
)
Rows = NDArray[Any]  # a structured array

IS_VEHICLE = np.array([kind in VEHICLES for kind in AgentClass])
IS_SIGNAL = np.array([kind in SIGNALS for kind in AgentClass])

# How much heights vary within each AgentClass, as a share.
_HEIGHT_STD = np.array([0.8, 0.14, 0.3, 0.15, 0.13, 0.13, 0.13, 0.3, 0.2])
_SHOULDERS_M, _SHOULDERS_STD = 0.5, 0.4
_PITCH_STD_RAD = 0.012
_BORDER = 0.012  # of the image's height
_BONNET_HEIGHT_M = 1.0


def sight(found: Agents, camera: Camera, ground: Ground) -> Rows:
    """Sightings of these boxes, placed by their ground contact and their class's usual height."""
    rows = np.zeros(len(found), SIGHTING)
    rows["kind"], rows["confidence"], rows["box_px"] = found.kind, found.confidence, found.box_px
    top, bottom, left, right = _edge_rays(found.box_px, camera)
    middle = left[:, :2] + right[:, :2]
    rows["direction"] = middle / np.linalg.norm(middle, axis=1, keepdims=True).clip(1e-9)
    rows["slopes"] = np.column_stack([top[:, 2], bottom[:, 2]])
    rows["width_rad"] = np.arccos((left[:, :2] * right[:, :2]).sum(axis=1).clip(-1, 1))
    cut = at_border(found.box_px, camera)
    rows["blocked"] = cut[:, ::2]
    rows["top_cut"] = cut[:, 1]

    span = np.maximum(top[:, 2] - bottom[:, 2], 1e-3)
    # Traffic lights also hang sideways.
    span = np.where(IS_SIGNAL[found.kind], np.maximum(span, rows["width_rad"]), span)
    by_height_m = TYPICAL_SIZE_M[found.kind, 2] / span
    height_std = np.where(cut[:, 1] | cut[:, 3], 0.6, _HEIGHT_STD[found.kind])
    under_m = camera.position_m[:2] + rows["direction"] * by_height_m[:, None]
    drop_m = np.maximum(camera.position_m[2] - ground.heights_of(under_m), 0.1)
    dip = np.maximum(-bottom[:, 2], 1e-3)
    contact_std = np.where(IS_SIGNAL[found.kind], np.inf, 0.06 + _PITCH_STD_RAD / dip)
    # A box that the image's bottom cuts stands somewhere nearer than its lowest row.
    by_contact_m = drop_m / dip * np.where(cut[:, 3], 0.8, 1.0)
    contact_std = contact_std + 0.3 * cut[:, 3]
    share = height_std**2 / (height_std**2 + contact_std**2)
    rows["guess_m"] = by_contact_m**share * by_height_m ** (1 - share)
    rows["guess_std"] = np.maximum(height_std * np.sqrt(1 - share), 0.1)
    # Half of a person would seem twice as far, so the width must do.
    halved = _feet_hidden(found)
    by_width_m = _SHOULDERS_M / rows["width_rad"].clip(1e-3)
    rows["guess_m"][halved] = np.minimum(rows["guess_m"], by_width_m)[halved]
    rows["guess_std"][halved] = _SHOULDERS_STD
    place_by_image(rows, rows["guess_m"], camera)
    return rows


def place_by_image(rows: Rows, range_m: Floats, camera: Camera) -> None:
    """Put the sightings that have no points at these ranges."""
    blind = rows["count"] == 0
    rows["range_m"][blind] = range_m[blind]
    near_m = camera.position_m[:2] + rows["direction"] * range_m[:, None]
    rows["outline_m"][blind] = near_m[blind, None]


def at_border(box_px: Floats, camera: Camera) -> Bools:
    """Which sides (N, 4) of the boxes the image's border cuts."""
    size_px = np.array([camera.lens.width_px, camera.lens.height_px])
    return np.hstack([box_px[:, :2], size_px - box_px[:, 2:]]) < _BORDER * size_px[1]


def is_own_car(rows: Rows, camera: Camera, vehicle: VehicleSettings) -> Bools:
    """Which sightings are the ego car's bonnet, or its cabin round the windscreen."""
    box_px, lens = rows["box_px"], camera.lens
    width, height = (boxes.extents(box_px) / [lens.width_px, lens.height_px]).T
    reach_m = max(camera.position_m[2] - _BONNET_HEIGHT_M, 0.2) / (-rows["slopes"][:, 0]).clip(1e-3)
    top_m = camera.position_m[:2] + rows["direction"] * reach_m[:, None]
    on_footprint = (top_m[:, 0] < vehicle.front_m + 0.5) & (np.abs(top_m[:, 1]) < vehicle.width_m)
    flat = boxes.extents(box_px)[:, 0] > 3 * boxes.extents(box_px)[:, 1]
    across = flat & (width > 0.6) & (box_px[:, 1] > lens.height_px / 2)
    cabin = (width > 0.95) & (height > 0.3) & (rows["kind"] == AgentClass.CAR)
    low = box_px[:, 3] > 0.9 * lens.height_px
    bodywork = IS_VEHICLE[rows["kind"]] | (rows["kind"] == AgentClass.OTHER)
    return bodywork & low & (on_footprint | across | cabin)


def is_passenger(rows: Rows) -> Bools:
    """Which sightings are people seen through a vehicle's windows, and not standing behind it."""
    box_px = rows["box_px"]
    width_px, height_px = boxes.extents(box_px).T
    framed = (boxes.shares_inside(box_px, box_px) > 0.9) & IS_VEHICLE[rows["kind"]]
    framed &= box_px[:, 3:] < box_px[:, 3] - 0.25 * height_px
    measured = rows["count"] > 0
    behind_m = rows["range_m"][:, None] - rows["range_m"]
    within = (behind_m > -0.3) & ((behind_m < 2.5) | (height_px < 1.3 * width_px)[:, None])
    framed &= (within | ~measured[:, None]) & (rows["confidence"] > 0.8)
    return (rows["kind"] == AgentClass.PEDESTRIAN) & framed.any(axis=1)


def is_rider_again(rows: Rows) -> Bools:
    """Which sightings are a rider found a second time, as a person on foot in the same place."""
    on_rider = boxes.shares_inside(rows["box_px"], rows["box_px"]) > 0.45
    on_rider &= np.isin(rows["kind"], RIDERS) & (rows["count"] > 0)
    own = (rows["count"] > 0) & ~rows["borrowed"]
    on_rider &= (np.abs(rows["range_m"][:, None] - rows["range_m"]) < 1.5) | ~own[:, None]
    height_px = boxes.extents(rows["box_px"])[:, 1]
    on_rider &= height_px[:, None] > 0.5 * height_px
    return (rows["kind"] == AgentClass.PEDESTRIAN) & on_rider.any(axis=1)


def evenly(chosen: Bools, count: int) -> Ints:
    """For each row of a mask, `count` of its set columns, evenly spread and in order."""
    order = np.argsort(~chosen, axis=1, kind="stable")
    ranks = np.linspace(0, 1, count) * (chosen.sum(axis=1, keepdims=True) - 1).clip(0)
    return np.take_along_axis(order, np.rint(ranks).astype(int), axis=1)


def _feet_hidden(found: Agents) -> Bools:
    """Which people stand behind a vehicle, so that their box may end where it begins."""
    feet_px = boxes.inner(found.box_px, (0, 1, 1, 1.2))
    behind = (boxes.shares_inside(feet_px, found.box_px) > 0.3) & IS_VEHICLE[found.kind]
    return found.is_a(AgentClass.PEDESTRIAN) & behind.any(axis=1)


def _edge_rays(box_px: Floats, camera: Camera) -> Floats:
    """Rays (4, N, 3), of unit length on the ground, through the middles of the boxes' sides."""
    middles = np.array([[0.5, 0], [0.5, 1], [0, 0.5], [1, 0.5]])[:, None]
    rays = camera.rays((box_px[:, :2] + middles * boxes.extents(box_px)).reshape(-1, 2))
    return (rays / np.hypot(rays[:, :1], rays[:, 1:2]).clip(1e-6)).reshape(4, -1, 3)
