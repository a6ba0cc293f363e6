"""Two filters for each track, one standing and one moving, mixed by how well each predicts.

A single filter must let a parked car jitter in order to follow a braking one.
"""

import numpy as np

from drivesal_ros.agents import motion
from drivesal_ros.agents.shapes import axes_of, spread_along
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.ego import EgoState

FIELDS = [("state", float, (2, 4)), ("covariance", float, (2, 4, 4)), ("chance", float, 2)]
_STANDING, _MOVING = 0, 1
_SWITCHES_PER_S = 0.15
_STANDING_STD_MPS = 0.05
# Indexed by AgentClass.
_ACCELERATION_STD_MPS2 = np.array([1.0, 1.6, 1.2, 1.2, 1.8, 1.0, 0.7, 0.1, 0.1])
_FIRST_SPEED_STD_MPS = np.array([5.0, 12.0, 12.0, 12.0, 12.0, 6.0, 4.0, 0.1, 0.1])
_OUTLIER = 9.0  # squared deviations
_CATCH_UP_S = 0.7


def start(tracks: Rows, position_m: Floats, noise_m2: Floats, ego: EgoState) -> None:
    """Begin the filters at these positions, with the velocity unknown."""
    tracks["state"], tracks["covariance"] = 0, 0
    tracks["state"][..., :2] = position_m[:, None]
    tracks["covariance"][..., :2, :2] = noise_m2[:, None]
    std_mps = _FIRST_SPEED_STD_MPS[tracks["kind"]] + (0 if ego.known else 10)
    # On a fast road, the other traffic is fast too.
    std_mps = np.fmax(std_mps, IS_VEHICLE[tracks["kind"]] * abs(ego.speed_mps))
    tracks["covariance"][:, _MOVING, 2:, 2:] = std_mps[:, None, None] ** 2 * np.eye(2)
    tracks["chance"] = 0.5


def predict(tracks: Rows, interval_s: float, ego: EgoState) -> None:
    """Advance the tracks. Without ego speed, their velocities are relative to the ego car."""
    switch = (1 - np.exp(-2 * _SWITCHES_PER_S * interval_s)) / 2 + 1e-6
    flow = tracks["chance"][:, None] * np.array([[1 - switch, switch], [switch, 1 - switch]])
    chance = flow.sum(axis=2)
    state, covariance = _mix(tracks["state"], tracks["covariance"], flow / chance[..., None])
    state[:, _STANDING, 2:], covariance[:, _STANDING, 2:], covariance[:, _STANDING, :, 2:] = 0, 0, 0
    covariance[:, _STANDING, 2:, 2:] = _STANDING_STD_MPS**2 * np.eye(2)
    agility = np.outer(_ACCELERATION_STD_MPS2[tracks["kind"]] + (0 if ego.known else 1.5), [0, 1])
    state, covariance = motion.predict(
        state.reshape(-1, 4),
        covariance.reshape(-1, 4, 4),
        interval_s,
        ego.later_from_earlier(interval_s),
        agility.ravel(),
    )
    # Errors in the ego car's own motion move everything, and far things most.
    sight = axes_of(np.arctan2(state[:, 1], state[:, 0]))
    range_m = np.hypot(state[:, 0], state[:, 1])
    speed_mps, turn_radps = np.abs(np.nan_to_num([ego.speed_mps, ego.yaw_rate_radps]))
    drift_m = np.outer(range_m, [0, 0.002 + 0.02 * turn_radps]) + 0.05 + 0.012 * speed_mps
    covariance[:, :2, :2] += spread_along(sight, drift_m) * interval_s
    if np.isnan(ego.yaw_rate_radps):
        covariance[:, 2:, 2:] += spread_along(sight, np.outer(range_m, [0, 0.1])) * interval_s
    tracks["state"], tracks["covariance"] = state.reshape(-1, 2, 4), covariance.reshape(-1, 2, 4, 4)
    tracks["chance"] = chance
    if ego.known:
        tracks["chance"][IS_SIGNAL[tracks["kind"]]] = 1, 0


def correct(
    tracks: Rows, position_m: Floats, noise_m2: Floats, trust: Floats, age_s: float
) -> None:
    """Take in positions that were measured `age_s` ago.

    `trust` (0 to 1) is how far one that surprises may be taken for motion, and not for a bad fit.
    """
    state, covariance = tracks["state"].reshape(-1, 4), tracks["covariance"].reshape(-1, 4, 4)
    steady = np.zeros(len(state))
    state, covariance = motion.predict(state, covariance, -age_s, np.eye(4), steady)
    position_m, noise_m2 = position_m.repeat(2, axis=0), noise_m2.repeat(2, axis=0)
    squares, determinant = motion.misfit(
        position_m - state[:, :2], covariance[:, :2, :2] + noise_m2
    )
    # Heavy tails, so that one bad fit neither starts a parked car nor throws a moving one.
    likelihood = ((1 + squares / 8) ** -5 / np.sqrt(determinant)).reshape(-1, 2)
    doubt = (squares.reshape(-1, 2).min(axis=1) / _OUTLIER).clip(1).repeat(2) ** 2
    state, covariance = motion.correct(
        state, covariance, position_m, noise_m2 * doubt[:, None, None]
    )
    # If it was the track that was wrong, the next position will say the same, and be taken.
    missed_m = (position_m - state[:, :2]) * (doubt > 1)[:, None]
    spread_m2 = missed_m[:, :, None] * missed_m[:, None]
    covariance[:, :2, :2] += 0.25 * spread_m2
    covariance[_MOVING::2, 2:, 2:] += (
        spread_m2[_MOVING::2] * (trust / _CATCH_UP_S)[:, None, None] ** 2
    )
    state, covariance = motion.predict(state, covariance, age_s, np.eye(4), steady)
    tracks["state"], tracks["covariance"] = state.reshape(-1, 2, 4), covariance.reshape(-1, 2, 4, 4)
    chance = tracks["chance"] * likelihood + 1e-300
    tracks["chance"] = chance / chance.sum(axis=1, keepdims=True)


def estimate(tracks: Rows) -> tuple[Floats, Floats]:
    """States (N, 4) of x, y, vx, vy, and their covariances."""
    state, covariance = _mix(tracks["state"], tracks["covariance"], tracks["chance"][:, None])
    return state[:, 0], covariance[:, 0]


def _mix(state: Floats, covariance: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Blend each track's two filters in each row of its shares (N, M, 2)."""
    mean = shares @ state
    offset = state[:, None] - mean[:, :, None]
    spread = covariance[:, None] + offset[..., None] * offset[..., None, :]
    return mean, (shares[..., None, None] * spread).sum(axis=2)
