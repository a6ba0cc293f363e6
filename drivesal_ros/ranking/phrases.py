"""The captions' grammar: each phrase, and what must have been measured for it to be true.

A caption fills every slot with one phrase; "" leaves a slot out. Within a slot the more telling
phrases come first. Weight files depend on this order.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from drivesal_ros.ranking.relations import EGO_STILL_MPS, Situation
from drivesal_ros.scene.arrays import Bools, Ints
from drivesal_ros.scene.vocabulary import (
    SIGNALS,
    VEHICLES,
    Action,
    Age,
    AgentClass,
    Answer,
    Colour,
    Direction,
    Intention,
    IntentionSource,
    Lane,
    Level,
    Light,
    Response,
    Subtype,
)

IF_IT_BRAKES = "near enough to matter if it brakes"
IF_IT_SWERVES = "able to move into the ego path"
BESIDE_PATH = "close to the ego path"


class _Facts:
    """Short names for what the conditions read."""

    def __init__(self, situation: Situation, level: Ints) -> None:
        self.agents, self.relations = situation.agents, situation.relations
        self.at, self.enters_path = situation.placement, situation.enters_path
        self.level, self.speed_mps = level, situation.ego.speed_mps
        self.signal = self.agents.is_a(*SIGNALS)
        self.vehicle = self.agents.is_a(*VEHICLES)
        self.x_m, self.y_m = self.agents.position_m[:, :2].T
        self.lane = np.where(self.signal, Lane.UNKNOWN, self.relations.lane)
        self.action = np.where(self.signal, Action.UNKNOWN, self.relations.action)
        self.moving = self.action >= Action.MOVING
        self.ahead = ~self.signal & (self.at.along_m > 0)
        self.beside = self.ahead & (self.lane != Lane.EGO)
        self.major = level > Level.LOW  # a threat is no reason for a low level
        self.minor = ~self.signal & ~self.major
        self.driving = self.speed_mps > EGO_STILL_MPS
        self._path = situation.path

    def goes(self, direction: Direction) -> Bools:
        return (self.action == Action.MOVING) & (self.relations.direction == direction)

    def asks(self, response: Response) -> Bools:
        return (self.relations.response == response) & (
            self.major | (response == Response.FOLLOWING)
        )

    def intends(self, intention: Intention) -> bool:
        stated = (IntentionSource.TOPIC, IntentionSource.TURN_SIGNAL)
        return self._path.intention == intention and self._path.intention_source in stated

    def steers(self, intention: Intention) -> bool:
        steering = self._path.intention_source == IntentionSource.STEERING
        return self.driving and steering and self._path.intention == intention


Condition = Callable[[_Facts], Bools | bool]


def _is(column: str, value: int) -> Condition:
    return lambda f: getattr(f.agents, column) == value


def _vehicle_with(column: str, value: int) -> Condition:
    return lambda f: f.vehicle & (getattr(f.agents, column) == value)


def _level(level: Level) -> Condition:
    return lambda f: np.maximum(f.level, Level.LOW) == level


def _always(_: _Facts) -> bool:
    return True


_SLOTS: dict[str, dict[str, Condition]] = {
    "colour": {
        **{colour.name.lower(): _vehicle_with("colour", colour) for colour in list(Colour)[1:]},
        "": _always,
    },
    "type": {
        "sedan": _vehicle_with("subtype", Subtype.SEDAN),
        "SUV": _vehicle_with("subtype", Subtype.SUV),
        "van": _vehicle_with("subtype", Subtype.VAN),
        "pickup": _vehicle_with("subtype", Subtype.PICKUP),
        "emergency vehicle": _vehicle_with("subtype", Subtype.EMERGENCY),
        "child": lambda f: f.agents.is_a(AgentClass.PEDESTRIAN) & (f.agents.age == Age.CHILD),
        **{kind.name.lower().replace("_", " "): _is("kind", kind) for kind in list(AgentClass)[1:]},
        "object": _is("kind", AgentClass.OTHER),
    },
    "level": {level.name.lower(): _level(level) for level in list(Level)[1:]},
    "where": {
        "in the ego lane": lambda f: f.lane == Lane.EGO,
        "in the neighbouring lane on the left": lambda f: (
            f.vehicle & f.moving & (f.lane == Lane.LEFT_NEIGHBOUR)
        ),
        "in the neighbouring lane on the right": lambda f: (
            f.vehicle & f.moving & (f.lane == Lane.RIGHT_NEIGHBOUR)
        ),
        "left of the ego lane": lambda f: (
            (f.lane == Lane.LEFT_NEIGHBOUR) | (f.lane == Lane.LEFT_OTHER)
        ),
        "right of the ego lane": lambda f: (
            (f.lane == Lane.RIGHT_NEIGHBOUR) | (f.lane == Lane.RIGHT_OTHER)
        ),
        "behind the ego car": lambda f: f.relations.lane == Lane.BEHIND,
        "ahead": lambda f: f.signal & (np.abs(f.y_m) < 0.35 * f.x_m),
        "on the left": lambda f: f.signal & (f.y_m > 0),
        "on the right": lambda f: f.signal & (f.y_m <= 0),
        "in view": lambda f: f.relations.lane == Lane.UNKNOWN,
    },
    "action": {
        "crossing": lambda f: f.action == Action.CROSSING,
        "walking to cross": lambda f: f.action == Action.WALKING_TO_CROSS,
        "moving towards the ego car": lambda f: f.goes(Direction.TOWARDS),
        "moving away from the ego car": lambda f: f.goes(Direction.AWAY),
        "moving": lambda f: f.action == Action.MOVING,
        "standing": lambda f: f.agents.is_a(AgentClass.PEDESTRIAN) & (f.action == Action.STOPPED),
        "stopped": lambda f: f.action == Action.STOPPED,
        **{f"showing {light.name.lower()}": _is("light", light) for light in list(Light)[1:]},
        "": _always,
    },
    "reason": {
        "on a collision course": lambda f: f.major & (f.relations.time_to_collision_s <= 4.0),
        "too near to avoid without braking": lambda f: f.major & (f.relations.braking_mps2 > 1.5),
        "about to enter the ego path": lambda f: f.major & f.enters_path & f.beside,
        "blocking the ego path": lambda f: f.asks(Response.STOPPING) & f.ahead,
        "facing the ego car": lambda f: f.signal & (f.agents.facing == Answer.YES),
        "not facing the ego car": lambda f: f.signal & (f.agents.facing == Answer.NO),
        IF_IT_BRAKES: lambda f: f.asks(Response.FOLLOWING) & (f.at.gap_m < 10 + 4 * f.speed_mps),
        IF_IT_SWERVES: lambda f: (
            f.beside & (f.at.clearance_m < 3.0) & (f.moving | f.agents.is_a(AgentClass.PEDESTRIAN))
        ),
        BESIDE_PATH: lambda f: f.beside & (f.at.clearance_m < 2.0),
        "still far off": lambda f: ~f.major & (np.hypot(f.x_m, f.y_m) > 40),
        "clear of the ego path": lambda f: (
            f.minor & (f.lane != Lane.EGO) & (f.at.clearance_m >= 2.0)
        ),
        "within 15 m": lambda f: np.hypot(f.x_m, f.y_m) < 15,
        "": _always,
    },
    "ego": {
        "has to yield": lambda f: f.asks(Response.YIELDING),
        "has to stop": lambda f: f.asks(Response.STOPPING) & f.driving,
        "has to wait": lambda f: f.asks(Response.STOPPING) & (abs(f.speed_mps) <= EGO_STILL_MPS),
        "has to slow down": lambda f: f.asks(Response.SLOWING_DOWN),
        "is following it": lambda f: f.asks(Response.FOLLOWING),
        "intends to turn left": lambda f: f.intends(Intention.LEFT),
        "intends to turn right": lambda f: f.intends(Intention.RIGHT),
        "intends to go straight": lambda f: f.intends(Intention.STRAIGHT),
        "is turning left": lambda f: f.steers(Intention.LEFT),
        "is turning right": lambda f: f.steers(Intention.RIGHT),
        "is standing still": lambda f: abs(f.speed_mps) <= EGO_STILL_MPS,
        "is reversing": lambda f: f.speed_mps < -EGO_STILL_MPS,
        "is driving on": lambda f: f.driving,
        "": _always,
    },
}

SLOTS = tuple(_SLOTS)
PHRASES = tuple(phrase for slot in _SLOTS.values() for phrase in slot)
SLOT_SPANS = tuple(
    slice(*ends) for ends in pairwise(accumulate(map(len, _SLOTS.values()), initial=0))
)


def true_phrases(situation: Situation, level: Ints) -> Bools:
    """(N, phrases): what may be said of each agent. Every slot has at least one."""
    facts = _Facts(situation, level)
    allowed = np.empty((len(level), len(PHRASES)), bool)
    conditions = (condition for slot in _SLOTS.values() for condition in slot.values())
    for column, condition in enumerate(conditions):
        allowed[:, column] = condition(facts)
    return allowed


def sentence(phrases: Sequence[int]) -> str:
    """The caption for one phrase from each slot."""
    colour, noun, level, *claims, ego = (PHRASES[phrase] for phrase in phrases)
    *first, last = filter(None, claims)
    why = f"{', '.join(first)} and {last}" if first else last
    subject = f"{colour} {noun}".strip()
    while_ego = f", while the ego car {ego}" if ego else ""
    return f"The {subject} is of {level} importance because it is {why}{while_ego}."
