"""The paper's Where and How, measured from tracks and the ego path."""

from dataclasses import dataclass

import numpy as np

from drivesal_ros.ranking.encounters import Bodies, Placement, bodies_of, place, time_to_collision_s
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import EgoPath, predict_path
from drivesal_ros.scene.result import Relations
from drivesal_ros.scene.vocabulary import (
    SIGNALS,
    Action,
    AgentClass,
    Answer,
    Direction,
    Intention,
    Lane,
    Light,
    Response,
)
from drivesal_ros.settings import Settings

EGO_STILL_MPS = 0.5
_MAX_BRAKING_MPS2 = 99.0  # stands for "too late"
_SIGNAL_RANGE_M = 70.0
_YIELD_WITHIN_S = 4.0


@dataclass(frozen=True)
class Situation:
    """One frame's agents with all that is measured about them, in one row order."""

    agents: Agents
    ego: EgoState
    path: EgoPath
    bodies: Bodies
    placement: Placement  # against the intended path
    relations: Relations
    enters_path: Bools  # now beside the path, and about to reach it ahead of the ego car


def relate(agents: Agents, ego: EgoState, path: EgoPath, settings: Settings) -> Situation:
    """Measure how each agent stands to the ego car."""
    vehicle = settings.vehicle
    bodies = bodies_of(agents, ego)
    placement = place(bodies, path, vehicle)
    signal = agents.is_a(*SIGNALS)

    # A collision is judged on the present course: the place of an announced turn is a guess.
    course = predict_path(ego, Intention.STRAIGHT, vehicle, agents)
    collision_s = np.where(signal, np.inf, time_to_collision_s(bodies, course, ego, vehicle))
    braking_mps2 = _braking_mps2(place(bodies, course, vehicle), ego, collision_s, settings)

    enters_path = (
        bodies.moving
        & ~signal
        & (placement.gap_m > 0)
        & (placement.clearance_m > 0)
        & (placement.clearance_m < placement.inward_mps * _YIELD_WITHIN_S)
        & (placement.inward_mps > np.maximum(0.4, 0.25 * np.abs(placement.forward_mps)))
    )
    lane = _lane(bodies, placement, settings)
    action = np.where(signal, Action.STOPPED, _action(agents, bodies, placement, lane))
    direction = np.where(signal, Direction.NONE, _direction(bodies))
    response = np.where(
        signal,
        _response_to_signal(agents),
        _response(bodies, placement, ego, lane, action, enters_path, collision_s, braking_mps2),
    )
    relations = Relations(lane, action, direction, response, collision_s, braking_mps2)
    return Situation(agents, ego, path, bodies, placement, relations, enters_path)


def _braking_mps2(
    placement: Placement, ego: EgoState, collision_s: Floats, settings: Settings
) -> Floats:
    closing_mps = np.nan_to_num(ego.speed_mps) - placement.forward_mps
    room_m = placement.gap_m - closing_mps * settings.ranking.reaction_s
    needed_mps2 = closing_mps**2 / (2 * room_m.clip(min=1e-3))
    in_path = (placement.clearance_m < 0) & (placement.along_m > 0)
    threat = in_path & (closing_mps > 0) & np.isfinite(collision_s)
    braking_mps2 = np.where(threat, needed_mps2.clip(max=_MAX_BRAKING_MPS2), 0.0)
    return np.where(np.isnan(collision_s), np.nan, braking_mps2)


def _lane(bodies: Bodies, placement: Placement, settings: Settings) -> Ints:
    lane_m, left_m = settings.vehicle.lane_width_m, placement.left_m
    # A vehicle that drives our way is followed round a bend that the ego car has not reached yet.
    bearing_rad = np.arctan2(bodies.centre_m[:, 1], bodies.centre_m[:, 0])
    course_rad = np.arctan2(bodies.velocity_mps[:, 1], bodies.velocity_mps[:, 0])
    arc_left_m = np.hypot(*bodies.centre_m.T) * np.sin(bearing_rad - course_rad / 2)
    leads = bodies.moving & (placement.forward_mps > 2.0) & (np.abs(course_rad) < 0.5)
    left_m = np.where(leads & (np.abs(arc_left_m) < np.abs(left_m)), arc_left_m, left_m)
    inside = (np.abs(left_m) < lane_m / 2) | (placement.clearance_m < 0)
    near = np.abs(left_m) < 1.5 * lane_m
    return np.select(
        [
            np.isnan(left_m),
            placement.along_m < -settings.vehicle.rear_m,
            inside,
            near & (left_m > 0),
            near,
            left_m > 0,
        ],
        [
            Lane.UNKNOWN,
            Lane.BEHIND,
            Lane.EGO,
            Lane.LEFT_NEIGHBOUR,
            Lane.RIGHT_NEIGHBOUR,
            Lane.LEFT_OTHER,
        ],
        Lane.RIGHT_OTHER,
    )


def _action(agents: Agents, bodies: Bodies, placement: Placement, lane: Ints) -> Ints:
    across = bodies.moving & (np.abs(placement.inward_mps) > 1.2 * np.abs(placement.forward_mps))
    across &= placement.gap_m > 0
    walks = agents.is_a(AgentClass.PEDESTRIAN)
    inward = placement.inward_mps > 0
    on_road = (lane == Lane.EGO) | (inward & (placement.clearance_m < np.where(walks, 2.5, 25.0)))
    nearing = walks & inward & (placement.clearance_m < 8.0)
    return np.select(
        [across & on_road, across & nearing, bodies.moving, bodies.still],
        [Action.CROSSING, Action.WALKING_TO_CROSS, Action.MOVING, Action.STOPPED],
        Action.UNKNOWN,
    )


def _direction(bodies: Bodies) -> Ints:
    scale = np.hypot(*bodies.centre_m.T) * np.hypot(*bodies.velocity_mps.T)
    outward = (bodies.centre_m * bodies.velocity_mps).sum(axis=1)
    clear = bodies.moving & (np.abs(outward) > 0.25 * scale)
    return np.select(
        [clear & (outward < 0), clear, bodies.moving | bodies.still],
        [Direction.TOWARDS, Direction.AWAY, Direction.NONE],
        Direction.UNKNOWN,
    )


def _response_to_signal(agents: Agents) -> Ints:
    x_m, y_m = agents.position_m[:, :2].T
    ahead = (x_m > 0) & (x_m < _SIGNAL_RANGE_M) & (np.abs(y_m) < 7.0 + 0.12 * x_m)
    halts = agents.is_a(AgentClass.STOP_SIGN) | np.isin(agents.light, [Light.RED, Light.YELLOW])
    return np.select(
        [
            (agents.facing == Answer.NO) | (agents.light == Light.GREEN),
            halts & ahead & (agents.facing == Answer.YES),
        ],
        [Response.NONE, Response.STOPPING],
        Response.UNKNOWN,
    )


def _response(
    bodies: Bodies,
    placement: Placement,
    ego: EgoState,
    lane: Ints,
    action: Ints,
    enters_path: Bools,
    collision_s: Floats,
    braking_mps2: Floats,
) -> Ints:
    # How far ahead the ego car has to care: its stopping distance, with room to spare.
    near = placement.gap_m < 12.0 + 2.5 * abs(ego.speed_mps)
    blocks = (lane == Lane.EGO) & (placement.clearance_m < 0) & (placement.along_m > 0)
    cuts_across = (action == Action.CROSSING) & (lane == Lane.EGO)
    cuts_across |= enters_path & np.isin(action, [Action.CROSSING, Action.WALKING_TO_CROSS])
    follows = (lane == Lane.EGO) & (placement.forward_mps > 0) & (ego.speed_mps > EGO_STILL_MPS)
    return np.select(
        [
            ~(bodies.moving | bodies.still) | (lane == Lane.UNKNOWN),
            cuts_across & near,
            blocks & bodies.still & near,
            ((braking_mps2 > 0.7) | (collision_s < 3.0))
            & (ego.speed_mps > EGO_STILL_MPS)
            & (placement.gap_m > 0),
            follows & bodies.moving & (placement.along_m > 0),
        ],
        [
            Response.UNKNOWN,
            Response.YIELDING,
            Response.STOPPING,
            Response.SLOWING_DOWN,
            Response.FOLLOWING,
        ],
        Response.NONE,
    )
