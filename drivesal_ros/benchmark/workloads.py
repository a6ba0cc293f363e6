"""Frames to time: a generated crowd of a given size, or a bag's own."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from drivesal_ros.inputs.intake import Intake
from drivesal_ros.replay.drive import Drive
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.vocabulary import AgentClass, Colour, Subtype
from drivesal_ros.settings import Settings
from drivesal_ros.synthetic.driving import Driver
from drivesal_ros.synthetic.junction import Arm, Junction
from drivesal_ros.synthetic.script import Look, Script

_RENDERED_CAMERA_PX = 480
_INTERVAL_NS = 100_000_000
_CAR = Look(AgentClass.CAR, Colour.BLUE, subtype=Subtype.SEDAN)
_WALKER = Look(AgentClass.PEDESTRIAN, Colour.RED, Colour.BLACK)


@dataclass(frozen=True)
class Workload:
    """`detections`, if given, replace the detector's, so that later stages get a stated load."""

    frames: list[Frame]
    detections: Agents | None = None


def crowd(width_px: int, agents: int, points: int, frames: int) -> Workload:
    """A three-camera panorama of cars and people that stand in a fan round the ego car."""
    from drivesal_ros.synthetic.sensors import Rig, Sensors

    script, rng = Script(Junction(), 1.0), np.random.default_rng(0)
    script.ego(script.junction.route(Arm.OURS), -9.0, Driver(0.1, heeds=False))
    for number, bearing_rad in enumerate(np.linspace(-1.15, 1.15, agents)):
        car = number % 5 == 0
        x_m, y_m = (17 if car else rng.uniform(6, 13)) * np.array(
            [np.cos(bearing_rad), np.sin(bearing_rad)]
        )
        script.stand(_CAR if car else _WALKER, Arm.OURS, x_m - 9.0, y_m - 1.75, bearing_rad)
    frame, truth = Sensors(script.scenario(), Rig(_RENDERED_CAMERA_PX)).capture(0.0)

    camera = Rig(width_px // 3).camera
    size_px = camera.lens.width_px, camera.lens.height_px
    image_rgb = np.asarray(cv2.resize(frame.image_rgb, size_px), np.uint8)
    box_px = truth.agents.box_px * size_px[0] / frame.image_rgb.shape[1]
    assert frame.cloud is not None
    points_m = frame.cloud.points_m[np.sort(rng.integers(len(frame.cloud.points_m), size=points))]
    points_m = (points_m + rng.normal(0, 0.02, points_m.shape)).astype(np.float32)
    stamps_ns = [frame.stamp_ns + step * _INTERVAL_NS for step in range(frames)]
    cloud = replace(frame.cloud, points_m=points_m)
    frame = replace(frame, image_rgb=image_rgb, camera=camera)
    return Workload(
        [replace(frame, stamp_ns=ns, cloud=replace(cloud, stamp_ns=ns)) for ns in stamps_ns],
        Agents.of(len(box_px), kind=truth.agents.kind, box_px=box_px),
    )


def recorded(bag: Path, settings: Settings, frames: int) -> Workload:
    """The first frames of a bag, decoded beforehand."""
    with Drive(bag, settings) as drive:
        decoded = (capture.decode() for capture in drive.captures(Intake(settings)))
        return Workload(list(islice(filter(None, decoded), frames)))
