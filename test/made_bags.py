"""Small recordings in each format."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from made_messages import MS, T0, camera_info, cloud, image, mounts, settings_with, twist
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from drivesal_ros.inputs.clouds import decode_points
from drivesal_ros.inputs.images import decode_image
from drivesal_ros.inputs.roles import Role
from drivesal_ros.outputs.messages import tracks_message
from drivesal_ros.outputs.typestore import serialize, typestore
from drivesal_ros.replay.drive import Drive
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.vocabulary import AgentClass


def walker_and_car(frame, gap_m=9.0):
    """A pedestrian in the path of a car that does 8 m/s, and a car parked far to the side."""
    return Agents.of(
        2,
        track=[7, 8],
        kind=[AgentClass.PEDESTRIAN, AgentClass.CAR],
        position_m=[[gap_m - 0.8 * frame, 0.0, 0.9], [40 - 0.8 * frame, 12.0, 0.8]],
        size_m=[[0.6, 0.6, 1.8], [4.3, 1.8, 1.6]],
        yaw_rad=0.0,
        velocity_mps=0.0,
    )


def drive_messages(frames=10, tracks=False, gap_m=9.0, noise=False):
    """Rows of a topic, a time and a message, at 10 Hz. With `tracks`, no detector is needed."""
    rng = np.random.default_rng(0)
    rows = [
        ("/tf_static", T0 - 100 * MS, mounts()),
        ("/cam/camera_info", T0 - 50 * MS, camera_info()),
    ]
    for frame in range(frames):
        t = T0 + frame * 100 * MS
        rgb = rng.integers(0, 255, (32, 64, 3), np.uint8) if noise else None
        rows += [("/cam/image", t, image(t, rgb)), ("/speed", t + MS, twist(t + MS, 8.0))]
        if tracks:
            rows.append(("/objects", t + 2 * MS, tracks_message(walker_and_car(frame, gap_m), t)))
        rows.append(("/points", t + 20 * MS, cloud(t + 20 * MS)))
    return rows


def write_bag(path, rows, storage="MCAP", compression="NONE"):
    """A message that is given as bytes is written as it is."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time_ns, message in rows:
            if topic not in connections:
                kind = message.__msgtype__
                connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
            data = message if isinstance(message, bytes) else serialize(message)
            writer.write(connections[topic], time_ns, data)
    return path


def write_ros1_bag(path, rows):
    store = get_typestore(Stores.ROS1_NOETIC)
    tf = "geometry_msgs/TransformStamped[] transforms"
    store.register(get_types_from_msg(tf, "tf2_msgs/msg/TFMessage"))
    connections = {}
    with rosbag1.Writer(path) as writer:
        for topic, time_ns, message in rows:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(
                connections[topic], time_ns, typestore().cdr_to_ros1(serialize(message), kind)
            )
    return path


def rewritten_rows(source, duration_s):
    """A bag's start, with each image and each cloud in another lossless form than the last."""
    encodings, layouts = cycle(["bgr8", "rgba16", "bgra8"]), cycle(["hesai", "ouster", "livox"])
    settings = settings_with()
    with Drive(source, settings, duration_s=duration_s) as drive:
        for role, record in drive.records():
            message = drive.bag.decode(record)
            if role is Role.CAMERA:
                rgb = decode_image(message, settings.inputs.camera)
                made = image(0, rgb, next(encodings), padding=6, big_endian=True)
                message = replace(made, header=message.header)
            elif role is Role.LIDAR:
                points = decode_points(message)
                points = np.vstack([np.full((16 - len(points) % 16, 3), np.nan), points])
                made = cloud(0, points, next(layouts), rows=16, padding=3)
                message = replace(made, header=message.header)
            yield record.topic.removesuffix("/compressed"), record.time_ns, message
