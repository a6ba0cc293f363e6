import numpy as np
import pytest

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import read_track_table, write_track_table
from drivesal_ros.scene.vocabulary import AgentClass, Intention, Light

CLEAN = """stamp_ns,track,class,x,y,z,ego_speed,intention,light,votes,caption
1317042272345808896,4,traffic_light,13.5,-4.25,,3.5,left,red,HHM-,It is red
1317042272345808896,2,car,8.0,1.5,0.9,3.5,left,,,
1317042272445808896,,,,,,3.6,,,,
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_track_table(tmp_path / "t.csv")


def check(frames):
    first, empty = frames
    assert (first.stamp_ns, first.ego.speed_mps) == (1317042272345808896, 3.5)
    assert first.intention is Intention.LEFT
    assert first.agents.kind.tolist() == [AgentClass.CAR, AgentClass.TRAFFIC_LIGHT]
    assert first.agents.light.tolist() == [Light.UNKNOWN, Light.RED]
    np.testing.assert_equal(first.agents.position_m, [[8, 1.5, 0.9], [13.5, -4.25, np.nan]])
    assert first.votes.tolist() == [[0, 0, 0, 0], [0, 0, 1, 2]]
    assert first.captions == (None, "It is red")
    assert np.isnan(first.ego.yaw_rate_radps)
    assert (len(empty.agents), empty.ego.speed_mps) == (0, 3.6)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("stamp_ns,track,class", "Stamp_NS,Track,CLASS").replace("_light", " Light"),
        "Drive 12\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    check(read(tmp_path, text))


def test_a_written_table_reads_back(tmp_path):
    write_track_table(tmp_path / "again.csv", read(tmp_path, CLEAN))
    check(read_track_table(tmp_path / "again.csv"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1317042272445808896", "1.31704E+18", "line 4.*spreadsheet"),
        ("13.5", "13.5 m", "line 2: x is '13.5 m'"),
        ("13.5", "inf", "line 2: x"),
        ("13.5", "13,5", "line 2: 12 cells"),
        (",car,", ",lorry,", "must be one of other, car"),
        (",2,car", ",4,car", "track 4 has two rows"),
        (",x,", ",east,", "no column named x"),
        ("HHM-", "HH?", "each rater's vote"),
        ("0.9,3.5,left", "0.9,3.5,right", "different intentions"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(DrivesalError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_another_encoding_is_refused_by_name(tmp_path):
    with pytest.raises(DrivesalError, match="not UTF-8"):
        read(tmp_path, CLEAN, "utf-16")


def test_a_later_format_version_is_refused(tmp_path):
    with pytest.raises(DrivesalError, match="versions up to 1"):
        read(tmp_path, "stamp_ns,track,class,x,y,format_version\n1,1,car,1,1,2")


def test_too_many_agents_in_a_frame_are_refused(tmp_path):
    rows = "".join(f"1,{track},car,1,1\n" for track in range(1001))
    with pytest.raises(DrivesalError, match="limit of 1000"):
        read(tmp_path, "stamp_ns,track,class,x,y\n" + rows)
