"""Puts a scenario together, actor by actor."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from drivesal_ros.scene.agents import TYPICAL_SIZE_M, Agents
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import Age, AgentClass, Colour, Subtype
from drivesal_ros.synthetic.driving import Driver, Others, drive
from drivesal_ros.synthetic.junction import Arm, Control, Junction, Route
from drivesal_ros.synthetic.scenario import STEP_S, Scenario

CAR_SIZE_M = {
    Subtype.SEDAN: (4.5, 1.8, 1.45),
    Subtype.SUV: (4.5, 1.88, 1.68),
    Subtype.VAN: (5.1, 1.95, 2.05),
    Subtype.PICKUP: (5.3, 1.95, 1.8),
}
_EGO_SIZE_M = np.array([4.4, 1.8, 1.5])


@dataclass(frozen=True)
class Look:
    """What an actor is."""

    kind: AgentClass = AgentClass.CAR
    colour: Colour = Colour.UNKNOWN
    lower_colour: Colour = Colour.UNKNOWN
    subtype: Subtype = Subtype.UNKNOWN
    age: Age = Age.UNKNOWN
    scale: float = 1.0

    @cached_property
    def size_m(self) -> Floats:
        """Length, width and height."""
        return self.scale * np.asarray(CAR_SIZE_M.get(self.subtype, TYPICAL_SIZE_M[self.kind]))


@dataclass(frozen=True)
class _Actor:
    look: Look
    poses: Floats
    height_m: float  # of the box's centre
    lights: Ints | int = 0
    driven: bool = False


@dataclass
class Script:
    """Each driver gives way to those added before. Methods that add an actor return its track."""

    junction: Junction
    duration_s: float
    _actors: list[_Actor] = field(default_factory=list)
    _road_users: list[_Actor] = field(default_factory=list)
    _our_signals: list[int] = field(default_factory=list)
    _ego: tuple[Route, Floats] | None = None

    @cached_property
    def times_s(self) -> Floats:
        """The time of each step."""
        return np.arange(round(self.duration_s / STEP_S) + 1) * STEP_S

    def stand(self, look: Look, arm: Arm, x_m: float, y_m: float, yaw_rad: float = 0.0) -> int:
        """Add an actor who stays at a pose in an arm's frame."""
        return self._add(look, self._poses(arm, [x_m, y_m], yaw_rad))

    def park(self, look: Look, x_m: float, side: int = -1) -> int:
        """Add a car at our road's right (-1) or left (1) kerb, on the pavement if need be."""
        lanes_m = self.junction.lanes[0] * self.junction.lane_width_m
        y_m = side * (lanes_m + look.size_m[1] / 2 + 0.15)
        return self.stand(look, Arm.OURS, x_m, y_m, np.pi * (side > 0))

    def walk(
        self,
        look: Look,
        arm: Arm,
        start_m: tuple[float, float],
        yaw_rad: float,
        speed_mps: float = 1.4,
        *,
        sets_off_s: float = 0.0,
        distance_m: float = np.inf,
    ) -> int:
        """Add an actor who goes in a straight line in an arm's frame, heeding nobody."""
        gone_m = ((self.times_s - sets_off_s) * speed_mps).clip(0, distance_m)
        ground_m = start_m + gone_m[:, None] * [np.cos(yaw_rad), np.sin(yaw_rad)]
        return self._add(look, self._poses(arm, ground_m, yaw_rad))

    def drive(
        self,
        look: Look,
        route: Route,
        start_m: float,
        driver: Driver,
        *,
        merges_from: tuple[float, float] = (0.0, 0.0),
    ) -> int:
        """Add a vehicle. It `merges_from` an offset to the route's left, after some distance."""
        along_m = drive(self.junction, route, start_m, look.size_m, driver, self._others())
        offset_m, after_m = merges_from
        over_m = max(2.5 * driver.cruise_mps, 12.0)
        angle_rad = np.pi * ((along_m - start_m - after_m) / over_m).clip(0, 1)
        poses = route.poses(along_m, offset_m * (1 + np.cos(angle_rad)) / 2)
        poses[:, 2] -= np.arctan(offset_m * np.sin(angle_rad) * np.pi / (2 * over_m))
        return self._add(look, poses, driven=True)

    def ego(self, route: Route, start_m: float, driver: Driver) -> None:
        """Add the ego car."""
        along_m = drive(self.junction, route, start_m, _EGO_SIZE_M, driver, self._others())
        self._ego = route, along_m
        self._road_users.append(_Actor(Look(), route.poses(along_m), 0.0))

    def signals(self, *, near: bool = True, far: bool = True, overhead_m: float = 5.2) -> None:
        """Add each arm's stop sign, or its lights: `near` at the kerb, `far` over the road."""
        junction = self.junction
        for arm in Arm:
            kerb_m = self._by_the_line_m(arm)
            far_m = [2.5 - junction.crossing_m(arm), -junction.lane_width_m * 0.6]
            if junction.has_stop_sign(arm):
                self.stop_sign(arm)
            if junction.control is Control.LIGHTS and near:
                self._signal(Look(AgentClass.TRAFFIC_LIGHT, scale=1.1), arm, kerb_m, 2.9)
            if junction.control is Control.LIGHTS and far:
                self._signal(Look(AgentClass.TRAFFIC_LIGHT, scale=1.25), arm, far_m, overhead_m)

    def stop_sign(self, arm: Arm, before_m: float = 0.0) -> None:
        """Add a stop sign at an arm's kerb, `before_m` short of the usual place."""
        ground_m = self._by_the_line_m(arm) - np.array([before_m, 0])
        self._signal(Look(AgentClass.STOP_SIGN, scale=1.2), arm, ground_m, 2.4)

    def scenario(self) -> Scenario:
        """The finished scenario. It needs the ego car and at least one actor."""
        if self._ego is None:
            raise ValueError("the script has no ego car")
        actors, steps = self._actors, len(self.times_s)
        words = ("kind", "colour", "lower_colour", "subtype", "age")
        cast = Agents.of(
            len(actors),
            track=np.arange(len(actors)) + 1,
            position_m=[[np.nan, np.nan, actor.height_m] for actor in actors],
            size_m=[actor.look.size_m for actor in actors],
            velocity_std_mps=0.0,
            **{word: [getattr(actor.look, word) for actor in actors] for word in words},
        )
        poses = self.junction.bend(np.stack([actor.poses for actor in actors], axis=1))
        lights = np.stack([actor.lights + np.zeros(steps, int) for actor in actors], axis=1)
        driven, ours = np.array([actor.driven for actor in actors]), tuple(self._our_signals)
        return Scenario(self.junction, cast, poses, lights, driven, ours, *self._ego)

    def _by_the_line_m(self, arm: Arm) -> Floats:
        return np.array([self.junction.stop_line_m(arm) + 0.6, -self.junction.kerb_m(arm) - 0.6])

    def _signal(self, look: Look, arm: Arm, ground_m: ArrayLike, height_m: float) -> None:
        lights = self.junction.lights(arm, self.times_s)
        self._actors.append(_Actor(look, self._poses(arm, ground_m, np.pi), height_m, lights))
        if arm is Arm.OURS:
            self._our_signals.append(len(self._actors))

    def _add(self, look: Look, poses: Floats, driven: bool = False) -> int:
        self._actors.append(_Actor(look, poses, look.size_m[2] / 2, driven=driven))
        self._road_users.append(self._actors[-1])
        return len(self._actors)

    def _poses(self, arm: Arm, ground_m: ArrayLike, yaw_rad: float) -> Floats:
        poses = np.full((len(self.times_s), 3), arm.heading_rad + yaw_rad)
        poses[:, :2] = arm.to_world(np.asarray(ground_m))
        return poses

    def _others(self) -> Others:
        users = self._road_users
        poses = np.array([user.poses for user in users]).reshape(-1, len(self.times_s), 3)
        size_m = np.array([user.look.size_m for user in users]).reshape(-1, 3)
        return Others(poses.swapaxes(0, 1), size_m)
