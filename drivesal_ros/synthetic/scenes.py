"""Named scenarios: the demo drive, and short scenes after the Rank2Tell supplement's figures.

In each short scene the actor that it is about has track `SUBJECT`, unless that is a signal
(see `Scenario.our_signals`), and a parked car has track `PARKED`.
"""

from dataclasses import replace

import numpy as np

from drivesal_ros.scene.vocabulary import Age, AgentClass, Colour, Intention, Subtype
from drivesal_ros.synthetic.driving import Driver
from drivesal_ros.synthetic.junction import Arm, Control, Junction
from drivesal_ros.synthetic.scenario import Scenario
from drivesal_ros.synthetic.script import Look, Script

PARKED, SUBJECT = 1, 2
_SHORT_S = 2.0
_WALKER = Look(AgentClass.PEDESTRIAN, Colour.RED, Colour.BLUE, age=Age.ADULT)


def pedestrian_ahead(speed_kmh: float = 10.0) -> Scenario:
    """A pedestrian crosses into our lane from the right, as we come on at a steady speed."""
    script, speed_mps = Script(Junction(), _SHORT_S), speed_kmh / 3.6
    crossing_m = script.junction.crossing_m(Arm.OURS)
    start_m = crossing_m - 6 - 2 * speed_mps
    script.park(_car(Colour.WHITE), start_m + 3.5 + 1.2 * speed_mps, side=1)
    script.walk(_WALKER, Arm.OURS, (crossing_m, -4.2), np.pi / 2)
    script.ego(script.junction.route(Arm.OURS), start_m, Driver(speed_mps, heeds=False))
    return script.scenario()


def red_light() -> Scenario:
    """We slow down for our red light, with the side road's green one in view."""
    script = Script(Junction(Control.LIGHTS, green_at_s=12.0), _SHORT_S)
    return _approach(script, back_m=13.0)


def stop_sign() -> Scenario:
    """We slow down for a stop sign."""
    return _approach(Script(Junction(Control.WE_STOP), _SHORT_S), back_m=15.0)


def pedestrian_on_the_right(intention: Intention = Intention.RIGHT) -> Scenario:
    """A pedestrian is on the crossing that a right turn would take us over."""
    script = Script(Junction(), _SHORT_S)
    junction = script.junction
    script.park(_car(Colour.WHITE), 15.0, side=1)
    script.walk(_WALKER, Arm.RIGHT, (junction.crossing_m(Arm.RIGHT), 4.2), -np.pi / 2, 1.2)
    route = junction.route(Arm.OURS, 0, intention)
    script.ego(route, junction.stop_line_m(Arm.OURS) - 5.5, Driver(3.5, heeds=False))
    return script.scenario()


def demo() -> Scenario:
    """The car ahead just makes the light. We stop for it, and a pedestrian and other cars cross.

    A stop sign stands before the light, as is usual where lights go off at night.
    """
    junction = Junction(Control.LIGHTS, lane_width_m=3.4, green_at_s=-16.6)
    script, line_m = Script(junction, 6.0), junction.stop_line_m(Arm.OURS)
    crossing_m, kerb_m = junction.crossing_m(Arm.OURS), junction.kerb_m(Arm.OURS)
    script.park(_car(Colour.WHITE), line_m - 14)
    script.walk(_WALKER, Arm.OURS, (crossing_m, -kerb_m - 1.0), np.pi / 2, 1.1, sets_off_s=1.0)
    script.park(_car(Colour.GREY, Subtype.SUV), line_m - 12, side=1)
    script.park(_car(Colour.BLACK), line_m - 5.5, side=1)
    stroller = replace(_WALKER, colour=Colour.YELLOW, lower_colour=Colour.BLACK)
    script.walk(stroller, Arm.OURS, (line_m - 4, kerb_m + 2), 0.0, 1.1)
    script.signals()
    script.stop_sign(Arm.OURS, before_m=2.5)
    script.drive(_car(Colour.BLUE), junction.route(Arm.OURS), line_m - 12, Driver(8.0, heeds=False))
    script.drive(
        _car(Colour.WHITE, Subtype.VAN), junction.route(Arm.OPPOSITE), line_m - 12, Driver(6)
    )
    script.drive(_car(Colour.RED), junction.route(Arm.LEFT), -30, Driver(8.0))
    script.drive(_car(Colour.YELLOW, Subtype.SUV), junction.route(Arm.RIGHT), -38, Driver(7.5))
    script.ego(junction.route(Arm.OURS), line_m - 27, Driver(6.5, braking_mps2=0.8))
    return script.scenario()


def _approach(script: Script, back_m: float) -> Scenario:
    line_m = script.junction.stop_line_m(Arm.OURS)
    script.park(_car(Colour.WHITE), line_m - 3.5, side=1)
    script.signals()
    script.ego(script.junction.route(Arm.OURS), line_m - back_m, Driver(5.0, braking_mps2=1.2))
    return script.scenario()


def _car(colour: Colour, subtype: Subtype = Subtype.SEDAN) -> Look:
    return Look(AgentClass.CAR, colour, subtype=subtype)
