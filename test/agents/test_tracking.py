from dataclasses import replace

import numpy as np
import pytest
from box_scenes import drive, thing

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import AgentClass

CAR, WALKER = AgentClass.CAR, AgentClass.PEDESTRIAN


def ids(results):
    return set(Agents.join(results).track.tolist())


@pytest.mark.parametrize("rate_hz", [5, 10, 30])
@pytest.mark.parametrize(
    "other",
    [
        thing(CAR, 60, 3.5, np.pi, (-15, 0)),
        thing(CAR, 35, 12, -np.pi / 2, (0, -12)),
        thing(WALKER, 28, -4, np.pi / 2, (0, 1.4)),
    ],
    ids=["oncoming", "crossing", "walking"],
)
def test_an_agent_keeps_its_id_and_gets_its_ground_velocity(other, rate_hz):
    results, things = drive(other, ego=EgoState(12, 0), rate_hz=rate_hz, seconds=1.2)
    last = results[-1]
    assert len(results[1]) == 1 and ids(results) == {1}
    np.testing.assert_allclose(last.velocity_mps, things.velocity_mps, atol=0.5)
    np.testing.assert_allclose(last.relative_velocity_mps, last.velocity_mps - [12, 0])
    assert 0 < last.velocity_std_mps[0] < 1.5


def test_parked_cars_stay_still_while_the_ego_car_turns():
    results, _ = drive(
        thing(CAR, 24, 14, 0.4), thing(CAR, 26, 3), ego=EgoState(6, 0.4), seconds=1.5
    )
    assert ids(results) == {1, 2}
    assert np.abs(Agents.join(results[6:]).velocity_mps).max() < 0.3


def test_a_car_that_overtakes_into_view_is_not_left_behind():
    results, things = drive(thing(CAR, 1.5, -3.5, 0, (18, 0)), ego=EgoState(10, 0), seconds=1.2)
    assert len(ids(results)) == 1
    np.testing.assert_allclose(results[-1].position_m, things.position_m, atol=0.3)
    np.testing.assert_allclose(results[-1].velocity_mps, things.velocity_mps, atol=1)


def test_a_pedestrian_keeps_its_id_behind_a_pillar():
    pillar = thing(AgentClass.OTHER, 10, 3, size=(0.4, 1.2, 3))
    results, _ = drive(thing(WALKER, 15, 2, np.pi / 2, (0, 1.5)), pillar, seconds=3)
    assert ids(results) == {1} and len(results[-1]) == 1
    assert min(map(len, results)) == 0


def test_people_who_walk_side_by_side_stay_apart():
    group = [thing(WALKER, 12, y, 0, (-1.2, 0), (0.4, 0.55, 1.7)) for y in (3, 3.65, 4.3)]
    results, _ = drive(*group, seconds=1.5)
    assert len(ids(results)) == len(results[-1]) == 3


def test_lidar_carries_an_agent_that_the_detector_drops():
    def drop(time_s, frame, found):
        return frame, found[: 0 if time_s > 0.75 else 1]

    results, things = drive(thing(CAR, 15, 4, 0, (6, 0)), edit=drop, seconds=1.2)
    np.testing.assert_allclose(results[-1].position_m, things.position_m, atol=0.3)


def test_a_thing_that_is_seldom_and_unsurely_detected_is_no_agent():
    def flicker(time_s, frame, found):
        return frame, replace(found, confidence=np.array([0.87]))[: round(10 * time_s) % 4 == 0]

    results, _ = drive(thing(WALKER, 15, 6), edit=flicker, seconds=2)
    assert not ids(results)


def test_a_person_at_a_riders_speed_is_a_cyclist():
    results, _ = drive(thing(WALKER, 10, 3, 0, (5, 0)), seconds=1.5)
    assert results[-1].kind.tolist() == [AgentClass.CYCLIST]
    assert ids(results) == {1}


def test_a_vehicle_that_changes_its_label_stays_one_agent():
    def waver(time_s, frame, found):
        return frame, replace(found, kind=found.kind + round(10 * time_s) % 2)

    results, _ = drive(thing(CAR, 15, 4), edit=waver)
    assert ids(results) == {1} and results[-1].kind.tolist() == [CAR]


def test_without_ego_motion_only_the_relative_velocity_is_known():
    def forget(_, frame, found):
        return replace(frame, ego=EgoState()), found

    results, _ = drive(thing(CAR, 30, 4), ego=EgoState(10, 0), edit=forget)
    assert np.isnan(results[-1].velocity_mps).all()
    np.testing.assert_allclose(results[-1].relative_velocity_mps, [[-10, 0]], atol=0.5)


def test_agents_are_followed_between_detections():
    def only_when_asked(time_s, frame, found):
        return frame, found[: round(10 * time_s) % 3 == 0]

    cyclist = thing(AgentClass.CYCLIST, 14, 3, 0, (4, 0))
    results, things = drive(
        cyclist, ego=EgoState(6, 0), edit=only_when_asked, seconds=1.1, detect_every=3
    )
    assert [len(agents) for agents in results] == [1] * 12 and ids(results) == {1}
    np.testing.assert_allclose(results[-1].position_m, things.position_m, atol=0.6)


@pytest.mark.parametrize("rate_hz", [5, 20])
def test_motorway_traffic_is_never_taken_to_stand(rate_hz):
    traffic = thing(CAR, 30, 0, 0, (33, 0)), thing(AgentClass.TRUCK, 35, -5, 0, (25, 0))
    results, _ = drive(*traffic, ego=EgoState(33, 0), rate_hz=rate_hz)
    assert ids(results) == {1, 2}
    assert np.nanmin(Agents.join(results).velocity_mps[:, 0]) > 18
    np.testing.assert_allclose(results[-1].velocity_mps, [[33, 0], [25, 0]], atol=0.5)
