"""Rank road agents from NumPy arrays, with no ROS: `python examples/arrays.py overlay.png`."""

import sys
from collections.abc import Iterator

import numpy as np
from PIL import Image

from drivesal_ros.api import (
    BASE_FROM_OPTICAL,
    Camera,
    Perception,
    Pinhole,
    draw_overlay,
    result_record,
)
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.sensors import Rig, Sensors


def recording() -> Iterator[tuple[int, np.ndarray, np.ndarray, float]]:
    """Stamp, RGB image, LiDAR points and speed of a generated drive. Put your own data here."""
    sensors = Sensors(scenes.pedestrian_ahead(), Rig(cameras=1, smooth=True))
    for frame, _ in sensors.capture_all(np.arange(1.0, 1.9, 0.2)):
        yield frame.stamp_ns, frame.image_rgb, frame.cloud.points_m, frame.ego.speed_mps


base_from_optical = BASE_FROM_OPTICAL.copy()  # level, and looking straight ahead
base_from_optical[:3, 3] = 0.4, 0.0, 1.6
base_from_lidar = np.eye(4)
base_from_lidar[:3, 3] = 0.0, 0.0, 1.9
lens = Pinhole(width_px=640, height_px=400, fx_px=718.7, fy_px=718.7, cx_px=319.5, cy_px=199.5)
perception = Perception(Camera(lens, base_from_optical), base_from_lidar)

for stamp_ns, image_rgb, points_m, speed_mps in recording():
    result = perception.process(stamp_ns, image_rgb, points_m, speed_mps, yaw_rate_radps=0.0)

for agent in result_record(result)["agents"]:
    print(agent["rank"], agent["class"], agent["level"], agent["caption"] or "")
Image.fromarray(draw_overlay(image_rgb, result)).save(sys.argv[1])
