import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from drivesal_ros.api import (
    BASE_FROM_OPTICAL,
    Camera,
    DrivesalError,
    Perception,
    Pinhole,
    result_record,
)

IMAGE = np.zeros((48, 64, 3), np.uint8)
CAMERA = Camera(Pinhole(64, 48, 60, 60, 32, 24), BASE_FROM_OPTICAL)


@pytest.fixture(scope="module")
def perception():
    return Perception(CAMERA)


def test_the_example_finds_the_crossing_pedestrian(tmp_path):
    example = Path(__file__).parents[1] / "examples/arrays.py"
    printed = subprocess.check_output([sys.executable, example, tmp_path / "o.png"], text=True)
    assert printed.startswith("1 pedestrian high The pedestrian is of high importance")
    assert Image.open(tmp_path / "o.png").width >= 640


def test_what_is_not_given_is_unknown(perception):
    result = perception.process(1, IMAGE[:, ::-1], np.full((5, 4), np.nan))
    record = result_record(result)
    assert record["inputs"] == {"calibration": True, "lidar": False, "ego": False, "tracks": False}
    assert (record["ego"]["speed"], record["agents"]) == (None, [])
    assert result.saliency.max() == 255


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1.5, IMAGE), "whole nanoseconds"),
        ((1, IMAGE / 255), "float64"),
        ((1, IMAGE.transpose(2, 0, 1)), r"\(3, 48, 64\)"),
        ((1, IMAGE[:24, :32]), "32x24, but the camera is calibrated for 64x48"),
        ((1, IMAGE, np.zeros((9, 2))), "x, y, z"),
        ((1, IMAGE, np.zeros((3, 900))), "Transpose"),
        ((1, IMAGE, None, None, None, "uphill"), "straight, left or right"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(perception, arguments, message):
    with pytest.raises(DrivesalError, match=message):
        perception.process(*arguments)


def test_a_pose_must_be_rigid_and_a_setting_must_exist():
    with pytest.raises(DrivesalError, match="base_from_lidar"):
        Perception(CAMERA, np.diag([1, -1, 1, 1]))
    with pytest.raises(DrivesalError, match="hold_ms"):
        Perception(settings={"ranking.hold_ms": 1})
