from dataclasses import replace

import numpy as np
import pytest
from made_bags import drive_messages, write_bag
from made_messages import (
    AHEAD,
    MS,
    T0,
    camera_info,
    cloud,
    image,
    mounts,
)
from PIL import Image
from typer.testing import CliRunner

from drivesal_ros.cli import app
from drivesal_ros.replay.drive import Drive
from drivesal_ros.settings.files import load_settings

ROWS = drive_messages()


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(rows):
        if not (tmp_path / "run").exists():
            write_bag(tmp_path / "run", rows)
        return CliRunner().invoke(app, ["check", "run"], catch_exceptions=False)

    return check


def swapped(topic, make):
    return [(name, t, make(t) if name == topic else message) for name, t, message in ROWS]


def test_a_good_bag_gets_rates_a_picture_and_parameters_and_nothing_is_overwritten(check, tmp_path):
    result = check(ROWS)
    assert result.exit_code == 0 and "Nothing is wrong" in result.output and "10.0" in result.output
    picture = np.array(Image.open("check-run/lidar_on_image.png"))
    assert (picture != 90).any(axis=2).sum() == len(AHEAD) and (picture[14:16, 32] != 90).any()
    assert load_settings(tmp_path / "check-run/params.yaml").inputs.lidar.topic == "/points"
    assert "check-run-2" in check(ROWS).output


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (swapped("/points", lambda t: cloud(t + 37_000 * MS)), "37.00 s ahead"),
        (swapped("/tf_static", lambda t: mounts(lidar_yaw_rad=3.1)), "falls on the image"),
        (ROWS[1:], "No transform from 'camera' to 'base_link'"),
        (
            [row for row in ROWS if row[0] != "/speed"],
            "Ego speed and ground velocities are unknown",
        ),
    ],
)
def test_faults_are_named(check, rows, words):
    assert words in check(rows).output


def test_a_camera_that_cannot_be_read_fails_the_check(check):
    result = check(swapped("/cam/image", lambda t: replace(image(t), encoding="h264")))
    assert result.exit_code == 1 and "'h264' video" in result.output


def test_of_two_cameras_one_is_tried_and_the_parameters_let_replay_start(check, tmp_path):
    result = check([*ROWS, ("/rear/[bold]image", T0 + 950 * MS, image())])
    assert "Several topics fit: /cam/image, /rear/[bold]image" in result.output
    with Drive(tmp_path / "run", load_settings(tmp_path / "check-run/params.yaml")) as drive:
        assert drive.frame_count == 10


def test_rectified_images_with_a_distorted_calibration_are_queried(check):
    rows = swapped("/cam/camera_info", lambda t: camera_info(d=[-0.3, 0, 0, 0, 0]))
    renamed = [(topic.replace("/image", "/image_rect"), *rest) for topic, *rest in rows]
    assert "inputs.camera.rectified" in check(renamed).output
