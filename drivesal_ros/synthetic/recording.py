"""A generated drive on disk: `bag/`, `truth.csv` and `params.yaml`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from scipy.spatial.transform import Rotation

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import write_track_table
from drivesal_ros.outputs.messages import vector
from drivesal_ros.outputs.typestore import build, header, serialize, typestore
from drivesal_ros.replay.folder import refuse_clashes, staged
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import save_settings, settings_from
from drivesal_ros.synthetic.sensors import BASE_FROM_LIDAR, Rig

_NAMES = ("bag", "truth.csv", "params.yaml")
_MARK = "generated_by_drivesal_ros"
_JPEG_QUALITY = 92
_FLOAT32 = 7
_FOREVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _FOREVER,
    _FOREVER,
    QosLiveliness.AUTOMATIC,
    _FOREVER,
    False,
)


def write_drive(
    out: Path, rig: Rig, captures: Iterable[tuple[Frame, LabelledFrame]], overwrite: bool = False
) -> None:
    """Write the captures of a rig. An earlier drive goes only once the new one is whole."""
    _refuse_recordings(out)
    refuse_clashes(out, _NAMES, overwrite)
    with staged(out, _NAMES, overwrite) as draft:
        write_track_table(draft / "truth.csv", _write_bag(draft / "bag", rig, captures))
        save_settings(draft / "params.yaml", rig_settings(rig))


def rig_settings(rig: Rig) -> Settings:
    """The defaults with the rig's lens, which CameraInfo cannot describe."""
    lens = {
        "projection": "strip",
        "width_px": rig.camera.lens.width_px,
        "height_px": rig.camera.lens.height_px,
        "fx_px": rig.focal_px,
        "strip_yaws_deg": rig.yaws_deg,
    }
    return settings_from({f"inputs.camera.{name}": value for name, value in lens.items()})


def _refuse_recordings(out: Path) -> None:
    """A real drive's folder has the same names, and nothing may replace it."""
    taken = [out / name for name in _NAMES if (out / name).exists()]
    metadata = out / "bag" / "metadata.yaml"
    if taken and not (metadata.is_file() and _MARK.encode() in metadata.read_bytes()):
        raise DrivesalError(f"{taken[0]} is not part of a generated drive. Choose another --out.")


def _write_bag(
    path: Path, rig: Rig, captures: Iterable[tuple[Frame, LabelledFrame]]
) -> list[LabelledFrame]:
    truths: list[LabelledFrame] = []
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        bag.set_custom_data(_MARK, "1")
        for frame, truth in captures:
            for topic, message in frame_messages(frame, rig, first=not truths):
                if topic not in connections:
                    connections[topic] = bag.add_connection(
                        topic,
                        message.__msgtype__,
                        typestore=typestore(),
                        offered_qos_profiles=[_LATCHED] if topic == "/tf_static" else [],
                    )
                bag.write(connections[topic], frame.stamp_ns, serialize(message))
            truths.append(truth)
    return truths


def frame_messages(frame: Frame, rig: Rig, first: bool) -> Iterator[tuple[str, Any]]:
    """Topics and messages, with the mounts if `first`. The image is last, so it never waits."""
    base = header(frame.stamp_ns, "base_link")
    if first:
        mounts = {frame.camera_frame_id: rig.camera.base_from_optical, "lidar": BASE_FROM_LIDAR}
        transforms = [_transform(base, child, pose) for child, pose in mounts.items()]
        yield "/tf_static", build("tf2_msgs/TFMessage", transforms)

    linear, angular = np.array([[frame.ego.speed_mps, 0, 0], [0, 0, frame.ego.yaw_rate_radps]])
    twist = build("geometry_msgs/Twist", vector(linear), vector(angular))
    yield "/vehicle/twist", build("geometry_msgs/TwistStamped", base, twist)
    if frame.intention is not None:
        yield "/vehicle/intention", build("drivesal_ros/EgoIntention", base, int(frame.intention))
    if frame.cloud is not None:
        yield "/lidar/points", _cloud(header(frame.cloud.stamp_ns, "lidar"), frame.cloud.points_m)

    image_bgr = cv2.cvtColor(frame.image_rgb, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", image_bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].ravel()
    optical = header(frame.stamp_ns, frame.camera_frame_id)
    image = build("sensor_msgs/CompressedImage", optical, "rgb8; jpeg compressed bgr8", jpeg)
    yield "/camera/image_raw/compressed", image


def _transform(parent: Any, child: str, pose: Floats) -> Any:
    rotation = build("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
    transform = build("geometry_msgs/Transform", vector(pose[:3, 3]), rotation)
    return build("geometry_msgs/TransformStamped", parent, child, transform)


def _cloud(lidar: Any, points_m: Floats) -> Any:
    fields = [build("sensor_msgs/PointField", n, 4 * i, _FLOAT32, 1) for i, n in enumerate("xyz")]
    return build(
        "sensor_msgs/PointCloud2",
        header=lidar,
        height=1,
        width=len(points_m),
        fields=fields,
        is_bigendian=False,
        point_step=12,
        row_step=12 * len(points_m),
        data=points_m.astype("<f4").view(np.uint8).ravel(),
        is_dense=True,
    )
