import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from backports import zstd
from made_bags import drive_messages, rewritten_rows, write_bag, write_ros1_bag
from made_messages import (
    MS,
    T0,
    found,
    image,
    settings_with,
)

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role
from drivesal_ros.outputs.typestore import serialize
from drivesal_ros.replay.bags.bag import Bag
from drivesal_ros.replay.bags.storage import Topic
from drivesal_ros.replay.drive import Drive
from drivesal_ros.replay.topics import choose_topics

ROWS = drive_messages(24, noise=True)
IMAGES = [message.data for topic, _, message in ROWS if topic == "/cam/image"]
SUFFIX = {"MCAP": "mcap", "SQLITE3": "db3"}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read(path, **stretch):
    """The numbers of the frames that came through, and the damage. Reading must change nothing."""
    before, intake = snapshot(path.parent), Intake(settings_with())
    with Drive(path, settings_with(), **stretch) as drive:
        frames = [capture.decode() for capture in drive.captures(intake)]
    numbers = [(frame.stamp_ns - T0) // (100 * MS) for frame in frames]
    for number, frame in zip(numbers, frames, strict=True):
        assert np.array_equal(frame.image_rgb.ravel(), IMAGES[number])
        assert drive.bag.damage or (frame.camera and frame.cloud and frame.ego.known)
    assert snapshot(path.parent) == before
    return numbers, " ".join(drive.bag.damage)


def only_file(bag):
    return next(path for path in bag.iterdir() if path.name != "metadata.yaml")


@pytest.mark.parametrize("form", ["folder", "no metadata", "bad metadata", "bare file"])
@pytest.mark.parametrize(
    "kind",
    [(storage, mode) for storage in SUFFIX for mode in ("NONE", "FILE", "MESSAGE")]
    + [("MCAP", "STORAGE")],
    ids="-".join,
)
def test_every_storage_and_compression_reads_alike(tmp_path, kind, form):
    bag = write_bag(tmp_path / "bag", ROWS, *kind).rename(tmp_path / "odd #name?")
    if form == "no metadata":
        (bag / "metadata.yaml").unlink()
    if form == "bad metadata":
        (bag / "metadata.yaml").write_text("rosbag2_bagfile_information: {storage_identifier: '")
    if form == "bare file":
        bag = only_file(bag).rename(tmp_path / "recording")
    assert read(bag) == (list(range(24)), "")


def split_bag(tmp_path, storage):
    (bag := tmp_path / "split").mkdir()
    for part in range(12):
        rows = ROWS[2 + 6 * part if part else 0 : 8 + 6 * part]
        file = only_file(write_bag(tmp_path / f"part{part}", rows, storage))
        file.rename(bag / f"drive_{part}.{SUFFIX[storage]}")
    return bag


@pytest.mark.parametrize("storage", SUFFIX)
def test_splits_go_by_number_and_a_late_start_still_gets_the_latched_messages(tmp_path, storage):
    bag = split_bag(tmp_path, storage)
    assert read(bag) == (list(range(24)), "")
    assert read(bag, start_s=2.1, duration_s=0.2) == ([21, 22], "")
    with pytest.raises(DrivesalError, match=r"outside the bag's 2.3 s"):
        read(bag, start_s=9)


def test_an_empty_or_missing_split_costs_only_its_own_frames(tmp_path):
    bag = split_bag(tmp_path, "MCAP")
    names = [path.name for path in bag.iterdir()]
    (bag / "metadata.yaml").write_text(
        f"rosbag2_bagfile_information:\n relative_file_paths: {names}"
    )
    (bag / "drive_11.mcap").write_bytes(b"")
    (bag / "drive_1.mcap").unlink()
    numbers, damage = read(bag)
    assert numbers == [0, 1, *range(4, 22)]
    assert "drive_11.mcap is empty" in damage and "drive_1.mcap is listed" in damage


@pytest.mark.parametrize("share", [0.7, 0.85, 0.96])
@pytest.mark.parametrize("storage", SUFFIX)
def test_a_file_cut_off_gives_what_is_there_marked_partial(tmp_path, storage, share):
    file = only_file(write_bag(tmp_path / "bag", ROWS, storage))
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])
    numbers, damage = read(file.parent)
    assert len(numbers) >= 10 and numbers == list(range(len(numbers))) and "cut off" in damage


def test_a_compressed_file_cut_off_gives_what_is_there(tmp_path):
    data = only_file(write_bag(tmp_path / "bag", ROWS)).read_bytes()
    (file := tmp_path / "cut.mcap.zstd").write_bytes(zstd.compress(data)[:-3000])
    numbers, damage = read(file)
    assert len(numbers) >= 10 and "cut off" in damage


def large_rows(frames):
    rgb = np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8)
    return (("/cam/image", T0 + n * MS, image(T0 + n * MS, rgb)) for n in range(frames))


def test_a_corrupt_chunk_costs_only_its_own_messages(tmp_path):
    file = only_file(write_bag(tmp_path / "bag", large_rows(12), compression="STORAGE"))
    parts = file.read_bytes().split(b"\x28\xb5\x2f\xfd")
    file.write_bytes(
        b"\x28\xb5\x2f\xfd".join([parts[0], parts[1] + b"junk" + parts[2], *parts[3:]])
    )
    with Bag(file) as bag:
        numbers = [(record.time_ns - T0) // MS for record in bag.records(["/cam/image"])]
    assert numbers == [0, 1, 2, *range(6, 12)] and "corrupt" in bag.damage[0]


@pytest.mark.parametrize("storage", SUFFIX)
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    path = write_bag(tmp_path / "bag", large_rows(90), storage)
    tracemalloc.start()
    try:
        with Bag(path) as bag:
            count = sum(1 for _ in bag.records(["/cam/image"]))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 90 and peak_bytes < only_file(path).stat().st_size / 4


def test_a_killed_recorders_write_ahead_log_is_read(tmp_path):
    file = only_file(write_bag(tmp_path / "bag", ROWS[:-3], "SQLITE3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for topic, time_ns, message in ROWS[-3:]:
            database.execute(
                "INSERT INTO messages SELECT NULL, id, ?, ? FROM topics WHERE name = ?",
                (time_ns, serialize(message), topic),
            )
        shutil.copytree(file.parent, tmp_path / "killed")
    numbers, damage = read(tmp_path / "killed")
    assert numbers == list(range(24)) and "not closed" in damage


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE message_definitions",
        "UPDATE message_definitions SET encoded_message_definition='?'",
    ],
)
def test_missing_or_broken_definitions_fall_back_on_the_standard_ones(tmp_path, change):
    file = only_file(write_bag(tmp_path / "bag", ROWS, "SQLITE3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(change)
    assert read(file) == (list(range(24)), "")


def test_a_ros1_bag_reads_alike_and_plays_as_ros2(tmp_path):
    path = write_ros1_bag(tmp_path / "old.bag", ROWS)
    assert read(path) == (list(range(24)), "")
    with Bag(path) as bag:
        assert [bag.cdr(r) for r in bag.records(bag.topics)] == [serialize(m) for _, _, m in ROWS]
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(DrivesalError, match="rosbag reindex"):
        Bag(path)


def test_a_corrupt_message_is_counted_and_skipped(tmp_path):
    rows = [(t, at, b"\0\1\0\0junk" if at == T0 + 300 * MS else m) for t, at, m in ROWS]
    intake = Intake(settings_with())
    with Drive(write_bag(tmp_path / "bag", rows), settings_with()) as drive:
        assert len(list(drive.captures(intake))) == 23
    assert "corrupt" in found(intake)["camera", "rejected"]


def test_what_is_no_bag_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    write_bag(tmp_path / "inner", ROWS[:5])
    for path, cause in (
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "notes.txt", "not an MCAP"),
        (tmp_path, "Did you mean .*inner"),
    ):
        with pytest.raises(DrivesalError, match=cause):
            Bag(path)


def test_an_old_bag_of_raw_packets_has_no_camera(data):
    with pytest.raises(DrivesalError, match="The bag has no camera"):
        Drive(data / "formats/velodyne_packets_db3", settings_with())


def chosen(values=None, **names_by_type):
    topics = {
        name: Topic(name, kind.replace("__", "/msg/"), 1)
        for kind, names in names_by_type.items()
        for name in names.split()
    }
    picked, findings = choose_topics(topics, settings_with(**values or {}))
    return {role: topic.name for role, topic in picked.items()}, findings


def test_lookalike_topics_are_passed_over():
    picked, findings = chosen(
        sensor_msgs__Image="/zed/rgb/image /zed/depth/image /drivesal/saliency",
        sensor_msgs__CompressedImage="/zed/rgb/image/compressed",
        sensor_msgs__CameraInfo="/zed/depth/camera_info /zed/rgb/camera_info",
        geometry_msgs__TwistStamped="/cmd_vel",
        nav_msgs__Odometry="/odom",
        std_msgs__Float32="/temperature",
    )
    assert list(picked.values()) == ["/zed/rgb/image", "/zed/rgb/camera_info", "/odom"]
    assert [finding.input for finding in findings] == ["lidar"]


def test_two_cameras_need_a_choice_and_do_not_share_a_calibration():
    rig = {"sensor_msgs__Image": "/a/image /b/image", "sensor_msgs__CameraInfo": "/a/camera_info"}
    with pytest.raises(DrivesalError, match=r"/a/image, /b/image. Set inputs.camera.topic"):
        chosen(**rig)
    assert chosen({"camera__topic": "b/image"}, **rig)[0] == {Role.CAMERA: "/b/image"}
    with pytest.raises(DrivesalError, match="has no /c/image"):
        chosen({"camera__topic": "/c/image"}, **rig)


def test_a_real_drive_rewritten_losslessly_gives_the_same_frames(data, tmp_path):
    def frames(path, **stretch):
        with Drive(path, settings_with(), **stretch) as drive:
            return [capture.decode() for capture in drive.captures(Intake(settings_with()))]

    source = data / "drives/kitti_junction/bag"
    originals = frames(source, duration_s=0.25)
    rewritten = frames(write_bag(tmp_path / "bag", rewritten_rows(source, 0.25), "SQLITE3"))
    assert len(originals) == len(rewritten) == 3
    for before, after in zip(originals, rewritten, strict=True):
        assert (before.stamp_ns, repr(before.ego)) == (after.stamp_ns, repr(after.ego))
        assert before.camera is after.camera
        assert np.array_equal(before.image_rgb, after.image_rgb)
        assert np.array_equal(before.cloud.points_m, after.cloud.points_m)
