"""`drivesal replay` of one bag, as a user runs it."""

import json
import signal
import subprocess
import sys
import time

import av
import pytest
from made_bags import drive_messages, write_bag
from made_messages import MS, T0
from rosbags.highlevel import AnyReader

from drivesal_ros.cli import main
from drivesal_ros.replay.job import OUTPUTS

FRAMES = 4
COLUMNS = "stamp_ns,track,class,x,y,z,length,width,height,yaw,ego_speed,ego_yaw_rate,votes\n"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("drive") / "bag", drive_messages(FRAMES, tracks=True))


@pytest.fixture
def replay(monkeypatch, tmp_path):
    """Runs the command into `out`, and returns 0, or the line that it fails with."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def replay(*arguments):
        command = ["drivesal", "replay", *map(str, arguments), "--out", "out"]
        monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return replay


def write_truth(path, first_ns=T0):
    rows = (
        f"{first_ns + i * 100 * MS},1,pedestrian,{9 - 0.8 * i},0,0.9,0.6,0.6,1.8,0,8,0,HHH\n"
        f"{first_ns + i * 100 * MS},2,car,{40 - 0.8 * i},12,0.8,4.3,1.8,1.6,0,8,0,LLL\n"
        for i in range(FRAMES)
    )
    path.write_text(COLUMNS + "".join(rows))
    return path


def test_every_output_has_every_frame_and_the_truth_is_scored(replay, bag, tmp_path):
    assert replay(bag, "--truth", write_truth(tmp_path / "truth.csv")) == 0
    out = tmp_path / "out"
    assert {path.name for path in out.iterdir()} == set(OUTPUTS)

    lines = [json.loads(line) for line in (out / "agents.jsonl").read_text().splitlines()]
    assert [line["stamp_ns"] for line in lines] == [T0 + i * 100 * MS for i in range(FRAMES)]
    first = lines[-1]["agents"][0]
    assert (first["track"], first["level"]) == (7, "high") and "pedestrian" in first["caption"]
    with av.open(str(out / "overlay.mp4")) as video:
        assert len(list(video.decode())) == FRAMES
    with AnyReader([out / "bag"]) as reader:  # it knows only the definitions in the bag
        messages = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    assert len(messages) == 3 * FRAMES
    assert [m for m in messages if hasattr(m, "agents")][-1].agents[0].caption == first["caption"]

    truth = json.loads((out / "metrics.json").read_text())["truth"]
    assert truth["frames"] == FRAMES and truth["importance"]["model"]["ap"] == 1


def test_earlier_outputs_are_replaced_only_when_asked(replay, bag, tmp_path):
    lines = tmp_path / "out" / "agents.jsonl"
    assert replay(bag, "--duration", 0.05) == 0
    before = lines.read_text()
    assert "pass --overwrite" in replay(bag) and lines.read_text() == before
    assert replay(bag, "--start", 0.1, "--duration", 0.15, "--overwrite") == 0
    stamps_ns = [json.loads(line)["stamp_ns"] for line in lines.read_text().splitlines()]
    assert stamps_ns == [T0 + 100 * MS, T0 + 200 * MS]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ("devise: cpu", "'devise' is not a setting. Did you mean device?"),
        ("ranking.weights: gone.safetensors", "gone.safetensors"),
        ("inputs.camera.topic: /side", "The bag has no /side"),
    ],
)
def test_a_bad_setting_ends_in_one_line_and_leaves_nothing(
    replay, bag, tmp_path, parameters, words
):
    (tmp_path / "car.yaml").write_text(parameters)
    line = replay(bag, "--params", "car.yaml")
    assert words in line and "\n" not in line
    assert not (tmp_path / "out").exists()


def test_a_missing_bag_a_bag_without_a_camera_and_another_drives_truth_are_named(
    replay, bag, tmp_path
):
    blind = write_bag(tmp_path / "blind", [r for r in drive_messages() if r[0] != "/cam/image"])
    truth = write_truth(tmp_path / "truth.csv", T0 + 3_600_000 * MS)
    assert "The bag gone does not exist" in replay("gone")
    assert "No topic has a type that fits (Image" in replay(blind)
    assert "must be those of this bag's images" in replay(bag, "--truth", truth)
    assert not (tmp_path / "out").exists()


def test_an_interrupted_run_leaves_nothing(tmp_path):
    bag, out = write_bag(tmp_path / "bag", drive_messages(500, tracks=True)), tmp_path / "out"
    command = [sys.executable, "-m", "drivesal_ros", "replay", bag, "--out", out]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(out.glob(".unfinished-*/agents.jsonl")):
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM and not out.exists()
