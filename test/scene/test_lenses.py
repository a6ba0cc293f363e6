import cv2
import numpy as np
import pytest
import torch

from drivesal_ros.scene.lenses import Cylinder, Pinhole, Strip

SIZE = 1280, 720, 800.0, 790.0, 640.0, 350.0
MATRIX = np.array([[800.0, 0, 640], [0, 790, 350], [0, 0, 1]])
PINHOLES = [
    Pinhole(*SIZE, "plumb_bob", (-0.3, 0.1, 0.001, -0.002, -0.01)),
    Pinhole(*SIZE, "rational_polynomial", (0.4, 0.02, 0.001, 0.001, 0.001, 0.7, 0.1, 0.002)),
    Pinhole(*SIZE, "equidistant", (-0.03, 0.004, -0.001, 0.0002)),
]
STRIP = Strip((Pinhole(*SIZE),) * 3, (1.35, 0.0, -1.35))
POINTS = np.random.default_rng(0).uniform([-6, -3, 8], [6, 3, 30], (50, 3))


def project(lens, points):
    return [part.numpy() for part in lens.project(torch.tensor(points, dtype=torch.float64))]


@pytest.mark.parametrize("lens", PINHOLES, ids=lambda lens: lens.model)
def test_distortion_agrees_with_opencv(lens):
    theirs = (cv2.fisheye if lens.model == "equidistant" else cv2).projectPoints
    expected, _ = theirs(
        POINTS[:, None], np.zeros(3), np.zeros(3), MATRIX, np.array(lens.distortion)
    )
    np.testing.assert_allclose(project(lens, POINTS)[0], expected.reshape(-1, 2), atol=1e-6)


@pytest.mark.parametrize("lens", [*PINHOLES, Cylinder(2880, 600, 917, 917, 1439.5, 270), STRIP])
def test_a_pixels_ray_projects_back_to_it(lens):
    pixels = np.random.default_rng(1).uniform(0.03, 0.97, (200, 2)) * [
        lens.width_px,
        lens.height_px,
    ]
    back, valid = project(lens, lens.rays(pixels))
    assert valid.all()
    np.testing.assert_allclose(back, pixels, atol=0.01)


def test_points_behind_or_folded_back_by_the_distortion_are_not_valid():
    assert not project(PINHOLES[0], [[0, 0, -5], [2.7, 0, 1]])[1].any()


def test_a_strips_first_camera_looks_left():
    pixels, _ = project(STRIP, [[-np.sin(1.35), 0, np.cos(1.35)]])
    np.testing.assert_allclose(pixels, [[640, 350]], atol=1e-6)
