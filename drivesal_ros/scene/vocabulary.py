"""The words that describe an agent. The numbers are stored in messages and weights: only append."""

from enum import IntEnum


class Word(IntEnum):
    """A constant with a lower-case spelling for JSON and tables."""

    @property
    def label(self) -> str | None:
        """The spelling, or None for an unknown value."""
        return None if self.name == "UNKNOWN" else self.name.lower()


class AgentClass(Word):
    OTHER = 0
    CAR = 1
    TRUCK = 2
    BUS = 3
    MOTORCYCLIST = 4
    CYCLIST = 5
    PEDESTRIAN = 6
    TRAFFIC_LIGHT = 7
    STOP_SIGN = 8


VEHICLES = (AgentClass.CAR, AgentClass.TRUCK, AgentClass.BUS)
RIDERS = (AgentClass.MOTORCYCLIST, AgentClass.CYCLIST)
SIGNALS = (AgentClass.TRAFFIC_LIGHT, AgentClass.STOP_SIGN)


class Level(Word):
    NONE = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3


class Colour(Word):
    UNKNOWN = 0
    BLACK = 1
    WHITE = 2
    GREY = 3
    RED = 4
    ORANGE = 5
    YELLOW = 6
    GREEN = 7
    BLUE = 8


class Light(Word):
    UNKNOWN = 0
    RED = 1
    YELLOW = 2
    GREEN = 3


class Answer(Word):
    UNKNOWN = 0
    NO = 1
    YES = 2


class Subtype(Word):
    UNKNOWN = 0
    SEDAN = 1
    SUV = 2
    VAN = 3
    PICKUP = 4
    EMERGENCY = 5


class Age(Word):
    UNKNOWN = 0
    CHILD = 1
    ADULT = 2


class Action(Word):
    UNKNOWN = 0
    STOPPED = 1
    MOVING = 2
    CROSSING = 3
    WALKING_TO_CROSS = 4


class Lane(Word):
    """Where an agent is, relative to the predicted ego path."""

    UNKNOWN = 0
    EGO = 1
    LEFT_NEIGHBOUR = 2
    RIGHT_NEIGHBOUR = 3
    LEFT_OTHER = 4
    RIGHT_OTHER = 5
    BEHIND = 6


class Direction(Word):
    """Where an agent's own motion takes it, seen from the ego car."""

    UNKNOWN = 0
    NONE = 1
    TOWARDS = 2
    AWAY = 3


class Response(Word):
    """What an agent asks of the ego car."""

    UNKNOWN = 0
    NONE = 1
    SLOWING_DOWN = 2
    STOPPING = 3
    YIELDING = 4
    FOLLOWING = 5


class Intention(Word):
    STRAIGHT = 0
    LEFT = 1
    RIGHT = 2


class IntentionSource(Word):
    DEFAULT = 0
    TOPIC = 1
    TURN_SIGNAL = 2
    STEERING = 3


class TurnSignal(Word):
    UNKNOWN = 0
    OFF = 1
    LEFT = 2
    RIGHT = 3
