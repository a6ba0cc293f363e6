import numpy as np
import pytest
from made_messages import (
    MS,
    T0,
    calibrated_intake,
    can_frame,
    frames_of,
    image,
)

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.can import CanDecoder
from drivesal_ros.inputs.roles import Role
from drivesal_ros.replay.bags.bag import Bag
from drivesal_ros.scene.vocabulary import TurnSignal
from drivesal_ros.settings.inputs import CanSettings

DBC = """VERSION ""
BU_: ECU
BO_ 256 WHEELS: 4 ECU
 SG_ SPEED : 16|16@1+ (0.01,0) [0|0] "km/h" ECU
 SG_ BARE : 0|8@1+ (1,0) [0|0] "" ECU
BO_ 419361024 BODY: 3 ECU
 SG_ YAW : 0|8@1- (1,0) [0|0] "°/s" ECU
 SG_ WHEEL : 8|8@1- (1,0) [0|0] "deg" ECU
 SG_ STALK : 16|2@1+ (1,0) [0|0] "" ECU
VAL_ 419361024 STALK 3 "none" 2 "right" 1 "left";
"""
SIGNALS = {
    "speed": "WHEELS.SPEED",
    "yaw_rate": "BODY.YAW",
    "steering": "BODY.WHEEL",
    "turn_left": "BODY.STALK=left",
    "turn_right": "BODY.STALK=2",
}
BODY, AT_36_KMH = 419361024, [0, 0, 0x10, 0x0E]


@pytest.fixture
def dbc(tmp_path):
    (tmp_path / "car.dbc").write_text(DBC, "cp1252")
    return str(tmp_path / "car.dbc")


def test_signals_arrive_in_our_units_and_go_unknown_when_stale(dbc):
    decoder = CanDecoder(CanSettings(dbc=dbc, **SIGNALS))
    assert decoder.update(can_frame(T0, BODY, [18, 90, 1]), 0) is None
    stamp_ns, ego = decoder.update(can_frame(0, 256, AT_36_KMH), T0 + MS)
    values = (ego.speed_mps, ego.yaw_rate_radps, ego.steering_rad)
    assert values == pytest.approx((10, np.radians(18), np.radians(6)))
    assert (stamp_ns, ego.turn_signal) == (T0 + MS, TurnSignal.LEFT)
    _, ego = decoder.update(can_frame(T0 + 2000 * MS, 256, AT_36_KMH), 0)
    assert np.isnan(ego.yaw_rate_radps) and ego.turn_signal is not TurnSignal.LEFT


def test_foreign_short_error_and_remote_frames_give_nothing(dbc):
    decoder = CanDecoder(CanSettings(dbc=dbc, **SIGNALS))
    for frame in (
        can_frame(T0, 999, AT_36_KMH),
        can_frame(T0, 256, AT_36_KMH[:3]),
        can_frame(T0, 256, AT_36_KMH, is_error=True),
        can_frame(T0, 256, AT_36_KMH, is_rtr=True),
    ):
        assert decoder.update(frame, T0) is None
    assert decoder.rejected == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"speed": "WHEELS.SPED"}, "nearest are WHEELS.SPEED"),
        ({"speed": ""}, "inputs.can.speed"),
        ({"speed": "WHEELS.BARE"}, "speed_unit"),
        ({"turn_left": "BODY.STALK"}, "one of: none, right, left"),
        ({"dbc": "nowhere.dbc"}, "does not exist"),
    ],
)
def test_names_and_units_are_checked_at_the_start(dbc, changes, cause):
    with pytest.raises(DrivesalError, match=cause):
        CanDecoder(CanSettings(**{"dbc": dbc} | SIGNALS | changes))


def test_the_intake_takes_ego_motion_from_can(dbc):
    intake = calibrated_intake(Role.CAN, can__dbc=dbc, can__speed="WHEELS.SPEED")
    rows = [(Role.CAMERA, image(), T0), (Role.CAN, can_frame(T0, 256, AT_36_KMH), T0)]
    assert frames_of(intake, rows)[0].ego.speed_mps == pytest.approx(10)


def test_a_real_bus_gives_the_recorded_speed_within_three_percent(data):
    decoder = CanDecoder(CanSettings(dbc=str(data / "can/toyota.dbc"), speed="SPEED.SPEED"))
    with Bag(data / "can/bag") as bag:
        states = [decoder.update(bag.decode(r), r.time_ns) for r in bag.records(["/can/frames"])]
    stamps_ns, speeds = np.array([(t, ego.speed_mps) for t, ego in filter(None, states)]).T
    truth = np.interp(stamps_ns, *np.loadtxt(data / "can/speed.csv", delimiter=",", skiprows=1).T)
    error = np.median(np.abs(speeds / truth - 1))
    print(f"median speed error {error:.2%} over {len(speeds)} frames")
    assert len(speeds) > 500 and error < 0.03


def test_a_dbc_with_a_syntax_error_names_the_line(data):
    path = data / "can/toyota_missing_semicolon.dbc"
    with pytest.raises(DrivesalError, match=r"line \d+"):
        CanDecoder(CanSettings(dbc=str(path), speed="SPEED.SPEED"))
