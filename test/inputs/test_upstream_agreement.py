"""Our decoders and pairing against ROS's own libraries, wherever those are installed."""

import numpy as np
import pytest
from made_messages import (
    CLOUD_LAYOUTS,
    MS,
    T0,
    calibrated_intake,
    cloud,
    frames_of,
    image,
)

from drivesal_ros.inputs.clouds import decode_points
from drivesal_ros.inputs.images import decode_image
from drivesal_ros.inputs.roles import Role
from drivesal_ros.inputs.stamps import stamp_of
from drivesal_ros.outputs.messages import image_message
from drivesal_ros.outputs.typestore import serialize
from drivesal_ros.settings.inputs import CameraSettings

NOISE = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
ENCODINGS = ["rgb8", "bgr8", "rgba8", "bgra8", "mono8", "rgb16", "bgra16", "mono16"]
ENCODINGS += ["yuv422", "yuv422_yuy2"]
ENCODINGS += [f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")]


def as_rclpy(message):
    kind = getattr(pytest.importorskip("sensor_msgs.msg"), message.__msgtype__.split("/")[-1])
    serialization = pytest.importorskip("rclpy.serialization")
    return serialization.deserialize_message(serialize(message), kind)


@pytest.fixture
def bridge():
    cv_bridge = pytest.importorskip("cv_bridge", exc_type=ImportError)
    # A build for NumPy 1 fails only here.
    pytest.importorskip("cv_bridge.boost.cv_bridge_boost", exc_type=ImportError)
    return cv_bridge.CvBridge()


@pytest.mark.parametrize("padding", [0, 24])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_images_decode_as_cv_bridge_decodes_them(bridge, encoding, padding):
    # Little-endian only: cv_bridge's byte swap fails under NumPy 2.
    message = as_rclpy(image(T0, NOISE, encoding, padding))
    expected = bridge.imgmsg_to_cv2(message, "rgb8")
    assert np.array_equal(decode_image(message, CameraSettings()), expected)


@pytest.mark.parametrize("codec", ["jpg", "png"])
def test_compressed_images_decode_as_cv_bridge_decodes_them(bridge, codec):
    message = bridge.cv2_to_compressed_imgmsg(NOISE, codec)
    expected = bridge.compressed_imgmsg_to_cv2(message, "rgb8")
    assert np.array_equal(decode_image(message, CameraSettings()), expected)


@pytest.mark.parametrize("pixels", [NOISE, NOISE[..., 0].copy()], ids=["overlay", "saliency"])
def test_cv_bridge_reads_our_images(bridge, pixels):
    assert np.array_equal(bridge.imgmsg_to_cv2(as_rclpy(image_message(pixels, T0, "c"))), pixels)


@pytest.mark.parametrize("layout", CLOUD_LAYOUTS)
def test_clouds_decode_as_sensor_msgs_py_decodes_them(layout):
    point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2")
    points = np.random.default_rng(0).normal(0, 20, (24, 3)).astype(np.float32)
    points[5] = np.nan
    message = as_rclpy(cloud(T0, points, layout, rows=4))
    message.is_dense = False
    table = point_cloud2.read_points(message, ["x", "y", "z"], skip_nans=True)
    assert np.array_equal(decode_points(message), np.column_stack([table[axis] for axis in "xyz"]))


@pytest.mark.parametrize(("lidar_ms", "offset_ms"), [(100, 0), (100, -11), (100, 35), (50, 8)])
def test_clean_streams_pair_as_message_filters_pairs_them(lidar_ms, offset_ms):
    message_filters = pytest.importorskip("message_filters")
    jitter = np.random.default_rng(0).integers
    times = [(Role.CAMERA, image, t) for t in range(0, 3000, 100)]
    times += [(Role.LIDAR, cloud, t + offset_ms) for t in range(0, 3000, lidar_ms)]
    stamped = [(role, make, T0 + t * MS + int(jitter(MS))) for role, make, t in times]
    rows = sorted(((role, as_rclpy(make(t)), t) for role, make, t in stamped), key=lambda r: r[2])

    inlets = {role: message_filters.SimpleFilter() for role in (Role.CAMERA, Role.LIDAR)}
    theirs = []
    pairing = message_filters.ApproximateTimeSynchronizer(list(inlets.values()), 10, 0.04)
    pairing.registerCallback(lambda *pair: theirs.append(tuple(map(stamp_of, pair))))
    for role, message, _ in rows:
        inlets[role].signalMessage(message)

    frames = frames_of(calibrated_intake(Role.LIDAR), rows)
    assert len(theirs) == 30 and theirs == [(f.stamp_ns, f.cloud.stamp_ns) for f in frames]
