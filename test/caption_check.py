"""Checks a caption against the fields of its line, sharing no code with the captioner."""

import math
import re

FORM = re.compile(
    r"The (?P<subject>.+) is of (?P<level>\w+) importance because it is (?P<claims>.+?)"
    r"(?:, while the ego car (?P<ego>.+))?\."
)
MOVING = ("moving", "crossing", "walking_to_cross")


def _range_m(a):
    return math.hypot(*a["position"][:2])


def _beside(a):
    return a["lane"].startswith(("left", "right"))


CLAIMS = {
    "in the ego lane": lambda a: a["lane"] == "ego",
    "in the neighbouring lane on the left": lambda a: a["lane"] == "left_neighbour",
    "in the neighbouring lane on the right": lambda a: a["lane"] == "right_neighbour",
    "left of the ego lane": lambda a: a["lane"].startswith("left"),
    "right of the ego lane": lambda a: a["lane"].startswith("right"),
    "behind the ego car": lambda a: a["lane"] == "behind" and a["position"][0] < 0,
    "ahead": lambda a: a["position"][0] > abs(a["position"][1]),
    "on the left": lambda a: a["position"][1] >= 0,
    "on the right": lambda a: a["position"][1] <= 0,
    "in view": lambda a: a["lane"] is None,
    "crossing": lambda a: a["action"] == "crossing",
    "walking to cross": lambda a: a["action"] == "walking_to_cross" and a["class"] == "pedestrian",
    "moving towards the ego car": lambda a: a["action"] in MOVING and _outward(a) < 0,
    "moving away from the ego car": lambda a: a["action"] in MOVING and _outward(a) > 0,
    "moving": lambda a: a["action"] in MOVING and math.hypot(*a["velocity"]) > 0.4,
    "standing": lambda a: a["action"] == "stopped" and math.hypot(*a["velocity"]) < 1,
    "stopped": lambda a: a["action"] == "stopped" and math.hypot(*a["velocity"]) < 1,
    "showing red": lambda a: a["light"] == "red",
    "showing yellow": lambda a: a["light"] == "yellow",
    "showing green": lambda a: a["light"] == "green",
    "on a collision course": lambda a: a["time_to_collision"] is not None,
    "too near to avoid without braking": lambda a: a["time_to_collision"] is not None,
    "about to enter the ego path": lambda a: a["action"] in MOVING and _beside(a),
    "blocking the ego path": lambda a: a["lane"] == "ego" and a["action"] == "stopped",
    "facing the ego car": lambda a: a["facing"] == "yes",
    "not facing the ego car": lambda a: a["facing"] == "no",
    "near enough to matter if it brakes": lambda a: a["lane"] == "ego" and a["action"] in MOVING,
    "able to move into the ego path": _beside,
    "close to the ego path": _beside,
    "clear of the ego path": lambda a: a["lane"] != "ego" and a["level"] == "low",
    "still far off": lambda a: _range_m(a) > 39.9 and a["level"] == "low",
    "within 15 m": lambda a: _range_m(a) < 15.01,
}
RESPONSES = {
    "has to yield": "yielding",
    "has to stop": "stopping",
    "has to wait": "stopping",
    "has to slow down": "slowing_down",
    "is following it": "following",
}
EGO_CLAIMS = {
    "intends to turn left": lambda e: e["intention"] == "left",
    "intends to turn right": lambda e: e["intention"] == "right",
    "intends to go straight": lambda e: (
        e["intention"] == "straight" and e["intention_source"] != "default"
    ),
    "is turning left": lambda e: e["intention"] == "left" and e["speed"] > 0,
    "is turning right": lambda e: e["intention"] == "right" and e["speed"] > 0,
    "is standing still": lambda e: abs(e["speed"]) < 0.6,
    "is reversing": lambda e: e["speed"] < 0,
    "is driving on": lambda e: e["speed"] > 0,
}


def _outward(a):
    return a["position"][0] * a["velocity"][0] + a["position"][1] * a["velocity"][1]


def false_claims(agent, ego=None):
    """The parts of an agent's caption that its fields do not bear out."""
    if agent["caption"] is None or agent["level"] == "none":
        return [] if (agent["caption"] is None) == (agent["level"] == "none") else ["has a caption"]
    parts = FORM.fullmatch(agent["caption"])
    nouns = {agent["class"].replace("other", "object").replace("_", " "), agent["age"]}
    nouns |= {agent["subtype"], f"{agent['subtype']} vehicle"}
    truths = {
        parts["subject"]: parts["subject"].lower().removeprefix(f"{agent['colour']} ") in nouns,
        parts["level"]: parts["level"] == agent["level"],
        **{claim: CLAIMS[claim](agent) for claim in re.split(", | and ", parts["claims"])},
    }
    if parts["ego"] in RESPONSES:
        truths[parts["ego"]] = agent["response"] == RESPONSES[parts["ego"]]
    elif parts["ego"] and ego:
        truths[parts["ego"]] = EGO_CLAIMS[parts["ego"]](ego)
    return [claim for claim, true in truths.items() if not true]


def false_claims_in(records):
    """Every (caption, claim) that fails, over lines of agents.jsonl."""
    return [
        (agent["caption"], claim)
        for record in records
        for agent in record["agents"]
        for claim in false_claims(agent, record.get("ego"))
    ]
