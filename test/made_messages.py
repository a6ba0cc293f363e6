"""Input messages, made from arrays."""

import cv2
import numpy as np
from pointcloud2 import NP_TO_FIELD_TYPE
from scipy.spatial.transform import Rotation

from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role
from drivesal_ros.outputs.typestore import build, header
from drivesal_ros.settings.files import settings_from

T0 = 1_700_000_000 * 10**9
MS = 10**6
WIDTH, HEIGHT = 64, 32
OPTICAL = (-0.5, 0.5, -0.5, 0.5)
AHEAD = np.array([[10, 0, 0], [12, 1, -1], [8, -1, 0.5]], np.float32)

_XYZ = [("x", "f4", 0), ("y", "f4", 4), ("z", "f4", 8)]
CLOUD_LAYOUTS = {  # the point's size, and each field's name, type and offset
    "bare": (12, _XYZ),
    "velodyne": (22, [*_XYZ, ("intensity", "f4", 12), ("ring", "u2", 16), ("time", "f4", 18)]),
    "velodyne_ros1": (32, [*_XYZ, ("intensity", "f4", 16), ("ring", "u2", 20), ("time", "f4", 24)]),
    "ouster": (48, [*_XYZ, ("intensity", "f4", 16), ("t", "u4", 20), ("range", "u4", 32)]),
    "hesai": (26, [*_XYZ, ("intensity", "f4", 12), ("ring", "u2", 16), ("timestamp", "f8", 18)]),
    "robosense": (
        24,
        [*_XYZ, ("intensity", "u1", 12), ("ring", "u2", 13), ("timestamp", "f8", 15)],
    ),
    "livox": (26, [*_XYZ, ("tag", "u1", 16), ("line", "u1", 17), ("timestamp", "f8", 18)]),
    "autoware": (16, [*_XYZ, ("intensity", "u1", 12), ("type", "u1", 13), ("channel", "u2", 14)]),
    "doubles_reversed": (25, [("tag", "u1", 0), ("z", "f8", 1), ("y", "f8", 9), ("x", "f8", 17)]),
}


def settings_with(**values):
    """Settings with these under `inputs`; a double underscore stands for a dot."""
    named = {"inputs." + name.replace("__", "."): value for name, value in values.items()}
    return settings_from({"device": "cpu"} | named)


def pixels_as(rgb, encoding):
    if encoding.endswith("16"):
        return pixels_as(rgb, encoding[:-2] + "8").astype(np.uint16) * 257
    if encoding.startswith("bayer"):
        mosaic = np.empty(rgb.shape[:2], np.uint8)
        for (row, column), colour in zip(np.ndindex(2, 2), encoding[6:10], strict=True):
            mosaic[row::2, column::2] = rgb[row::2, column::2, "rgb".index(colour)]
        return mosaic
    if encoding in ("nv12", "nv21"):
        planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
        chroma = planes[len(rgb) :].reshape(2, -1)[:: 1 if encoding == "nv12" else -1]
        return np.vstack([planes[: len(rgb)], chroma.T.reshape(-1, rgb.shape[1])])
    code = {"yuv422": "YUV_UYVY", "uyvy": "YUV_UYVY", "yuv422_yuy2": "YUV_YUY2", "yuyv": "YUV_YUY2"}
    name = (code | {"mono8": "GRAY"}).get(encoding, encoding[:-1].upper())
    return rgb if name == "RGB" else cv2.cvtColor(rgb, getattr(cv2, f"COLOR_RGB2{name}"))


def image(stamp_ns=T0, rgb=None, encoding="rgb8", padding=0, big_endian=False, frame="camera"):
    rgb = np.full((HEIGHT, WIDTH, 3), 90, np.uint8) if rgb is None else rgb
    pixels = pixels_as(rgb, encoding)
    rows = (pixels.byteswap() if big_endian else pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=199)
    fields = (*rgb.shape[:2], encoding, int(big_endian), rows.shape[1], rows.ravel())
    return build("sensor_msgs/Image", header(stamp_ns, frame), *fields)


def compressed(stamp_ns, pixels, label, codec=".png", frame="camera"):
    data = cv2.imencode(codec, pixels)[1].ravel()
    return build("sensor_msgs/CompressedImage", header(stamp_ns, frame), label, data)


def cloud(stamp_ns=T0, points=AHEAD, layout="bare", rows=1, padding=0, big_endian=False):
    step, fields = CLOUD_LAYOUTS[layout]
    names, kinds, offsets = zip(*fields, strict=True)
    dtype = np.dtype({"names": names, "formats": kinds, "offsets": offsets, "itemsize": step})
    table = np.full(len(points) * step, 77, np.uint8).view(dtype.newbyteorder("<>"[big_endian]))
    table["x"], table["y"], table["z"] = np.transpose(points)
    data = np.pad(
        table.view(np.uint8).reshape(rows, len(points) // rows * step), [(0, 0), (0, padding)]
    )
    return build(
        "sensor_msgs/PointCloud2",
        header(stamp_ns, "lidar"),
        rows,
        len(points) // rows,
        [
            build("sensor_msgs/PointField", name, offset, NP_TO_FIELD_TYPE[np.dtype(kind)], 1)
            for name, kind, offset in fields
        ],
        big_endian,
        step,
        data.shape[1],
        data.ravel(),
        True,
    )


def camera_info(stamp_ns=T0, roi=(0, 0, 0, 0), **changes):
    fields = {
        "header": header(stamp_ns, "camera"),
        "height": HEIGHT,
        "width": WIDTH,
        "distortion_model": "plumb_bob",
        "d": [0] * 5,
        "k": [50, 0, 32, 0, 50, 16, 0, 0, 1],
        "r": np.eye(3),
        "p": [40, 0, 30, 0, 0, 40, 15, 0, 0, 0, 1, 0],
        "binning_x": 0,
        "binning_y": 0,
        "roi": build("sensor_msgs/RegionOfInterest", *roi, False),
    } | changes
    matrices = {name: np.array(fields[name], float).ravel() for name in "dkrp"}
    return build("sensor_msgs/CameraInfo", **fields | matrices)


def vector(*xyz, kind="Vector3"):
    return build(f"geometry_msgs/{kind}", *map(float, xyz))


def heading(yaw_rad):
    return Rotation.from_euler("z", yaw_rad).as_quat()


def pose(position=(0, 0, 0), yaw_rad=0.0):
    turn = vector(*heading(yaw_rad), kind="Quaternion")
    return build("geometry_msgs/Pose", vector(*position, kind="Point"), turn)


def transforms(*links, stamp_ns=0):
    """Each link is a parent, a child, a translation and a quaternion."""
    stamped = [
        build(
            "geometry_msgs/TransformStamped",
            header(stamp_ns, parent),
            child,
            build("geometry_msgs/Transform", vector(*shift), vector(*turn, kind="Quaternion")),
        )
        for parent, child, shift, turn in links
    ]
    return build("tf2_msgs/TFMessage", stamped)


def mounts(camera_turn=OPTICAL, lidar_yaw_rad=0.0):
    return transforms(
        ("base_link", "camera", (0, 0, 1.5), camera_turn),
        ("base_link", "lidar", (0, 0, 1.8), heading(lidar_yaw_rad)),
    )


def twist(stamp_ns=T0, speed=5.0, yaw_rate=0.0, sideways=0.0):
    motion = build("geometry_msgs/Twist", vector(speed, sideways, 0), vector(0, 0, yaw_rate))
    return build("geometry_msgs/TwistStamped", header(stamp_ns, "base_link"), motion)


def can_frame(stamp_ns, frame_id, data, is_error=False, is_rtr=False):
    padded = np.frombuffer(bytes(data).ljust(8, b"\xff"), np.uint8)
    flags = (is_rtr, frame_id > 0x7FF, is_error)
    return build("can_msgs/Frame", header(stamp_ns, "can"), frame_id, *flags, len(data), padded)


def calibrated_intake(*expected, live_clock=None, **values):
    """An intake that has had the mounts and the CameraInfo."""
    live = {"live": True, "steady_clock": live_clock} if live_clock else {}
    intake = Intake(settings_with(**values), **live)
    for role in expected:
        intake.expect(role)
    intake.add(Role.TF_STATIC, mounts(), T0)
    intake.add(Role.CAMERA_INFO, camera_info(), T0)
    return intake


def frames_of(intake, messages):
    """Frames from rows of a role, a message and the time of its arrival."""
    captures = [capture for row in messages for capture in intake.add(*row)] + intake.flush()
    return [capture.decode() for capture in captures]


def found(intake):
    """The texts of all findings so far, by input and code."""
    return {(finding.input, finding.code): finding.text for finding in intake.health.history()}
