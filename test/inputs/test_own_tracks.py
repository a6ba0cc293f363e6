from dataclasses import replace

import numpy as np
import pytest
from made_messages import (
    MS,
    T0,
    calibrated_intake,
    found,
    frames_of,
    heading,
    image,
    pose,
    transforms,
    twist,
    vector,
)

from drivesal_ros.inputs.roles import Role
from drivesal_ros.outputs.messages import tracks_message
from drivesal_ros.outputs.typestore import build, header
from drivesal_ros.scene.agents import MAX_AGENTS, Agents
from drivesal_ros.scene.vocabulary import AgentClass, Colour

CAR = Agents.of(
    1,
    track=4,
    kind=AgentClass.CAR,
    position_m=[20, 2, 0.8],
    size_m=[4, 2, 1.6],
    yaw_rad=0.5,
    velocity_mps=[3, 0],
    colour=Colour.RED,
)


def detections(*rows, stamp_ns=T0):
    head = header(stamp_ns, "lidar")
    where = build("geometry_msgs/PoseWithCovariance", pose(), np.zeros(36))

    def guess(name, score):
        hypothesis = build("vision_msgs/ObjectHypothesis", name, score)
        return build("vision_msgs/ObjectHypothesisWithPose", hypothesis, where)

    box = build("vision_msgs/BoundingBox3D", pose((9, 1, -1), 0.3), vector(2, 1, 0))
    made = [
        build("vision_msgs/Detection3D", head, [guess("bus", 0.1), guess(name, 0.9)], box, track)
        for track, name in rows
    ]
    return build("vision_msgs/Detection3DArray", head, made)


def tracks_from(message, *earlier, intake=None):
    intake = intake or calibrated_intake()
    rows = [*earlier, (Role.TRACKS, message), (Role.CAMERA, image())]
    return frames_of(intake, [(*row, T0) for row in rows])[0].tracks, " ".join(
        found(intake).values()
    )


def test_our_own_message_arrives_unchanged():
    tracks, _ = tracks_from(tracks_message(CAR, T0))
    for name, values in vars(CAR).items():
        np.testing.assert_allclose(getattr(tracks, name), values, err_msg=name)


def test_tracks_in_a_map_frame_come_into_the_base_frame():
    tf = transforms(("map", "base_link", (20, -8, 0), heading(np.pi / 2)), stamp_ns=T0)
    tracks, _ = tracks_from(tracks_message(CAR, T0, "map"), (Role.TF, tf))
    assert tracks.position_m[0] == pytest.approx([10, 0, 0.8])
    assert tracks.velocity_mps[0] == pytest.approx([0, -3])
    assert tracks.yaw_rad[0] == pytest.approx(0.5 - np.pi / 2)


def test_tracks_are_carried_to_the_images_stamp():
    tracks, _ = tracks_from(tracks_message(CAR, T0 - 100 * MS), (Role.EGO, twist(T0, 10)))
    assert tracks.position_m[0, 0] == pytest.approx(20 + 0.3 - 1.0)


def test_no_agents_is_not_the_same_as_no_message():
    assert len(tracks_from(tracks_message(Agents.of(0), T0))[0]) == 0
    assert tracks_from(tracks_message(CAR, T0 - 400 * MS))[0] is None


def test_detections_keep_their_ids_and_map_their_classes_by_name():
    intake = calibrated_intake(tracks__class_names=["car", "Bicycle"])
    rows = [("12", "Person"), ("a-uuid", "1"), ("another", "zeppelin")]
    tracks, findings = tracks_from(detections(*rows), intake=intake)
    assert tracks.kind.tolist() == [AgentClass.PEDESTRIAN, AgentClass.CYCLIST, AgentClass.OTHER]
    assert tracks.position_m[0] == pytest.approx([9, 1, 0.8]) and "'zeppelin'" in findings
    assert tracks.yaw_rad[0] == pytest.approx(0.3) and np.isnan(tracks.size_m[0, 2])
    t = T0 + 100 * MS
    later = [(Role.TRACKS, detections(*rows[::-1], stamp_ns=t), t), (Role.CAMERA, image(t), t)]
    assert frames_of(intake, later)[0].tracks.track.tolist() == tracks.track.tolist()[::-1]
    assert tracks.track[0] == 12


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (detections(("", "car")), "no ids"),
        (detections(("1", "car"), ("1", "car")), "share an id"),
        (tracks_message(Agents.of(MAX_AGENTS + 1), T0), "over the limit"),
        (tracks_message(CAR, T0, "map"), "from 'map' to 'base_link'"),
    ],
)
def test_unusable_tracks_are_named_and_left_out(message, cause):
    tracks, findings = tracks_from(message)
    assert tracks is None and cause in findings


def test_nonsense_values_become_unknown():
    message = tracks_message(Agents.join([CAR, replace(CAR, track=CAR.track + 1)]), T0)
    message.agents[0].position.x = np.nan
    odd = message.agents[1]
    odd.agent_class, odd.appearance.colour, odd.yaw, odd.has_velocity = 200, 99, np.inf, False
    tracks, _ = tracks_from(message)
    assert (tracks.track.tolist(), tracks.kind[0], tracks.colour[0]) == ([5], 0, 0)
    assert np.isnan([*tracks.yaw_rad, *tracks.velocity_mps[0]]).all()
