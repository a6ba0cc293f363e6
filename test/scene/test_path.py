import numpy as np
import pytest

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.scene.vocabulary import AgentClass, Intention, IntentionSource, TurnSignal
from drivesal_ros.settings.vehicle import VehicleSettings

VEHICLE = VehicleSettings()


@pytest.mark.parametrize(
    ("ego", "stated", "intention", "source"),
    [
        (EgoState(5, 0.4, turn_signal=TurnSignal.LEFT), Intention.RIGHT, "RIGHT", "TOPIC"),
        (EgoState(5, -0.4, turn_signal=TurnSignal.LEFT), None, "LEFT", "TURN_SIGNAL"),
        (EgoState(5, -0.4), None, "RIGHT", "STEERING"),
        (EgoState(0, 0, steering_rad=0.3), None, "LEFT", "STEERING"),
        (EgoState(25, 0.1), None, "STRAIGHT", "DEFAULT"),
        (EgoState(), None, "STRAIGHT", "DEFAULT"),
    ],
)
def test_intention_is_from_its_topic_then_the_signal_then_steering(ego, stated, intention, source):
    path = predict_path(ego, stated, VEHICLE)
    assert (path.intention, path.intention_source) == (
        Intention[intention],
        IntentionSource[source],
    )


def test_an_announced_turn_bends_the_path_that_way():
    path = predict_path(EgoState(3, 0), Intention.RIGHT, VEHICLE)
    assert path.heading_rad[-1] == pytest.approx(-np.pi / 2)
    assert path.points_m[-1, 1] < -50


def test_a_point_is_located_along_and_beside_the_path():
    along_m, left_m, _ = predict_path(EgoState(9, 0), None, VEHICLE).locate(np.array([[120.3, -2]]))
    assert (along_m[0], left_m[0]) == pytest.approx((120.3, -2))


def test_the_centre_of_a_turn_stays_where_it_is():
    later_from_earlier = EgoState(5, 0.5).later_from_earlier(1.3)
    assert transform_points(later_from_earlier, np.array([0.0, 10.0])) == pytest.approx([0, 10])


def cars(ground_m, yaw_rad):
    position_m = np.column_stack([ground_m, np.zeros(len(ground_m))])
    return Agents.of(len(ground_m), kind=AgentClass.CAR, position_m=position_m, yaw_rad=yaw_rad)


def test_cars_parked_along_a_bend_show_it_before_the_ego_car_steers():
    turn_rad = np.arange(10, 40, 6) / 100
    row = cars(np.column_stack([103 * np.sin(turn_rad), 100 - 103 * np.cos(turn_rad)]), turn_rad)
    path = predict_path(EgoState(8, 0), None, VEHICLE, row)
    assert path.locate(row.position_m[:, :2])[1].max() < -1.8


@pytest.mark.parametrize("yaw_rad", [0.6, np.pi / 2])
def test_a_car_stalled_askew_stays_in_the_path(yaw_rad):
    path = predict_path(EgoState(8, 0), None, VEHICLE, cars([[20, 0]], yaw_rad))
    assert abs(path.points_m[20, 1]) < 0.4
