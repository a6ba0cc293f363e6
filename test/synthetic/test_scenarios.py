import numpy as np
import pytest

from drivesal_ros.scene.transforms import planar, transform_points
from drivesal_ros.scene.vocabulary import AgentClass, Answer, Intention, Light
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.driving import Driver
from drivesal_ros.synthetic.junction import Arm, Control, Junction
from drivesal_ros.synthetic.random_scenes import random_scenario
from drivesal_ros.synthetic.script import Look, Script

TIMES_S = np.arange(0, 20, 0.1)


@pytest.fixture(scope="module")
def many():
    return [random_scenario(seed) for seed in range(100)]


def approach(junction, populate=Script.signals):
    script = Script(junction, 20.0)
    populate(script)
    script.ego(junction.route(Arm.OURS), -60.0, Driver(10.0))
    scenario = script.scenario()
    return scenario, np.array([scenario.ego_state(time_s).speed_mps for time_s in TIMES_S])


def test_a_seed_gives_one_scenario(many):
    assert np.array_equal(random_scenario(7).poses, many[7].poses)
    assert not np.array_equal(many[8].poses, many[7].poses)


def test_random_scenarios_hold_every_class_control_and_intention(many):
    assert {kind for s in many for kind in s.cast.kind} == set(AgentClass)
    assert {s.junction.control for s in many} == set(Control)
    assert {s.intention(5.0) for s in many} == set(Intention)
    speeds_mps = [s.ego_state(5.0).speed_mps for s in many]
    assert min(speeds_mps) == 0
    assert max(speeds_mps) > 17


def test_velocities_and_ego_motion_carry_one_frame_to_the_next(many):
    for scenario in many:
        now, middle, later = (scenario.truth(time_s) for time_s in (4.0, 4.05, 4.1))
        velocity_mps = transform_points(
            planar(0, 0, 0.05 * middle.ego.yaw_rate_radps), middle.agents.velocity_mps
        )
        moved_m = now.agents.position_m[:, :2] + 0.1 * velocity_mps
        expected_m = transform_points(middle.ego.later_from_earlier(0.1), moved_m)
        near = np.linalg.norm(moved_m, axis=1) < 15
        assert later.agents.position_m[near, :2] == pytest.approx(expected_m[near], abs=0.2)


def test_the_route_ahead_is_where_the_ego_car_goes(many):
    for scenario in many:
        later_m = transform_points(
            np.linalg.inv(planar(*scenario.ego_pose(2.0))), scenario.ego_pose(5.0)[:2]
        )
        assert np.linalg.norm(scenario.route_ahead(2.0)[:, :2] - later_m, axis=1).min() < 0.6


@pytest.mark.parametrize("intention", Intention)
@pytest.mark.parametrize("arm", Arm)
def test_a_route_locates_its_own_points(arm, intention):
    route, along_m = Junction().route(arm, 0, intention), np.arange(-30.0, 30)
    poses = route.poses(along_m, left_m=0.8)
    found_m, off_m, heading_rad = route.locate(poses[:, :2])
    assert found_m == pytest.approx(along_m, abs=1e-6)
    assert off_m == pytest.approx(0.8)
    assert heading_rad == pytest.approx(poses[:, 2], abs=1e-6)


def test_crossing_roads_are_never_let_go_together():
    junction, times_s = Junction(Control.LIGHTS, green_at_s=3.0), np.arange(0, 90, 0.1)
    ours, side = (junction.lights(arm, times_s) for arm in (Arm.OURS, Arm.LEFT))
    assert set(ours) == set(side) == {Light.RED, Light.YELLOW, Light.GREEN}
    assert ((ours == Light.RED) | (side == Light.RED)).all()


def test_the_ego_car_waits_at_a_red_light_and_sets_off_at_green():
    scenario, speeds_mps = approach(Junction(Control.LIGHTS, green_at_s=12.0))
    assert speeds_mps[110] == pytest.approx(0, abs=0.01)
    assert 2.2 < scenario.to_stop_line_m(11.0) < 3.5
    assert scenario.governing(11.0) == scenario.our_signals
    assert speeds_mps[-1] == pytest.approx(10)
    assert scenario.governing(19.0) == ()


def test_the_ego_car_halts_at_a_stop_sign_then_drives_on():
    _, speeds_mps = approach(Junction(Control.WE_STOP))
    assert speeds_mps.min() < 0.05
    assert speeds_mps[-1] == pytest.approx(10)


@pytest.mark.parametrize(("yaw_rad", "slowest_mps"), [(np.pi / 2, (0, 6)), (0, (9.9, 10.1))])
def test_the_ego_car_slows_for_a_pedestrian_only_if_they_cross(yaw_rad, slowest_mps):
    walker = Look(AgentClass.PEDESTRIAN)
    _, speeds_mps = approach(Junction(), lambda s: s.walk(walker, Arm.OURS, (-20, -7), yaw_rad))
    assert slowest_mps[0] <= speeds_mps.min() < slowest_mps[1]


def test_the_ego_car_stops_behind_a_car_that_brakes():
    driver = Driver(10.0, halts_s=(2, 99), braking_mps2=5)
    route = Junction().route(Arm.OURS)
    scenario, speeds_mps = approach(Junction(), lambda s: s.drive(Look(), route, -40, driver))
    assert speeds_mps[-1] == pytest.approx(0, abs=0.01)
    assert 5.5 < scenario.truth(19.0).agents.position_m[0, 0] < 8


def test_only_our_lights_face_us_and_the_side_road_has_green():
    scenario = scenes.red_light()
    agents = scenario.truth(1.0).agents
    ours = agents[agents.facing == Answer.YES]
    assert tuple(ours.track) == scenario.governing(1.0)
    assert set(ours.light) == {Light.RED}
    assert Light.GREEN in agents.light


def test_the_pedestrian_on_the_right_is_on_our_route_only_when_we_turn():
    def miss_m(intention):
        scenario = scenes.pedestrian_on_the_right(intention)
        assert scenario.intention(1.0) is intention
        place_m = scenario.truth(1.0).agents.position_m[scenes.SUBJECT - 1, :2]
        return np.linalg.norm(scenario.route_ahead(1.0)[:, :2] - place_m, axis=1).min()

    assert miss_m(Intention.RIGHT) < 2 < 5 < miss_m(Intention.STRAIGHT)


def test_a_time_outside_the_scenario_is_refused():
    with pytest.raises(ValueError, match="outside"):
        scenes.stop_sign().truth(60.0)
