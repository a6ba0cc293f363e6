import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_messages import (
    MS,
    T0,
    calibrated_intake,
    camera_info,
    cloud,
    found,
    frames_of,
    image,
    mounts,
    settings_with,
    twist,
)

from drivesal_ros.inputs.health import Severity
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role, diagnose_topic, live_topics

MAKERS = {Role.CAMERA: image, Role.LIDAR: cloud, Role.EGO: lambda t: twist(t, t % 10**11 / 1e10)}
seeded = settings(derandomize=True, deadline=None, max_examples=40)


def sensor(role, times_ms, clock_ms=0):
    return [(role, MAKERS[role](T0 + (t + clock_ms) * MS), T0 + t * MS) for t in times_ms]


def merged(*sensors):
    return sorted((row for rows in sensors for row in rows), key=lambda row: row[2])


def all_three(times_ms):
    return merged(*(sensor(role, times_ms) for role in MAKERS))


def cloud_times_ms(frames):
    return [frame.cloud and (frame.cloud.stamp_ns - T0) // MS for frame in frames]


class Clock:
    now_s = 0.0

    def __call__(self):
        return self.now_s


@seeded
@given(st.sampled_from([33, 100, 200]), st.sampled_from([50, 100, 200]), st.integers(0, 2**32))
def test_pairing_is_by_nearest_stamp_in_any_order_of_arrival(camera_ms, lidar_ms, seed):
    rng = np.random.default_rng(seed)
    times = {
        role: [int(t + rng.integers(-2, 3)) for t in range(rng.integers(period), 1500, period)]
        for role, period in zip(MAKERS, (camera_ms, lidar_ms, 20), strict=True)
    }
    times[Role.LIDAR] = [t for t in times[Role.LIDAR] if rng.random() > 0.1]
    times[Role.EGO] = [-20, *times[Role.EGO], 1520]
    rows = merged(*(sensor(role, times[role]) for role in MAKERS))
    rows += [(Role.TF_STATIC, mounts(), T0), (Role.CAMERA_INFO, camera_info(), T0)]
    delays_ns = {role: rng.integers(300) * MS for role in Role}
    intake = Intake(settings_with())
    for role, _, _ in rows:
        intake.expect(role)
    frames = frames_of(intake, sorted(rows, key=lambda row: row[2] + delays_ns[row[0]]))

    assert [(frame.stamp_ns - T0) // MS for frame in frames] == times[Role.CAMERA]
    for frame, paired, t in zip(frames, cloud_times_ms(frames), times[Role.CAMERA], strict=True):
        nearest = min(times[Role.LIDAR], key=lambda other: abs(other - t))
        assert paired == (nearest if abs(nearest - t) <= 120 else None)
        assert frame.camera and (t < 30 or frame.ego.speed_mps == pytest.approx(t / 1e4))


@seeded
@given(st.lists(st.tuples(st.sampled_from(list(MAKERS)), st.integers(-3000, 3000)), max_size=60))
def test_whatever_the_stamps_no_image_vanishes_and_nothing_stale_is_paired(events):
    intake = calibrated_intake()
    frames = frames_of(intake, [sensor(role, [t])[0] for role, t in events])
    if camera := intake.health.inputs().get("camera"):
        assert len(frames) + camera.rejected == camera.messages
    assert all(abs(f.cloud.stamp_ns - f.stamp_ns) <= 120 * MS for f in frames if f.cloud)


def test_results_go_on_flagged_while_sensors_are_out_and_recover():
    intake = calibrated_intake(*MAKERS)
    times = range(0, 9000, 100)
    heard = [t for t in times if not 1000 < t < 3000]
    rows = merged(sensor(Role.CAMERA, times), sensor(Role.LIDAR, heard), sensor(Role.EGO, heard))
    frames = dict(zip(times, frames_of(intake, rows), strict=True))
    assert [t for t, f in frames.items() if not f.cloud] == list(range(1200, 2900, 100))
    assert [t for t, f in frames.items() if not f.ego.known] == list(range(1400, 2700, 100))
    assert set(found(intake)) == {("lidar", "stopped"), ("ego", "stopped")}
    assert not intake.health.findings()


@pytest.mark.parametrize(
    ("clock_ms", "hint", "remedy"),
    [
        (37_000, "TAI against UTC", {"lidar__offset_s": -37}),
        (-37_000, "offset_s to 37.00", {"lidar__offset_s": 37}),
        (4_280_000 - T0 // MS, "TIME_FROM_ROS_TIME", {"lidar__stamps": "receive"}),
    ],
)
def test_clocks_apart_are_measured_and_corrected_only_when_asked(clock_ms, hint, remedy):
    times = range(0, 500, 100)
    rows = merged(sensor(Role.CAMERA, times), sensor(Role.LIDAR, times, clock_ms))
    intake = calibrated_intake(Role.LIDAR)
    assert cloud_times_ms(frames_of(intake, rows)) == [None] * 5
    text = found(intake)["lidar", "clocks_apart"]
    assert hint in text and f"{abs(clock_ms) / 1000:.2f} s" in text
    intake = calibrated_intake(Role.LIDAR, **remedy)
    assert cloud_times_ms(frames_of(intake, rows)) == list(times) and not found(intake)


def test_a_camera_offset_moves_the_pairing_but_not_the_stamp():
    rows = merged(sensor(Role.CAMERA, [0], 37_000), sensor(Role.LIDAR, [0]))
    (frame,) = frames_of(calibrated_intake(Role.LIDAR, camera__offset_s=-37), rows)
    assert frame.stamp_ns == frame.cloud.stamp_ns == T0 + 37_000 * MS


def test_zero_stamps_take_the_time_of_arrival_and_equal_stamps_are_all_kept():
    intake = calibrated_intake()
    frames = frames_of(intake, [(Role.CAMERA, image(0), T0 + t * MS) for t in (1, 2, 2)])
    assert [frame.stamp_ns - T0 for frame in frames] == [MS, 2 * MS, 2 * MS]
    assert set(found(intake)) == {("camera", "no_stamp"), ("camera", "repeated_stamp")}


@pytest.mark.parametrize("lidar_ms", [-10, 45])
def test_a_looped_bag_pairs_the_second_time_as_the_first(lidar_ms):
    times = range(0, 2000, 100)
    rows = merged(sensor(Role.CAMERA, times), sensor(Role.LIDAR, [t + lidar_ms for t in times]))
    intake = calibrated_intake(Role.LIDAR)
    assert cloud_times_ms(frames_of(intake, rows * 2)) == [t + lidar_ms for t in times] * 2
    assert {code for _, code in found(intake)} == {"time_jump"}


def test_one_slightly_late_message_is_not_a_jump():
    intake = calibrated_intake(Role.LIDAR)
    rows = sensor(Role.LIDAR, [0, 200, 100, 300]) + sensor(Role.CAMERA, [0, 100, 50, 200])
    assert cloud_times_ms(frames_of(intake, rows)) == [0, 100, 200]
    assert set(found(intake)) == {("camera", "late")}


def test_a_bad_image_costs_its_frame_and_a_bad_cloud_only_its_points():
    rows = all_three([0, 100, 200])
    for at in (0, 4):
        rows[at] = (rows[at][0], replace(rows[at][1], data=b"x"), rows[at][2])
    intake = calibrated_intake(*MAKERS)
    lost, cloudless, whole = frames_of(intake, rows)
    assert lost is None and cloudless.cloud is None and whole.cloud
    assert [intake.health.inputs()[name].rejected for name in ("camera", "lidar")] == [1, 1]


def test_dark_sixteen_bit_images_point_to_the_bit_depth():
    intake = calibrated_intake()
    frames_of(intake, [(Role.CAMERA, image(T0, np.full((32, 64, 3), 9, np.uint8), "mono16"), T0)])
    assert ("camera", "bit_depth") in found(intake)


def test_live_an_image_waits_no_longer_than_it_must():
    clock = Clock()
    intake = calibrated_intake(Role.LIDAR, Role.INTENTION, live_clock=clock)

    def add(role, t_ms):
        return cloud_times_ms(capture.decode() for capture in intake.add(*sensor(role, [t_ms])[0]))

    assert add(Role.CAMERA, 0) == [None]  # the LiDAR has never been heard
    assert not any(add(Role.LIDAR, t_ms) for t_ms in range(-210, 200, 100))
    assert add(Role.CAMERA, 200) == [190]  # the next cloud cannot be nearer
    assert add(Role.CAMERA, 280) == [] and add(Role.LIDAR, 290) == [290]
    assert add(Role.CAMERA, 380) == intake.poll() == []
    clock.now_s = 0.11
    assert cloud_times_ms(capture.decode() for capture in intake.poll()) == [290]
    assert add(Role.CAMERA, 900) == [None]  # the LiDAR is dead


def test_live_a_silent_or_stopped_camera_is_an_error_by_the_steady_clock():
    clock = Clock()
    intake = calibrated_intake(Role.CAMERA, live_clock=clock)

    def faults(now_s):
        clock.now_s = now_s
        return [(finding.code, finding.level) for finding in intake.health.findings()]

    assert faults(1) == [] and faults(4) == [("silent", Severity.ERROR)]
    intake.add(Role.CAMERA, image(), T0)
    assert faults(4.5) == [] and faults(6) == [("stopped", Severity.ERROR)]


@pytest.mark.parametrize("role", MAKERS)
def test_queues_are_bounded_when_one_sensor_runs_alone_with_a_frozen_stamp(role):
    intake = calibrated_intake(*MAKERS)

    def held_bytes_after(count):
        for _ in range(count):
            intake.add(role, MAKERS[role](T0), T0)
        return tracemalloc.get_traced_memory()[0]

    count = 2100 if role is Role.EGO else 100
    tracemalloc.start()
    try:
        before, after = held_bytes_after(count), held_bytes_after(count)
    finally:
        tracemalloc.stop()
    assert after < before * 1.3


@pytest.mark.parametrize(
    ("graph", "code", "words"),
    [
        ({"/front/image": ["sensor_msgs/msg/Image"]}, "no_publisher", "one of /front/image"),
        ({"/drivesal/overlay": ["sensor_msgs/msg/Image"]}, "no_publisher", "No topic has a type"),
        ({"/camera/image_raw": ["std_msgs/msg/String"]}, "wrong_type", "std_msgs/String"),
        ({"/v": ["foxglove_msgs/msg/CompressedVideo"]}, "no_publisher", "/v holds video"),
    ],
)
def test_a_missing_camera_topic_is_explained(graph, code, words):
    finding = diagnose_topic(Role.CAMERA, ["/camera/image_raw"], graph)
    assert (finding.level, finding.code) == (Severity.ERROR, code) and words in finding.text


def test_optional_topics_are_missed_only_when_they_were_named():
    assert diagnose_topic(Role.TRACKS, ["/car/tracks"], {}) is None
    assert diagnose_topic(Role.TRACKS, ["/objects"], {}).code == "no_publisher"


def test_camera_info_follows_a_named_camera_and_none_turns_an_input_off():
    topics = live_topics(
        settings_with(camera__topic="/front/image/compressed", lidar__topic="none")
    )
    assert topics[Role.CAMERA_INFO] == ("/front/camera_info",) and Role.LIDAR not in topics
