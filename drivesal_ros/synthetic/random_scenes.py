"""Random scenarios, for training."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

import numpy as np

from drivesal_ros.scene.vocabulary import Age, AgentClass, Colour, Intention
from drivesal_ros.synthetic.driving import Driver
from drivesal_ros.synthetic.junction import PAVEMENT_M, Arm, Control, Junction, Route
from drivesal_ros.synthetic.scenario import Scenario
from drivesal_ros.synthetic.script import CAR_SIZE_M, Look, Script

T = TypeVar("T")

_COLOURS = list(Colour)[1:]
_COLOUR_WEIGHTS = [4, 4, 5, 2, 0.5, 0.5, 0.7, 2]


def random_scenario(seed: int, duration_s: float = 10.0) -> Scenario:
    """A junction or the road before it, with its traffic. A seed always gives the same one."""
    return _Dice(seed, duration_s).scenario()


class _Dice:
    def __init__(self, seed: int, duration_s: float) -> None:
        self.random = Random(seed)
        self.between = self.random.uniform
        on_plain_road = self.chance(0.4)
        self.cruise_mps = self.between(3, 20) if on_plain_road else self.between(4, 15)
        bends = on_plain_road and self.chance(0.5)
        radius_m = self.between(1, 4) * max(70.0, self.cruise_mps**2 / 2.5)
        self.junction = Junction(
            control=self.pick(list(Control), [2.5, 5, 1, 1.2, 1]),
            lanes=(self.pick([1, 2, 3], [5, 4, 1]), self.pick([1, 2], [3, 1])),
            lane_width_m=self.between(2.8, 3.8),
            parking_m=(self.pick([0.4, 2.2], [2, 3]), self.pick([0.4, 2.2], [3, 1])),
            green_at_s=self.between(0, 39),
            bend_per_m=bends * self.pick([-1, 1]) / radius_m,
        )
        self.script = Script(self.junction, duration_s)
        reach_m = self.cruise_mps * duration_s
        back_m = reach_m + self.between(20, 60) if on_plain_road else self.between(0, 0.7 * reach_m)
        self.start_m = self.junction.stop_line_m(Arm.OURS) - 2.8 - back_m
        self.end_m = self.start_m + reach_m + 50
        self.sees_junction = self.end_m > 0
        self.density = self.between(0.15, 1)
        self.lane = self.random.randrange(self.junction.lanes[0])
        self.route = self.route_from(Arm.OURS, self.lane, turning=0.6)

    def scenario(self) -> Scenario:
        script, junction = self.script, self.junction
        near, far = self.pick([(True, True), (True, False), (False, True)])
        script.signals(near=near, far=far, overhead_m=self.between(4.8, 6))
        self.add_parked_cars()
        self.add_pedestrians()
        self.add_traffic(Arm.OPPOSITE)
        side_first = junction.control is not Control.SIDE_STOPS and self.chance(0.7)
        if side_first:
            self.add_side_traffic()
        self.add_traffic(Arm.OURS)
        self.add_lane_ahead()
        start_mps = self.between(0, self.cruise_mps) if self.chance(0.2) else np.inf
        driver = replace(self.driver(), cruise_mps=self.cruise_mps, start_mps=start_mps)
        script.ego(self.route, self.start_m, driver)
        if not side_first:
            self.add_side_traffic()
        if self.chance(0.4):
            behind_m = self.start_m - self.between(11, 30)
            script.drive(self.vehicle(), self.route, behind_m, self.driver())
        return script.scenario()

    def add_parked_cars(self) -> None:
        junction = self.junction
        self.script.park(self.car(), self.start_m - self.between(5, 15))
        for side in (-1, 1):
            if not self.chance(0.75 if junction.parking_m[0] > 2 else 0.2):
                continue
            in_bays, spacing_m = self.chance(0.15), self.pick([1.5, 8, 25])
            x_m = self.start_m + self.between(0, 40)
            for _ in range(self.random.randint(1, 12)):
                clear = abs(x_m) > 5 - junction.stop_line_m(Arm.OURS)
                if clear and in_bays:
                    y_m = side * (junction.kerb_m(Arm.OURS) + 2.8)
                    self.script.stand(self.car(), Arm.OURS, x_m, y_m, np.pi / 2)
                elif clear:
                    self.script.park(self.car(), x_m, side)
                x_m += (2.7 if in_bays else 6.0) + self.between(0, spacing_m)

    def add_pedestrians(self) -> None:
        junction, script = self.junction, self.script
        kerb_m = junction.kerb_m(Arm.OURS)
        for _ in range(self.pick([0, 1, 3, 6])):
            y_m = self.pick([-1, 1]) * (kerb_m + self.between(0.6, PAVEMENT_M - 0.5))
            start_m = self.between(self.start_m, self.end_m), y_m
            if self.chance(0.25):
                script.stand(self.person(), Arm.OURS, *start_m, self.between(-np.pi, np.pi))
            else:
                yaw_rad = self.pick([0, np.pi])
                script.walk(self.person(), Arm.OURS, start_m, yaw_rad, self.between(0.8, 1.8))
        if self.chance(0.25):
            ahead_m = 8 + self.cruise_mps * self.between(2, 7)
            self.add_crosser(Arm.OURS, self.start_m + ahead_m, ahead_m / self.cruise_mps)
        for arm in Arm:
            for _ in range(self.pick([0, 1, 2, 3], [6, 3, 1, 0.5]) * self.sees_junction):
                x_m = junction.crossing_m(arm) + self.between(-1.2, 1.2)
                self.add_crosser(arm, x_m, script.duration_s)

    def add_crosser(self, arm: Arm, x_m: float, before_s: float) -> None:
        """Someone who heads across a road, and either crosses it or waits at the kerb."""
        side, back_m = self.pick([-1, 1]), self.between(0.5, PAVEMENT_M)
        kerb_m = self.junction.kerb_m(arm)
        waits = self.chance(0.3)
        if not waits and self.chance(0.3):
            back_m = -self.between(0, kerb_m)
        look, speed_mps = self.person(), self.between(0.9, 2.0)
        if self.chance(0.1):
            look, speed_mps = self.rider(AgentClass.CYCLIST), self.between(2, 4)
        self.script.walk(
            look,
            arm,
            (x_m, side * (kerb_m + back_m)),
            -side * np.pi / 2 + self.random.gauss(0, 0.1),
            speed_mps,
            sets_off_s=max(self.between(-0.4, 0.5) * before_s, 0) * (back_m > 0),
            distance_m=back_m - 0.4 if waits else back_m + 2 * kerb_m + 2,
        )

    def add_side_traffic(self) -> None:
        if self.sees_junction:
            self.add_traffic(Arm.RIGHT)
            self.add_traffic(Arm.LEFT)

    def add_traffic(self, arm: Arm) -> None:
        """Fill an arm's lanes from the front, all but the ego car's."""
        line_m = self.junction.stop_line_m(arm)
        for lane in range(self.junction.lanes_of(arm)):
            if (arm, lane) == (Arm.OURS, self.lane):
                continue
            front_m = line_m + self.pick([-3, self.between(-45, 15)])
            if arm is Arm.OURS:
                front_m = self.start_m + self.between(0, 60)
            elif arm is Arm.OPPOSITE and self.start_m < -70:
                front_m = -self.start_m - self.between(10, 120)
            spacing_m = self.pick([2, 15, 40])
            for _ in range(sum(self.chance(0.6 * self.density) for _ in range(4))):
                look = self.vehicle()
                front_m -= look.size_m[0] / 2
                route = self.route_from(arm, lane, turning=0.3 * (front_m < line_m))
                self.script.drive(look, route, front_m, self.driver(look))
                front_m -= look.size_m[0] / 2 + 2.3 + self.between(0, spacing_m)

    def add_lane_ahead(self) -> None:
        """What the ego car meets in its own lane, or at its edge."""
        script, width_m = self.script, self.junction.lane_width_m
        lane = self.junction.route(Arm.OURS, self.lane)
        ahead_m = self.start_m + 10 + self.cruise_mps * self.between(0.4, 3.5)
        if self.chance(0.05):
            load = Look(AgentClass.OTHER, scale=self.between(0.5, 1.3))
            y_m = lane.y_m + self.random.gauss(0, 1.2)
            script.stand(load, Arm.OURS, ahead_m + 35, y_m, self.between(0, np.pi))
        if self.chance(0.15):
            edge_m = self.junction.lanes[0] * width_m + self.between(-0.9, 0.1)
            look = self.rider(AgentClass.CYCLIST)
            script.drive(look, Route(Arm.OURS, -edge_m), ahead_m + 8, self.driver(look))
        for place in reversed(range(self.pick([0, 1, 2, 3], [4, 4, 1.5, 1]))):
            look, start_m = self.vehicle(), ahead_m + 16 * place
            driver = self.driver(look)
            if self.chance(0.25):
                from_s = self.between(-2, 6)
                halts_s = from_s, from_s + self.between(2, 12)
                driver = replace(driver, halts_s=halts_s, braking_mps2=self.between(1.5, 6))
                driver = replace(driver, start_mps=0.0) if from_s < 0 else driver
            merges_from = (0.0, 0.0)
            if place == 0 and self.chance(0.25):
                side = self.pick([-1, 1]) if self.lane else -1
                merges_from = side * width_m, self.between(0, 3 * driver.cruise_mps)
            route = self.route if self.chance(0.5) else lane
            script.drive(look, route, start_m, driver, merges_from=merges_from)

    def route_from(self, arm: Arm, lane: int, turning: float) -> Route:
        turns = [Intention.LEFT] * (lane == 0)
        turns += [Intention.RIGHT] * (lane == self.junction.lanes_of(arm) - 1)
        intention = self.pick(turns) if turns and self.chance(turning) else Intention.STRAIGHT
        return self.junction.route(arm, lane, intention)

    def driver(self, look: Look | None = None) -> Driver:
        cycles = look is not None and look.kind is AgentClass.CYCLIST
        return Driver(
            self.between(3, 7) if cycles else max(self.cruise_mps, 6) * self.between(0.7, 1.2),
            braking_mps2=self.between(1.3, 3.2),
            speeding_up_mps2=self.between(1, 2.5),
            headway_s=self.between(0.7, 2),
        )

    def vehicle(self) -> Look:
        kind = self.pick(list(AgentClass)[1:6], [80, 7, 3, 4, 6])
        if kind in (AgentClass.TRUCK, AgentClass.BUS):
            return Look(kind, self.colour(), scale=self.between(0.85, 1.05))
        return self.car() if kind is AgentClass.CAR else self.rider(kind)

    def car(self) -> Look:
        subtype = self.pick(list(CAR_SIZE_M), [6, 3, 1, 0.7])
        return Look(AgentClass.CAR, self.colour(), subtype=subtype, scale=self.between(0.88, 1.05))

    def rider(self, kind: AgentClass) -> Look:
        return Look(kind, self.colour(), self.colour(), scale=self.between(0.95, 1.05))

    def person(self) -> Look:
        age, scale = (Age.CHILD, 0.7) if self.chance(0.1) else (Age.ADULT, 1.0)
        lower = self.pick([Colour.BLACK, Colour.BLUE, Colour.GREY])
        scale *= self.between(0.92, 1.08)
        return Look(AgentClass.PEDESTRIAN, self.pick(_COLOURS), lower, age=age, scale=scale)

    def colour(self) -> Colour:
        return self.pick(_COLOURS, _COLOUR_WEIGHTS)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        return self.random.choices(options, weights)[0]
