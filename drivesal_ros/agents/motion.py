"""A constant-velocity Kalman filter for N agents at once, kept in the moving `base_link`."""

import numpy as np

from drivesal_ros.scene.arrays import Floats


def predict(
    state: Floats,
    covariance: Floats,
    interval_s: float,
    now_from_before: Floats,
    acceleration_std_mps2: Floats,
) -> tuple[Floats, Floats]:
    """Advance states (N, 4) of x, y, vx, vy and carry them into the ego car's new frame."""
    step = np.kron([[1, interval_s], [0, 1]], now_from_before[:2, :2])
    # Continuous white noise, so that the filter behaves alike at every frame rate.
    spread = [[interval_s**3 / 3, interval_s**2 / 2], [interval_s**2 / 2, interval_s]]
    noise = np.kron(spread, np.eye(2)) * acceleration_std_mps2[:, None, None] ** 2
    moved = state @ step.T
    moved[:, :2] += now_from_before[:2, 3]
    return moved, step @ covariance @ step.T + noise


def correct(
    state: Floats, covariance: Floats, position_m: Floats, noise_m2: Floats
) -> tuple[Floats, Floats]:
    """Take in measured positions (N, 2) with covariances (N, 2, 2)."""
    gain = covariance[:, :, :2] @ np.linalg.inv(covariance[:, :2, :2] + noise_m2)
    surprise_m = position_m - state[:, :2]
    return state + (gain @ surprise_m[..., None])[..., 0], covariance - gain @ covariance[:, :2]


def misfit(offset_m: Floats, spread_m2: Floats) -> tuple[Floats, Floats]:
    """Squared Mahalanobis lengths of offsets (..., 2), and the spreads' determinants."""
    x, y = offset_m[..., 0], offset_m[..., 1]
    xx, xy, yy = spread_m2[..., 0, 0], spread_m2[..., 0, 1], spread_m2[..., 1, 1]
    determinant = xx * yy - xy * xy
    return (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant, determinant
