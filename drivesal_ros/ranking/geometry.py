"""The box and ego streams: a situation as numbers that mean the same for any camera."""

import numpy as np

from drivesal_ros.ranking.encounters import separation_m
from drivesal_ros.ranking.relations import EGO_STILL_MPS, Situation
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.transforms import wrap_angle
from drivesal_ros.scene.vocabulary import (
    RIDERS,
    SIGNALS,
    VEHICLES,
    Action,
    AgentClass,
    Answer,
    Direction,
    Intention,
    Lane,
    Light,
    Response,
)
from drivesal_ros.settings.vehicle import VehicleSettings

BOX_FEATURES = 64
EGO_FEATURES = 5
ACTION_FEATURES = len(Action) + len(Direction) + len(Response) + len(Answer)
EDGE_FEATURES = 3

_AHEAD_S = np.arange(0, 4.1, 0.25)
_SETTING_OFF_MPS = 4.0  # a waiting car still cares about what it would meet
_SIGHT_LINES = np.linspace(-0.8, 0.8, 5)


def box_features(situation: Situation, vehicle: VehicleSettings) -> Floats:
    """(N, BOX_FEATURES). What is unknown is zero here, beside a flag that says so."""
    agents, bodies, at = situation.agents, situation.bodies, situation.placement
    relations, ego = situation.relations, situation.ego
    x_m, y_m = bodies.centre_m.T
    range_m = np.hypot(x_m, y_m).clip(min=1.0)
    bearing_rad = np.arctan2(y_m, x_m)
    ego_mps = float(np.nan_to_num(ego.speed_mps))
    velocity_mps = np.nan_to_num(bodies.velocity_mps)
    speed_mps = np.hypot(*velocity_mps.T) * ego.known
    closing_mps = (x_m * (ego_mps - velocity_mps[:, 0]) - y_m * velocity_mps[:, 1]) / range_m
    closing_mps[np.isnan(bodies.velocity_mps[:, 0])] = 0.0

    # A box's yaw may be back to front, so only its axis is used.
    course_rad = np.arctan2(velocity_mps[:, 1], velocity_mps[:, 0])
    axis_rad = wrap_angle(2 * np.where(bodies.moving, course_rad, bodies.heading_rad)) / 2
    arc_left_m = range_m * np.sin(bearing_rad - axis_rad / 2)  # small if both are on one bend

    future_m = bodies.centre_m[:, None] + velocity_mps[:, None] * _AHEAD_S[:, None]
    travel_m = max(ego_mps, _SETTING_OFF_MPS) * _AHEAD_S
    misses_m = separation_m(bodies, future_m, situation.path, travel_m, vehicle).clip(min=0)

    signal = agents.is_a(*SIGNALS)
    in_lane = (relations.lane == Lane.EGO) & ~signal & (at.along_m > 0)
    ahead = ~signal & (x_m > 0) & (np.abs(bearing_rad) < 0.8)
    nearer = range_m[None] < range_m[:, None]
    queues = in_lane & agents.is_a(*VEHICLES, *RIDERS) & (at.along_m < 25) & (speed_mps < 5)
    behind_queue = (nearer & queues).any(axis=1)
    half_angle_rad = np.arctan(bodies.reach_m(bearing_rad)[1] / range_m)
    height_m = agents.sizes_or_typical_m()[:, 2]
    side = np.sign(y_m)
    turn = {Intention.STRAIGHT: 0, Intention.LEFT: 1, Intention.RIGHT: -1}[situation.path.intention]
    columns = [
        agents.is_a(*VEHICLES),
        agents.is_a(AgentClass.TRUCK, AgentClass.BUS),
        agents.is_a(*RIDERS),
        agents.is_a(AgentClass.CYCLIST, AgentClass.PEDESTRIAN),
        *(agents.is_a(kind) for kind in (AgentClass.PEDESTRIAN, AgentClass.OTHER, *SIGNALS)),
        *(agents.light == light for light in (Light.RED, Light.YELLOW, Light.GREEN)),
        *(agents.facing == answer for answer in (Answer.NO, Answer.YES)),
        np.tanh(x_m / 40),
        np.tanh(x_m / 4),
        np.log(range_m / 20),
        np.exp(-range_m / 12),
        np.log1p(np.abs(y_m)) / 2,
        np.tanh(np.abs(bearing_rad) * 2),
        np.abs(bearing_rad) / 2,
        0.2 * side,
        side * turn,
        side * np.tanh(5 * np.nan_to_num(ego.yaw_rate_radps)),
        np.tanh(at.along_m / 40),
        np.log1p(np.abs(at.left_m)) / 2,
        _closeness(at.clearance_m, 1.0),
        _closeness(at.clearance_m, 4.0),
        _closeness(np.abs(arc_left_m), 3.0),
        _closeness(np.abs(arc_left_m), 3.0) * bodies.moving,
        _closeness(np.abs(at.gap_m) / max(ego_mps, _SETTING_OFF_MPS), 2.5),
        np.isfinite(bodies.velocity_mps[:, 0]),
        np.full(len(agents), ego.known),
        bodies.moving,
        bodies.still,
        np.tanh(speed_mps / 2),
        np.tanh(speed_mps / 12),
        np.tanh(at.forward_mps / 4),
        np.tanh(at.forward_mps / 4) * _closeness(at.clearance_m, 4.0),
        np.tanh(at.inward_mps / 1.5) * (np.abs(at.inward_mps) > 0.2 * np.abs(at.forward_mps)),
        np.tanh(np.abs(at.inward_mps) / 6),
        np.tanh(closing_mps / 15),
        np.tanh(closing_mps / range_m),
        np.cos(2 * (axis_rad - at.path_heading_rad))
        * ~agents.is_a(AgentClass.PEDESTRIAN, *SIGNALS),
        _closeness(relations.time_to_collision_s, 3.0),
        np.tanh(relations.braking_mps2 / 3),
        _closeness(misses_m.min(axis=1), 1.0),
        _closeness(misses_m.min(axis=1), 5.0),
        (_closeness(misses_m, 2.0) * np.exp(-_AHEAD_S / 2)).max(axis=1),
        situation.enters_path,
        in_lane,
        in_lane & ~(nearer & in_lane).any(axis=1),
        behind_queue,
        behind_queue * signal,
        _hidden(bearing_rad, half_angle_rad, height_m, nearer & ~signal) * ~signal,
        np.tanh(5 * half_angle_rad),
        np.tanh(5 * height_m / range_m),
        1 / (1 + (nearer & ahead).sum(axis=1)),
        1 / (1 + (nearer & ahead & bodies.moving).sum(axis=1)),
        1 / (1 + (nearer & ahead & (agents.kind[None] == agents.kind[:, None])).sum(axis=1)),
        np.full(len(agents), 1 / (1 + 0.3 * (ahead & (range_m < 40)).sum())),
        np.full(len(agents), 1 / (1 + (ahead & bodies.moving & (range_m < 50)).sum())),
        np.full(len(agents), np.tanh(ego_mps / 12)),
        np.tanh(agents.position_m[:, 2] / 4) * signal,
        np.isnan(x_m),
    ]
    return np.nan_to_num(np.column_stack(columns)).astype(np.float32)


def ego_features(ego: EgoState) -> Floats:
    """(EGO_FEATURES,), with the same convention."""
    turn = np.tanh(4 * ego.yaw_rate_radps)
    still = abs(ego.speed_mps) < EGO_STILL_MPS
    values = [ego.known, np.tanh(ego.speed_mps / 12), still, abs(turn), 0.2 * turn]
    return np.nan_to_num(np.array(values, np.float32))


def action_features(situation: Situation) -> Floats:
    """The paper's optional action attributes, one-hot: (N, ACTION_FEATURES)."""
    relations = situation.relations
    columns = [
        (Action, relations.action),
        (Direction, relations.direction),
        (Response, relations.response),
        (Answer, situation.agents.looking),
    ]
    return np.hstack([np.eye(len(kind), dtype=np.float32)[values] for kind, values in columns])


def nearest_neighbours(centre_m: Floats, count: int) -> tuple[Ints, Floats]:
    """Rows (N, count) of each agent's nearest others, -1 where too few, and the edges' features."""
    distance_m = np.linalg.norm(centre_m[:, None] - centre_m[None], axis=-1)
    np.fill_diagonal(distance_m, np.nan)
    distance_m = np.pad(distance_m, [(0, 0), (0, count)], constant_values=np.nan)
    rows = distance_m.argsort(axis=1, kind="stable")[:, :count]
    distance_m = np.take_along_axis(distance_m, rows, axis=1)
    rows = np.where(np.isnan(distance_m), -1, rows)
    offset_m = centre_m[rows] - centre_m[:, None]
    outward_m = offset_m[..., 1] * np.sign(centre_m[:, 1:])
    edges = [np.exp(-distance_m / 10), np.tanh(offset_m[..., 0] / 10), np.tanh(outward_m / 4)]
    return rows, np.nan_to_num(np.stack(edges, axis=-1)).astype(np.float32)


def _closeness(distance: Floats, scale: float) -> Floats:
    return np.exp(-distance.clip(min=0) / scale)


def _hidden(
    bearing_rad: Floats, half_angle_rad: Floats, height_m: Floats, in_front: np.ndarray
) -> Floats:
    """The share of each agent's width that nearer agents of similar height cover."""
    lines_rad = bearing_rad[:, None] + half_angle_rad[:, None] * _SIGHT_LINES
    covers = np.abs(lines_rad[..., None] - bearing_rad) < half_angle_rad
    covers &= (in_front & (height_m[None] > 0.7 * height_m[:, None]))[:, None]
    return covers.any(axis=2).mean(axis=1)
