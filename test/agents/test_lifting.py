from dataclasses import replace

import numpy as np
import pytest
from box_scenes import CAMERA, Finder, detections, drive, frame_of, mounted, scan, thing

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.lenses import Cylinder, Pinhole, Strip
from drivesal_ros.scene.transforms import wrap_angle
from drivesal_ros.scene.vocabulary import AgentClass

CAR, WALKER, OTHER = AgentClass.CAR, AgentClass.PEDESTRIAN, AgentClass.OTHER
ONE = Pinhole(500, 400, 600, 600, 249.5, 180)
LENSES = {
    "plumb_bob": Pinhole(1240, 500, 720, 720, 620, 230, distortion=(-0.25, 0.06, 0.001, 0.001, 0)),
    "rational": Pinhole(
        1240, 500, 720, 720, 620, 230, "rational_polynomial", (0.4, 0.02, 0, 0, 0, 0.7, 0.1, 0)
    ),
    "fisheye": Pinhole(1240, 500, 600, 600, 620, 230, "equidistant", (-0.03, 0.004, 0, 0)),
    "cylinder": Cylinder(1920, 400, 611, 611, 960, 180),
    "strip": Strip((ONE,) * 3, tuple(np.radians([45.2, 0, -45.2]))),
}


def error_m(agents, things):
    assert len(agents) == len(things)
    gaps = np.linalg.norm(agents.position_m[:, None] - things.position_m, axis=2)
    return gaps.min(axis=0).max()


@pytest.mark.parametrize("yaw", [0.0, 0.6, 1.57, 2.4])
def test_a_whole_box_comes_from_the_faces_that_are_seen(yaw):
    results, things = drive(thing(CAR, 15, 4, yaw), seconds=0.4)
    assert error_m(results[-1], things) < 0.25
    assert abs(wrap_angle(2 * (results[-1].yaw_rad[0] - yaw))) / 2 < 0.08
    assert not results[-1].range_estimated[0]


@pytest.mark.parametrize("lens", LENSES)
def test_every_lens_gives_the_same_places(lens):
    on_the_seam = thing(CAR, 16, 6.6, 0.3)
    results, things = drive(
        on_the_seam, thing(WALKER, 9, -5), camera=mounted(LENSES[lens]), seconds=0.3
    )
    assert error_m(results[-1], things) < 0.35


def test_a_post_in_front_and_a_wall_behind_are_not_the_agent():
    post, wall = thing(OTHER, 8, 2.1, size=(0.2, 0.2, 3)), thing(OTHER, 22, 8, size=(0.3, 12, 4))
    results, things = drive(thing(WALKER, 16, 4), post, wall, seconds=0.3)
    assert error_m(results[-1], things[:1]) < 0.4


def test_a_pedestrian_behind_a_parked_car_is_no_passenger():
    low = thing(CAR, 12, -4, size=(4.2, 1.8, 1.3))
    results, things = drive(low, thing(WALKER, 16, -5.2), seconds=0.3)
    assert error_m(results[-1], things) < 0.4


@pytest.mark.parametrize("shown", [0.25, 0.5])
def test_a_pedestrian_seen_only_above_a_car_is_not_put_at_the_wall_behind(shown):
    def top_only(_, frame, found):
        box_px = found.box_px.copy()
        box_px[1, 3] = box_px[1, 1] + shown * (box_px[1, 3] - box_px[1, 1])
        return frame, replace(found, box_px=box_px)

    low, wall = thing(CAR, 12, -4, size=(4.2, 1.8, 1.3)), thing(OTHER, 35, -12, size=(0.3, 12, 5))
    results, things = drive(low, thing(WALKER, 16, -5.2), wall, edit=top_only, seconds=0.3)
    assert error_m(results[-1], things[:2]) < 0.4


@pytest.mark.parametrize("slope", [-0.08, 0.08])
def test_a_slope_is_road_and_agents_stand_on_it(slope):
    results, things = drive(thing(CAR, 18, 3, z=18 * slope), slope=slope, seconds=0.3)
    assert error_m(results[-1], things) < 0.3


def test_the_cloud_is_brought_to_the_images_stamp():
    oncoming = thing(CAR, 45, 4, np.pi, (-10, 0))
    results, things = drive(oncoming, ego=EgoState(15, 0), delay_s=0.05)
    assert error_m(results[-1], things) < 0.3


@pytest.mark.parametrize("points", [None, 0])
def test_without_points_the_range_is_estimated_and_says_so(points):
    def blind(_, frame, found):
        empty = replace(frame.cloud, points_m=np.empty((0, 3), np.float32))
        return replace(frame, cloud=None if points is None else empty), found

    results, things = drive(thing(CAR, 20, -3), thing(WALKER, 12, 3), edit=blind, seconds=0.3)
    assert results[-1].range_estimated.all()
    assert error_m(results[-1], things) < 1.5


def test_without_calibration_there_are_ids_and_boxes_but_no_places():
    results, _ = drive(
        thing(CAR, 20, -3), edit=lambda _, f, found: (replace(f, camera=None), found)
    )
    assert {int(agents.track[0]) for agents in results[1:]} == {1}
    assert np.isfinite(results[-1].box_px).all()
    assert np.isnan(results[-1].position_m).all() and np.isnan(results[-1].velocity_mps).all()


def test_a_light_is_placed_in_front_of_the_trees_behind_it():
    light, trees = (
        thing(AgentClass.TRAFFIC_LIGHT, 25, -4, z=2.5),
        thing(OTHER, 36, -7, size=(1, 9, 9)),
    )
    results, things = drive(light, trees, seconds=0.3)
    assert error_m(results[-1], things[:1]) < 0.5


@pytest.mark.parametrize(
    ("kind", "box"),
    [(CAR, [150, 335, 1100, 380]), (WALKER, [632, 182, 652, 204])],
    ids=["bonnet", "passenger"],
)
def test_a_detection_that_is_no_agent_is_left_out(kind, box):
    def add(_, frame, found):
        return frame, Agents.join([found, Agents.of(1, kind=kind, box_px=box, confidence=0.99)])

    results, things = drive(thing(CAR, 14, 0), edit=add, seconds=0.4)
    assert error_m(results[-1], things) < 0.3


def test_a_rider_who_is_also_found_as_a_person_is_one_agent():
    def add(_, frame, found):
        width_px = found.box_px[0, 2] - found.box_px[0, 0]
        box_px = found.box_px + np.array([0.4 * width_px, 0, 0.4 * width_px, -30])
        return frame, Agents.join([found, Agents.of(1, kind=WALKER, box_px=box_px)])

    results, _ = drive(thing(AgentClass.CYCLIST, 9, 0), edit=add, seconds=0.5)
    assert results[-1].kind.tolist() == [AgentClass.CYCLIST]


def test_two_hundred_agents_all_get_ids_of_their_own():
    left, top = np.meshgrid(np.arange(50) * 24 + 10, np.arange(4) * 45 + 160)
    corners = np.column_stack([left.ravel(), top.ravel()])
    found = Agents.of(200, kind=WALKER, box_px=np.hstack([corners, corners + np.array([16, 40])]))
    finder, (points, _) = Finder(), scan(Agents.of(0))
    agents = [finder(frame_of(points, step * 10**8), found) for step in range(3)][-1]
    assert len(set(agents.track)) == 200
    assert np.isfinite(agents.position_m).all()


def test_an_empty_road_has_no_agents():
    points, owner = scan(Agents.of(0))
    assert not len(Finder()(frame_of(points), detections(Agents.of(0), owner, CAMERA)))
