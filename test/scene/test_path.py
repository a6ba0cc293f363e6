import numpy as np
import pytest

from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.scene.vocabulary import Intention, IntentionSource, TurnSignal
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
