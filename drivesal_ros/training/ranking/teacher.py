"""Importance by counterfactuals, after Gupta et al. (arXiv 2312.02467). Generated labels."""

import numpy as np

from drivesal_ros.ranking.encounters import bodies_of
from drivesal_ros.ranking.phrases import BESIDE_PATH, IF_IT_BRAKES, IF_IT_SWERVES
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.scene.vocabulary import RIDERS, SIGNALS, VEHICLES, AgentClass, Light
from drivesal_ros.settings.vehicle import VehicleSettings
from drivesal_ros.training.ranking.hindsight import FUTURE_S, Moment

_CREEP_MPS = 2.5  # a waiting ego car is judged as if setting off
_HARD_BRAKING_MPS2 = 6.0
_SPEED_UP = 1.25
_SWERVE_M = 3.0 * (FUTURE_S / 1.5).clip(max=1)
_PATIENCE_S = 5.0  # a collision this far off counts for 1/e


def teach(moment: Moment, vehicle: VehicleSettings) -> tuple[Floats, list[str]]:
    """Each agent's importance from 0 (none) to 3 (high), and the caption phrase for its cause.

    An agent matters if the ego plan changes without it, or if a collision follows soon when it or
    the ego car stops hard, speeds up or swerves.
    """
    agents, ego = moment.frame.agents, moment.frame.ego
    bodies = bodies_of(agents, ego)
    signal, walks = agents.is_a(*SIGNALS), agents.is_a(AgentClass.PEDESTRIAN)
    along_m, left_m, heading_rad = moment.route.locate(moment.future_m)
    reach_along_m, reach_across_m = bodies.reach_m(heading_rad[:, :1])
    length_m, width_m = reach_along_m + vehicle.front_m, reach_across_m + vehicle.width_m / 2
    ego_mps = float(np.fmax(ego.speed_mps, _CREEP_MPS))
    travel_m = ego_mps * FUTURE_S
    lively = bodies.moving | walks | agents.is_a(*RIDERS)
    berth_m = np.where(lively, 1.2, 0.45)[:, None]  # drivers pass parked cars closely

    def risk(ahead_m: Floats, aside_m: Floats) -> Floats:
        """1 for a collision now, less for a later one or a near miss."""
        lengthwise = (np.abs(ahead_m) - length_m).clip(min=0) / (2.0 + 1.2 * ego_mps)
        lengthwise *= np.where(ahead_m < 0, 3.0, 1.0)
        sideways = (np.abs(aside_m) - width_m).clip(min=0) / berth_m
        return np.exp(-np.hypot(lengthwise, sideways) - FUTURE_S / _PATIENCE_S).max(axis=1)

    def risk_at_pace(times_s: Floats) -> Floats:
        """When the agent follows its own path on another timetable."""
        steps = np.rint(times_s / FUTURE_S[1]).clip(max=len(FUTURE_S) - 1).astype(int)
        steps = np.broadcast_to(steps, along_m.shape)
        ahead_m = np.take_along_axis(along_m, steps, axis=1) - travel_m
        return risk(ahead_m, np.take_along_axis(left_m, steps, axis=1))

    ahead_m = along_m - travel_m
    swerved = risk(ahead_m, (np.abs(left_m) - _SWERVE_M).clip(min=0))
    speed_mps = np.nan_to_num(np.hypot(*bodies.velocity_mps.T))
    causes = {
        "": np.maximum.reduce(
            [
                _plan_change(
                    along_m - length_m,
                    (np.abs(left_m) < width_m + 0.3) & ~signal[:, None],
                    along_m,
                    ego_mps,
                ),
                1.25 * risk(ahead_m, left_m),
                0.9 * risk_at_pace(_SPEED_UP * FUTURE_S),
                0.9 * risk(along_m - _SPEED_UP * travel_m, left_m),
                0.6 * risk(along_m - ego_mps * _stopping_s(np.array([ego_mps])), left_m),
            ]
        ),
        IF_IT_BRAKES: 1.0 * risk_at_pace(_stopping_s(speed_mps)),
        IF_IT_SWERVES: 0.8 * swerved * lively,
        BESIDE_PATH: 0.35 * swerved,
    }
    danger = np.array(list(causes.values())) * np.where(walks | agents.is_a(*RIDERS), 1.2, 1.0)
    # Near things that can move are worth a glance even when no counterfactual reaches them.
    glance = np.where(lively, 1.7, 0.9) * np.exp(-np.hypot(*bodies.centre_m.T) / 45)
    glance *= np.exp(-np.abs(left_m[:, 0]) / 25)
    importance = glance + (3.2 - glance) * danger.max(axis=0).clip(max=1) ** 1.5
    importance *= np.where(along_m[:, 0] < -vehicle.rear_m, 0.45, 1.0)
    queues = agents.is_a(*VEHICLES, *RIDERS) & (np.abs(left_m[:, 0]) < width_m[:, 0])
    queues &= (along_m[:, 0] > 0) & (along_m[:, 0] < 25) & (speed_mps < 5)
    behind_queue = along_m[:, 0] > along_m[queues, 0].min(initial=np.inf)
    importance = np.where(signal, _signal_importance(moment, ego_mps, behind_queue), importance)
    danger[0] *= 1.5  # what does happen is a better reason than what might
    return np.nan_to_num(importance).clip(0, 3), [list(causes)[k] for k in danger.argmax(axis=0)]


def _stopping_s(speed_mps: Floats) -> Floats:
    """For a hard stop: when each place of the future would have been reached without it."""
    halt_s = speed_mps[:, None].clip(min=0.1) / _HARD_BRAKING_MPS2
    braking_s = np.minimum(FUTURE_S, halt_s)
    return braking_s - braking_s**2 / (2 * halt_s)


def _plan_change(gap_m: Floats, in_path: np.ndarray, along_m: Floats, ego_mps: float) -> Floats:
    """The share of the ego car's progress that an agent costs: alone, and among the others."""
    free_m = ego_mps * FUTURE_S[-1]
    blocks = in_path & (along_m > 0.5 * ego_mps * FUTURE_S)
    behind_it_m = (gap_m - 4.0 - 1.5 * ego_mps).clip(min=0) + ego_mps * (FUTURE_S[-1] - FUTURE_S)
    alone_m = np.where(blocks, behind_it_m, free_m).min(axis=1).clip(max=free_m)
    best_m, second_m = np.sort(np.append(alone_m, [free_m, free_m]))[:2]
    removal_m = np.where(alone_m == best_m, second_m - best_m, 0.0)
    return np.tanh((1.6 * (free_m - alone_m) + 0.8 * removal_m) / free_m)


def _signal_importance(moment: Moment, ego_mps: float, behind_queue: Bools) -> Floats:
    """Removing a signal that says stop changes the plan most, unless a queue holds us anyway.

    A green one may yet turn.
    """
    agents = moment.frame.agents
    range_m = np.hypot(*agents.position_m[:, :2].T)
    nearness = np.exp(-(range_m - 50.0 - 1.5 * ego_mps).clip(min=0) / 50)
    binding = np.where(agents.light == Light.GREEN, 2.0, 3.0 - 0.7 * behind_queue) * nearness
    return np.where(moment.governs, binding, 0.6 * np.exp(-range_m / 40))
