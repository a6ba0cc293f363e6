"""CameraInfo, lenses from the settings, and mounts, as they reach a frame."""

from pathlib import Path

import numpy as np
import pytest
from made_messages import (
    MS,
    OPTICAL,
    T0,
    calibrated_intake,
    camera_info,
    cloud,
    found,
    frames_of,
    heading,
    image,
    mounts,
    settings_with,
    transforms,
)
from scipy.spatial.transform import Rotation

from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role
from drivesal_ros.scene.lenses import Cylinder
from drivesal_ros.settings.files import load_settings

STRAIGHT_AHEAD = np.array([[10, 0, 1.5]])


def frame_with(info=None, tf=None, size=(64, 32), intake=None, **values):
    intake = intake or Intake(settings_with(**values))
    picture = image(T0, np.zeros((size[1], size[0], 3), np.uint8))
    rows = [(Role.TF_STATIC, tf or mounts()), (Role.CAMERA_INFO, info or camera_info())]
    rows += [(Role.LIDAR, cloud()), (Role.CAMERA, picture)]
    (frame,) = frames_of(intake, [(*row, T0) for row in rows])
    return frame, found(intake)


def intrinsics(frame):
    lens = frame.camera.lens
    return lens.fx_px, lens.fy_px, lens.cx_px, lens.cy_px


def test_raw_images_use_k_and_d_and_rectified_ones_p():
    info = camera_info(d=[-0.2, 0, 0, 0, 0])
    raw, findings = frame_with(info)
    assert intrinsics(raw) == (50, 50, 32, 16) and raw.camera.lens.distortion[0] == -0.2
    assert not findings
    rectified, _ = frame_with(info, camera__rectified=True)
    assert intrinsics(rectified) == (40, 40, 30, 15) and not rectified.camera.lens.distortion


@pytest.mark.parametrize("shares_frame", [False, True])
def test_rectified_images_project_as_r_and_p_do(shares_frame):
    r = Rotation.from_euler("y", 0.05).as_matrix()
    p = np.array([[40, 0, 30, -20], [0, 40, 15, 0], [0, 0, 1, 0]])
    values = {"camera__rectified": True, "camera__shares_stereo_frame": shares_frame}
    frame, _ = frame_with(camera_info(r=r, p=p), **values)
    r_first = np.append(r @ [0, 0, 10], shares_frame)
    u, v, w = p @ r_first
    assert frame.camera.pixels_of(STRAIGHT_AHEAD)[0] == pytest.approx([u / w, v / w], abs=0.11)


def test_zero_k_and_r_and_no_d_fall_back_on_p():
    frame, _ = frame_with(camera_info(k=[0] * 9, r=[0] * 9, d=[], distortion_model=""))
    assert frame.camera.pixels_of(STRAIGHT_AHEAD)[0] == pytest.approx([30, 15])


@pytest.mark.parametrize(
    ("changes", "size", "expected"),
    [
        ({"binning_x": 2, "binning_y": 2}, (32, 16), (25, 25, 16, 8)),
        ({"binning_x": 2, "binning_y": 1}, (32, 32), (25, 50, 16, 16)),
        ({"binning_x": 2, "binning_y": 2}, (64, 32), (50, 50, 32, 16)),  # the driver applied it
        ({"roi": (8, 4, 20, 40)}, (40, 20), (50, 50, 24, 12)),
        ({"roi": (8, 0, 32, 40), "binning_x": 2, "binning_y": 2}, (20, 16), (25, 25, 12, 8)),
    ],
)
def test_the_roi_is_subtracted_and_binning_applied_once(changes, size, expected):
    frame, findings = frame_with(camera_info(**changes), size=size)
    assert intrinsics(frame) == expected and not findings


def test_a_resized_image_scales_the_lens_and_says_so():
    frame, findings = frame_with(size=(128, 64))
    assert intrinsics(frame) == (100, 100, 64, 32) and ("camera_info", "resized") in findings


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": [0] * 9, "p": [0] * 12}, "no focal length"),
        ({"distortion_model": "omni"}, "'omni' is not known"),
        ({"d": [np.nan] * 5}, "finite"),
        ({"width": 640}, "calibration is for 640x32"),
    ],
)
def test_a_bad_calibration_leaves_a_frame_without_a_camera(changes, cause):
    frame, findings = frame_with(camera_info(**changes))
    assert frame.camera is None and cause in " ".join(findings.values())


def test_the_example_cylinder_fits_its_size_and_any_like_it():
    settings = load_settings(Path(__file__).parents[2] / "config/cylinder.example.yaml")
    frame, _ = frame_with(size=(288, 60), intake=Intake(settings))
    assert isinstance(frame.camera.lens, Cylinder)
    assert frame.camera.pixels_of(np.array([[5, 5, 1.5]]))[0] == pytest.approx([72, 27], abs=0.1)


def test_a_strip_has_a_pinhole_for_each_heading():
    strip = {"camera__projection": "strip", "camera__strip_yaws_deg": [45, 0, -45]}
    frame, _ = frame_with(size=(96, 32), camera__fx_px=30, **strip)
    points = np.array([[5, 5, 1.5], [5, 0, 1.5], [5, -5, 1.5]])
    assert frame.camera.pixels_of(points)[:, 0] == pytest.approx([15.5, 47.5, 79.5])


def test_mounts_from_the_settings_need_no_tf():
    frame, findings = frame_with(
        tf=transforms(),
        camera__position_m=[1, 0, 1.5],
        camera__rpy_deg=[0, 0, 90],
        lidar__position_m=[0, -10, 2],
        lidar__rpy_deg=[0, 0, 80],
    )
    assert frame.camera.pixels_of(np.array([[1, 9, 1.5]]))[0] == pytest.approx([32, 16])
    assert frame.cloud.base_from_lidar[:3, 3] == pytest.approx([0, -10, 2]) and not findings


def test_a_missing_transform_names_both_frames():
    frame, findings = frame_with(tf=transforms(("/base_link", "/camera", (0, 0, 1.5), OPTICAL)))
    assert frame.camera and frame.cloud is None
    assert "from 'lidar' to 'base_link'" in findings["lidar", "no_transform"]


def test_transforms_chain_through_a_common_parent_and_a_loop_ends():
    tf = transforms(
        ("rack", "base_link", (0, 0, -2), heading(np.pi / 2)),
        ("rack", "camera", (1, 0, 0), OPTICAL),
        ("lidar", "ring", (0, 0, 0), heading(0)),
        ("ring", "lidar", (0, 0, 0), heading(0)),
    )
    frame, _ = frame_with(tf=tf)
    assert frame.camera.position_m == pytest.approx([0, -1, 2]) and frame.cloud is None


def test_a_zero_quaternion_is_refused():
    frame, findings = frame_with(tf=mounts(camera_turn=(0, 0, 0, 0)))
    assert frame.camera is None and frame.cloud
    assert "not a valid pose" in findings["tf_static", "rejected"]


def test_a_body_frame_given_as_optical_is_named_and_read_as_what_it_is():
    frame, findings = frame_with(tf=mounts(camera_turn=heading(0)))
    assert "points up" in findings["camera", "body_frame"]
    assert frame.camera.pixels_of(STRAIGHT_AHEAD)[0] == pytest.approx([32, 16])


def test_a_cloud_wholly_out_of_view_is_reported():
    assert ("lidar", "out_of_view") in frame_with(tf=mounts(lidar_yaw_rad=np.pi))[1]


def test_a_moving_mount_is_interpolated_and_never_used_stale():
    intake = calibrated_intake(Role.LIDAR, Role.TF)

    def lidar_at(t_ms, x):
        link = ("base_link", "lidar", (x, 0, 2), heading(0))
        return Role.TF, transforms(link, stamp_ns=T0 + t_ms * MS), T0 + t_ms * MS

    def sensors(t_ms):
        t = T0 + t_ms * MS
        return [(Role.LIDAR, cloud(t), t), (Role.CAMERA, image(t), t)]

    rows = [lidar_at(0, 1), *sensors(35), lidar_at(70, 2), *sensors(900)]
    ahead_of_tf, long_after = frames_of(intake, rows)
    assert ahead_of_tf.cloud.base_from_lidar[0, 3] == pytest.approx(1.5)
    assert long_after.cloud is None
