"""The plan of a four-way junction, with right-hand traffic.

The world's origin is the junction's centre, and the ego car comes from negative x. Arms are
numbered anticlockwise by where their traffic comes from. In an arm's own frame that traffic drives
along x, at negative y.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum

import numpy as np

from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.transforms import planar, transform_points
from drivesal_ros.scene.vocabulary import Intention, Light

CROSSING_WIDTH_M = 3.0
PAVEMENT_M = 3.5
_BEND_END_M = -30.0  # the ego car's road is straight from here on
_YELLOW_S, _ALL_RED_S = 3.0, 1.5


class Arm(IntEnum):
    OURS = 0
    RIGHT = 1
    OPPOSITE = 2
    LEFT = 3

    @property
    def heading_rad(self) -> float:
        """The direction of the traffic that comes in by this arm."""
        return self.value * np.pi / 2

    @property
    def next(self) -> "Arm":
        """The arm on this one's right."""
        return Arm((self.value + 1) % 4)

    def to_world(self, ground_m: Floats) -> Floats:
        """World coordinates of points (..., 2) in this arm's frame."""
        return transform_points(planar(0, 0, self.heading_rad), ground_m)


class Control(Enum):
    NONE = "none"
    LIGHTS = "lights"
    ALL_STOP = "all_stop"
    WE_STOP = "we_stop"
    SIDE_STOPS = "side_stops"


@dataclass(frozen=True)
class Route:
    """A way through the junction: straight, a quarter circle if it turns, straight again.

    Distance along it is the arm's x until the turn starts.
    """

    arm: Arm
    y_m: float
    intention: Intention = Intention.STRAIGHT
    turn_start_m: float = 0.0
    radius_m: float = 1.0

    @property
    def side(self) -> int:
        """1 for a left turn, -1 for a right turn, else 0."""
        return (0, 1, -1)[self.intention]

    @property
    def turn_end_m(self) -> float:
        """The distance at which the route is straight again."""
        return self.turn_start_m + self.radius_m * np.pi / 2

    def poses(self, along_m: Floats, left_m: Floats | float = 0.0) -> Floats:
        """World x, y and heading (..., 3) at distances along the route and offsets to its left."""
        arc_m = (along_m - self.turn_start_m).clip(0, self.radius_m * np.pi / 2) * abs(self.side)
        turn_rad = arc_m / self.radius_m
        cos, sin = np.cos(turn_rad), np.sin(turn_rad)
        rest_m = along_m - self.turn_start_m - arc_m
        x = self.turn_start_m + (self.radius_m - self.side * left_m) * sin + rest_m * cos
        y = self.y_m + self.side * (self.radius_m * (1 - cos) + rest_m * sin) + left_m * cos
        heading_rad = self.arm.heading_rad + self.side * turn_rad
        ground_m = self.arm.to_world(np.stack([x, y], axis=-1))
        return np.concatenate([ground_m, heading_rad[..., None]], axis=-1)

    def locate(self, ground_m: Floats) -> tuple[Floats, Floats, Floats]:
        """For world points (..., 2): distance along the route, distance off it, its heading."""
        local_m = transform_points(planar(0, 0, -self.arm.heading_rad), ground_m)
        x, y = local_m[..., 0] - self.turn_start_m, local_m[..., 1] - self.y_m
        if not self.side:
            return local_m[..., 0], np.abs(y), np.full_like(x, self.arm.heading_rad)
        y = self.radius_m - self.side * y  # from the turn's centre
        turn_rad = np.arctan2(x.clip(min=0), y.clip(min=1e-9)) * (x > 0)
        cos, sin = np.cos(turn_rad), np.sin(turn_rad)
        along_m = self.turn_start_m + self.radius_m * turn_rad + x * cos - y * sin
        off_m = np.abs(x * sin + y * cos - self.radius_m)
        return along_m, off_m, self.arm.heading_rad + self.side * turn_rad


@dataclass(frozen=True)
class Junction:
    """Roads and their control. A pair holds the value for our road, then for the side road."""

    control: Control = Control.NONE
    lanes: tuple[int, int] = (1, 1)  # each way
    lane_width_m: float = 3.5
    parking_m: tuple[float, float] = (2.2, 0.4)  # between the outer lane and the kerb
    green_at_s: float = 0.0  # a time at which our light turns green
    green_for_s: float = 15.0
    bend_per_m: float = 0.0  # curvature of our road before the junction

    def lanes_of(self, arm: Arm) -> int:
        """How many lanes come in by an arm."""
        return self.lanes[arm % 2]

    def kerb_m(self, arm: Arm) -> float:
        """From an arm's centre line to its kerbs."""
        return self.lanes_of(arm) * self.lane_width_m + self.parking_m[arm % 2]

    def crossing_m(self, arm: Arm) -> float:
        """The x of the middle of an arm's pedestrian crossing."""
        return -(self.kerb_m(arm.next) + 1.5 + CROSSING_WIDTH_M / 2)

    def stop_line_m(self, arm: Arm) -> float:
        """The x of an arm's stop line."""
        return self.crossing_m(arm) - CROSSING_WIDTH_M / 2 - 1.2

    def has_stop_sign(self, arm: Arm) -> bool:
        """Whether an arm's traffic must halt at the line."""
        return self.control in (Control.ALL_STOP, (Control.WE_STOP, Control.SIDE_STOPS)[arm % 2])

    def lights(self, arm: Arm, time_s: Floats) -> Ints:
        """The `Light` that an arm is shown at these times; unknown where there are no lights."""
        if self.control is not Control.LIGHTS:
            return np.zeros(len(time_s), int)
        phase_s = self.green_for_s + _YELLOW_S + _ALL_RED_S
        since_s = (time_s - self.green_at_s - phase_s * (arm % 2)) % (2 * phase_s)
        ends_s = [self.green_for_s, self.green_for_s + _YELLOW_S]
        return np.array([Light.GREEN, Light.YELLOW, Light.RED])[np.digitize(since_s, ends_s)]

    def route(self, arm: Arm, lane: int = 0, intention: Intention = Intention.STRAIGHT) -> Route:
        """The route from a lane, counted from the centre line."""
        y_m = -(lane + 0.5) * self.lane_width_m
        if intention is Intention.STRAIGHT:
            return Route(arm, y_m)
        if intention is Intention.LEFT:
            exit_m, radius_m = self.lane_width_m / 2, self.kerb_m(arm.next) + 4.0
        else:
            exit_m, radius_m = -(self.lanes_of(arm.next) - 0.5) * self.lane_width_m, 6.5
        return Route(arm, y_m, intention, exit_m - radius_m, radius_m)

    def bend(self, poses: Floats) -> Floats:
        """Carry poses (..., 3) from the straight plan onto the bent road."""
        if not self.bend_per_m:
            return poses
        x, y, heading_rad = np.moveaxis(poses, -1, 0)
        back_m = np.minimum(x - _BEND_END_M, 0)
        turn_rad, radius_m = back_m * self.bend_per_m, 1 / self.bend_per_m - y
        x, y = x - back_m + radius_m * np.sin(turn_rad), y + radius_m * (1 - np.cos(turn_rad))
        return np.stack([x, y, heading_rad + turn_rad], axis=-1)
