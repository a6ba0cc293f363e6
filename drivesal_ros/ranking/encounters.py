"""What would happen if the ego car and each agent kept their present velocities."""

from dataclasses import dataclass

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings.vehicle import VehicleSettings

# Fine where the safety floor looks, coarser beyond.
TIMES_S = np.concatenate([np.arange(0, 60) / 20, np.arange(30, 81) / 10])
_STILL_MPS = 0.8
_STANDING_MPS = 0.5
_BEND_DOUBT = 0.4  # of the swing: on real bends, three predicted paths in four are this near
_SURE_STD_MPS, _USELESS_STD_MPS = 1.3, 4.0


@dataclass(frozen=True)
class Bodies:
    """N agents as moving rectangles on the ground. An unknown place or velocity stays NaN."""

    centre_m: Floats  # (N, 2)
    half_m: Floats  # (N, 2) half length and half width
    heading_rad: Floats
    velocity_mps: Floats  # (N, 2) over the ground, or relative to the ego car if that is unknown
    moving: Bools
    still: Bools  # an agent whose velocity is uncertain is neither

    def reach_m(self, direction_rad: Floats) -> tuple[Floats, Floats]:
        """Half extents along and across directions of shape (N, ...)."""
        shape = (-1, *[1] * (direction_rad.ndim - 1))
        turn_rad = self.heading_rad.reshape(shape) - direction_rad
        cos, sin = np.abs(np.cos(turn_rad)), np.abs(np.sin(turn_rad))
        length_m, width_m = (half_m.reshape(shape) for half_m in self.half_m.T)
        return length_m * cos + width_m * sin, length_m * sin + width_m * cos

    def future_m(self, times_s: Floats) -> Floats:
        """Centres (N, T, 2) at these times."""
        return self.centre_m[:, None] + self.velocity_mps[:, None] * times_s[:, None]


@dataclass(frozen=True)
class Placement:
    """Bodies measured against a path."""

    along_m: Floats
    left_m: Floats
    clearance_m: Floats  # sideways from the strip that the ego car sweeps; negative inside it
    gap_m: Floats  # along the path from the front bumper
    forward_mps: Floats  # along the path
    inward_mps: Floats  # towards the path
    path_heading_rad: Floats


def bodies_of(agents: Agents, ego: EgoState) -> Bodies:
    """Fill in usual sizes, and take a velocity that is only noise as zero."""
    velocity_mps = agents.velocity_mps if ego.known else agents.relative_velocity_mps
    std_mps = np.nan_to_num(agents.velocity_std_mps)
    velocity_mps = np.where(std_mps[:, None] > _USELESS_STD_MPS, np.nan, velocity_mps)
    speed_mps = np.hypot(*velocity_mps.T) if ego.known else np.full(len(agents), np.nan)
    slow_mps = np.where(agents.is_a(AgentClass.PEDESTRIAN), _STANDING_MPS, _STILL_MPS)
    moving = speed_mps > np.maximum(slow_mps, 1.2 * std_mps)
    still = (speed_mps <= slow_mps) & (std_mps < _SURE_STD_MPS)
    course_rad = np.where(moving, np.arctan2(velocity_mps[:, 1], velocity_mps[:, 0]), 0.0)
    return Bodies(
        centre_m=agents.position_m[:, :2],
        half_m=agents.sizes_or_typical_m()[:, :2] / 2,
        heading_rad=np.where(np.isnan(agents.yaw_rad), course_rad, agents.yaw_rad),
        velocity_mps=np.where(still[:, None], 0.0, velocity_mps),
        moving=moving,
        still=still,
    )


def place(bodies: Bodies, path: EgoPath, vehicle: VehicleSettings) -> Placement:
    """Where each body is now, and how it moves, in the path's own axes."""
    along_m, left_m, heading_rad = path.locate(bodies.centre_m)
    reach_along_m, reach_across_m = bodies.reach_m(heading_rad)
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    vx_mps, vy_mps = bodies.velocity_mps.T
    return Placement(
        along_m=along_m,
        left_m=left_m,
        clearance_m=np.abs(left_m) - reach_across_m - vehicle.width_m / 2,
        gap_m=along_m - reach_along_m - vehicle.front_m,
        forward_mps=cos * vx_mps + sin * vy_mps,
        inward_mps=(sin * vx_mps - cos * vy_mps) * np.where(left_m < 0, -1, 1),
        path_heading_rad=heading_rad,
    )


def separation_m(
    bodies: Bodies, centres_m: Floats, path: EgoPath, travel_m: Floats, vehicle: VehicleSettings
) -> Floats:
    """Distances (N, T) from bodies at `centres_m` (N, T, 2) to the footprint `travel_m` (T,) on.

    By separating axes, so it is zero or less exactly where the two rectangles overlap.
    """
    origin_m, ego_rad = path.pose_at(travel_m)
    half_length_m, half_width_m = (vehicle.front_m + vehicle.rear_m) / 2, vehicle.width_m / 2
    shift_m = vehicle.front_m - half_length_m
    x = centres_m[..., 0] - origin_m[:, 0] - shift_m * np.cos(ego_rad)
    y = centres_m[..., 1] - origin_m[:, 1] - shift_m * np.sin(ego_rad)
    ego_cos, ego_sin = np.cos(ego_rad), np.sin(ego_rad)
    own_cos, own_sin = np.cos(bodies.heading_rad)[:, None], np.sin(bodies.heading_rad)[:, None]
    cos = np.abs(own_cos * ego_cos + own_sin * ego_sin)
    sin = np.abs(own_sin * ego_cos - own_cos * ego_sin)
    length_m, width_m = bodies.half_m.T[..., None]
    gaps_m = [
        np.abs(ego_cos * x + ego_sin * y) - half_length_m - length_m * cos - width_m * sin,
        np.abs(ego_cos * y - ego_sin * x) - half_width_m - length_m * sin - width_m * cos,
        np.abs(own_cos * x + own_sin * y) - length_m - half_length_m * cos - half_width_m * sin,
        np.abs(own_cos * y - own_sin * x) - width_m - half_length_m * sin - half_width_m * cos,
    ]
    return np.maximum.reduce(gaps_m)


def time_to_collision_s(
    bodies: Bodies, path: EgoPath, ego: EgoState, vehicle: VehicleSettings
) -> Floats:
    """When each body first touches the footprint: inf for not within `TIMES_S`, NaN for unknown."""
    travel_m = np.nan_to_num(ego.speed_mps) * TIMES_S
    gaps_m = separation_m(bodies, bodies.future_m(TIMES_S), path, travel_m, vehicle)
    # On a bend the wheel never rests, so a course that only clips a standing body is no collision.
    swing_m = np.abs(path.pose_at(travel_m)[0][:, 1])
    gaps_m += bodies.still[:, None] * np.minimum(_BEND_DOUBT * swing_m, vehicle.width_m / 3)
    first_s = np.where(gaps_m <= 0, TIMES_S, np.inf).min(axis=1)
    return np.where(np.isnan(gaps_m[:, 0]), np.nan, first_s)
