from dataclasses import replace

import numpy as np
import pytest
from box_scenes import drive, thing

from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import AgentClass

OTHER = AgentClass.OTHER
STRAIGHT_ON = EgoState(8, 0)


@pytest.mark.parametrize("size", [(0.6, 0.6, 0.5), (0.2, 6, 1.1)], ids=["load", "barrier"])
@pytest.mark.parametrize(
    "ego", [EgoState(0, 0), STRAIGHT_ON, EgoState()], ids=["still", "driving", "unknown"]
)
def test_an_unknown_thing_in_the_path_is_an_agent(size, ego):
    results, things = drive(thing(OTHER, 18, 0.2, size=size), ego=ego, seconds=0.5)
    assert [agents.kind.tolist() for agents in results[1:]] == [[OTHER]] * 5
    np.testing.assert_allclose(results[-1].position_m, things.position_m, atol=0.4)


def test_a_load_is_found_from_afar_at_speed():
    results, _ = drive(thing(OTHER, 42, 0, size=(1, 1, 0.9)), ego=EgoState(20, 0), seconds=0.3)
    assert results[-1].kind.tolist() == [OTHER]


def test_a_car_that_the_detector_is_unsure_of_is_still_in_the_way():
    def doubt(_, frame, found):
        return frame, replace(found, confidence=np.array([0.6]))

    results, _ = drive(thing(AgentClass.CAR, 18, 0), ego=STRAIGHT_ON, edit=doubt)
    assert [len(agents) for agents in results[1:]] == [1] * 10


@pytest.mark.parametrize(
    "harmless",
    [
        thing(OTHER, 15, 2.2, size=(0.6, 0.6, 0.8)),
        thing(OTHER, 15, 0, size=(0.6, 6, 0.12)),
        thing(OTHER, 25, 0, size=(2, 12, 1), z=3.5),
    ],
    ids=["beside", "speed bump", "bridge"],
)
def test_what_the_car_passes_is_no_obstacle(harmless):
    results, _ = drive(harmless, ego=STRAIGHT_ON, seconds=0.4)
    assert not any(map(len, results))


@pytest.mark.parametrize(
    "size",
    [(1.6, 0.3, 0.14), (0.12, 0.12, 0.9), (1.6, 0.3, 2), (1.6, 1, 1.2)],
    ids=["kerb", "bollards", "wall", "hedge"],
)
@pytest.mark.parametrize("straight_m", [0, 8], ids=["in the bend", "before it"])
def test_what_lines_a_bend_is_no_obstacle(size, straight_m):
    radius, outer = 25, 28
    pieces = [
        thing(
            OTHER, straight_m + outer * np.sin(turn), radius - outer * np.cos(turn), turn, size=size
        )
        for turn in np.arange(0, 1.3, 1.5 / outer)
    ]
    results, _ = drive(*pieces, ego=EgoState(8, 0 if straight_m else 8 / radius), seconds=0.6)
    assert not any(map(len, results))


def test_obstacles_can_be_turned_off():
    results, _ = drive(thing(OTHER, 15, 0), seconds=0.2, obstacles=False)
    assert not len(results[-1])


def test_an_obstacle_does_not_wait_for_the_detector():
    def unveil(time_s, frame, found):
        return frame if time_s > 0.15 else replace(frame, cloud=None), found

    results, _ = drive(thing(OTHER, 15, 0), edit=unveil, seconds=0.4, detect_every=8)
    assert [len(agents) for agents in results[3:]] == [1, 1]


def test_what_the_path_sweeps_over_between_two_bends_is_no_obstacle():
    def steer(time_s, frame, found):
        return replace(frame, ego=EgoState(4, 0.2 - 0.2 * time_s)), found

    results, _ = drive(thing(OTHER, 18, 0), edit=steer, seconds=1.5)
    assert not any(map(len, results))
