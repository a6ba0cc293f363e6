import math

import pytest
from can_msgs.msg import Frame
from drivesal_ros.msg import EgoStateStamped
from ros_probe import Probe

from drivesal_ros.settings.files import settings_from

DBC = """VERSION ""
BU_: CAR
BO_ 180 WHEELS: 2 CAR
 SG_ SPEED : 0|16@1+ (0.01,0) [0|655] "km/h" CAR
"""


def test_frames_become_ego_states_and_each_silence_is_explained(session, tmp_path):
    (tmp_path / "car.dbc").write_text(DBC)
    can = {"inputs.can.dbc": str(tmp_path / "car.dbc"), "inputs.can.speed": "WHEELS.SPEED"}
    session.start("can_decoder", settings_from(can))
    probe = Probe(session)
    states = probe.listen(EgoStateStamped, "/vehicle/state")
    assert "/can/frames" in probe.fault("can", "no_publisher").message

    bus = probe.node.create_publisher(Frame, "/can/frames", 10)
    status = probe.fault("can", "no_speed", doing=lambda: bus.publish(Frame(id=7, dlc=2)))
    assert "WHEELS.SPEED" in status.message

    frame = Frame(id=180, dlc=2, data=list((3600).to_bytes(8, "little")))
    frame.header.stamp.sec = 12
    probe.keep(lambda: bus.publish(frame), lambda: states)
    assert states[0].header.stamp.sec == 12
    assert states[0].state.speed == pytest.approx(10.0)
    assert math.isnan(states[0].state.yaw_rate)
