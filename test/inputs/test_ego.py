from types import SimpleNamespace

import numpy as np
import pytest
from made_messages import (
    MS,
    T0,
    calibrated_intake,
    found,
    frames_of,
    image,
    pose,
    twist,
)

from drivesal_ros.inputs.roles import Role
from drivesal_ros.outputs.messages import ego_message
from drivesal_ros.outputs.typestore import build, header, time_message
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Intention, TurnSignal

HEAD = header(T0, "base_link")


def uncertain(message):
    return build("geometry_msgs/TwistWithCovariance", message.twist, np.zeros(36))


def odometry(message, yaw_rad=2.0):
    where = build("geometry_msgs/PoseWithCovariance", pose(yaw_rad=yaw_rad), np.zeros(36))
    return build("nav_msgs/Odometry", HEAD, "base_link", where, uncertain(message))


def ego_from(message, **values):
    intake = calibrated_intake(**values)
    (frame,) = frames_of(intake, [(Role.EGO, message, T0), (Role.CAMERA, image(), T0)])
    return frame.ego, " ".join(found(intake).values())


@pytest.mark.parametrize(
    "message",
    [
        twist(T0, 7, 0.25),
        build("geometry_msgs/TwistWithCovarianceStamped", HEAD, uncertain(twist(T0, 7, 0.25))),
        odometry(twist(T0, 7, 0.25)),
        build("autoware_vehicle_msgs/VelocityReport", HEAD, 7.0, 0.0, 0.25),
        build("drivesal_ros/EgoStateStamped", HEAD, ego_message(EgoState(7, 0.25))),
    ],
)
def test_every_type_gives_speed_and_yaw_rate(message):
    ego, findings = ego_from(message)
    assert (ego.speed_mps, ego.yaw_rate_radps, findings) == (7, 0.25, "")


def test_a_bare_number_takes_its_time_of_arrival():
    ego, findings = ego_from(build("std_msgs/Float32", 36.0), ego__speed_scale=1 / 3.6)
    assert ego.speed_mps == pytest.approx(10) and np.isnan(ego.yaw_rate_radps)
    assert "no stamp" in findings


def test_clockwise_degrees_are_left_out_until_they_are_scaled():
    ego, findings = ego_from(twist(T0, 7, -14.3))
    assert ego.known and np.isnan(ego.yaw_rate_radps) and "yaw_rate_scale" in findings
    ego, _ = ego_from(twist(T0, 7, -14.3), ego__yaw_rate_scale=-0.017453)
    assert ego.yaw_rate_radps == pytest.approx(0.25, abs=1e-3)


@pytest.mark.parametrize("speed", [9, -9])
def test_a_twist_in_the_world_frame_is_refused_until_it_is_declared(speed):
    message = odometry(twist(T0, speed * np.cos(2), 0, speed * np.sin(2)))
    ego, findings = ego_from(message)
    assert not ego.known and "twist_frame" in findings
    assert ego_from(message, ego__twist_frame="world")[0].speed_mps == pytest.approx(speed)


@pytest.mark.parametrize("speed", [np.nan, np.inf, 400])
def test_an_impossible_speed_is_unknown(speed):
    assert not ego_from(twist(T0, speed))[0].known


def test_headerless_reports_and_the_intention_join_the_frame_until_they_are_stale():
    stamp = time_message(T0)
    rows = [
        (Role.STEERING, SimpleNamespace(stamp=stamp, steering_tire_angle=0.2)),
        (Role.TURN_SIGNAL, SimpleNamespace(stamp=stamp, report=3)),
        (Role.INTENTION, build("drivesal_ros/EgoIntention", HEAD, 1)),
        (Role.CAMERA, image()),
        (Role.CAMERA, image(T0 + 3000 * MS)),
    ]
    fresh, stale = frames_of(calibrated_intake(), [(*row, T0 + 9000 * MS) for row in rows])
    assert (fresh.ego.steering_rad, fresh.ego.turn_signal) == (0.2, TurnSignal.RIGHT)
    assert fresh.intention is Intention.LEFT and stale.intention is None
    assert np.isnan(stale.ego.steering_rad) and stale.ego.turn_signal is TurnSignal.UNKNOWN
