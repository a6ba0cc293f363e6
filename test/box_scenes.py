"""Scenes of boxes on a road, as a LiDAR and a detector that makes no mistakes would see them."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from drivesal_ros.agents.finder import AgentFinder
from drivesal_ros.runtime.device import Stopwatch
from drivesal_ros.scene.agents import TYPICAL_SIZE_M, Agents
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Cloud, Frame
from drivesal_ros.scene.lenses import Pinhole
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL, box_corners, rigid, transform_points
from drivesal_ros.scene.view import upload
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings import Settings

STILL = EgoState(0.0, 0.0)
LIDAR = rigid([0, 0, 1.75], Rotation.identity())


def mounted(lens):
    return Camera(lens, rigid([0.3, 0, 1.65], Rotation.identity()) @ BASE_FROM_OPTICAL)


CAMERA = mounted(Pinhole(1240, 380, 720, 720, 620, 175))


def thing(kind, x, y, yaw=0.0, velocity=(0, 0), size=None, z=0.0):
    """One box that stands at height `z`. The detector does not know those of class `other`."""
    size = TYPICAL_SIZE_M[kind] if size is None else size
    position = [x, y, z + size[2] / 2]
    return Agents.of(
        1, kind=kind, position_m=position, size_m=size, yaw_rad=yaw, velocity_mps=velocity
    )


def later(things, ego, time_s):
    """The things as the ego car finds them after this time."""
    pose = ego.later_from_earlier(time_s)
    moved = things.position_m + np.pad(things.velocity_mps * time_s, ((0, 0), (0, 1)))
    return replace(
        things,
        position_m=transform_points(pose, moved),
        yaw_rad=things.yaw_rad + np.arctan2(pose[1, 0], pose[0, 0]),
        velocity_mps=things.velocity_mps @ pose[:2, :2].T,
    )


def scan(things, slope=0.0, half_field_deg=50, beams=48):
    """Points in `base_link` on the things and the road, and the row that each hit (-1: road)."""
    around, up = np.radians(
        np.meshgrid(np.arange(-half_field_deg, half_field_deg, 0.2), np.linspace(-17, 6, beams))
    )
    rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    rays, eye = rays.reshape(3, -1), LIDAR[:3, 3]
    reach = eye[2] / (slope * rays[0] - rays[2]).clip(1e-6)
    owner = np.full(len(reach), -1)
    for row in range(len(things)):
        turn = Rotation.from_euler("z", -things.yaw_rad[row]).as_matrix()
        start, step = (turn @ (eye - things.position_m[row]))[:, None], turn @ rays + 1e-12
        half = np.copysign(things.size_m[row, :, None] / 2, step)
        enter, leave = ((-half - start) / step).max(axis=0), ((half - start) / step).min(axis=0)
        hit = (enter < leave) & (enter > 0) & (enter < reach)
        reach[hit], owner[hit] = enter[hit], row
    back = reach < 100
    noisy = np.random.default_rng(0).normal(reach[back], 0.015)
    return eye + (rays[:, back] * noisy).T, owner[back]


def detections(things, owner, camera=CAMERA):
    """Boxes of the things that the LiDAR can see."""
    box = camera.boxes_of(box_corners(things.position_m, things.size_m, things.yaw_rad))
    seen = np.bincount(owner + 1, minlength=len(things) + 1)[1:] >= 8
    seen &= np.isfinite(box[:, 0]) & (things.kind != AgentClass.OTHER)
    return Agents.of(seen.sum(), kind=things.kind[seen], confidence=0.99, box_px=box[seen])


def frame_of(points, stamp_ns=0, ego=STILL, camera=CAMERA, delay_s=0.0):
    image = np.zeros((camera.lens.height_px, camera.lens.width_px, 3), np.uint8)
    local = (points - LIDAR[:3, 3]).astype(np.float32)
    return Frame(stamp_ns, image, camera, Cloud(stamp_ns + round(delay_s * 1e9), local, LIDAR), ego)


class Finder:
    """The agents stage, with given detections in place of the network's."""

    def __init__(self, device="cpu", **agent_settings):
        self.settings, self.device = Settings(agents=agent_settings), torch.device(device)
        self.finder = AgentFinder(self.settings, self.device)

    @torch.inference_mode()
    def __call__(self, frame, found):
        self.finder.detector = lambda _: found
        view = upload(frame, self.device)
        return self.finder.update(frame, view, self.settings, Stopwatch(self.device))


def drive(
    *things,
    ego=STILL,
    seconds=1.0,
    rate_hz=10,
    camera=CAMERA,
    slope=0.0,
    delay_s=0.0,
    edit=None,
    **settings,
):
    """Each frame's agents, and the things at the end. `edit` may change a frame and its boxes."""
    things, finder, results = Agents.join([Agents.of(0), *things]), Finder(**settings), []
    for time_s in np.arange(round(seconds * rate_hz) + 1) / rate_hz:
        now = later(things, ego, time_s)
        points, owner = scan(later(things, ego, time_s + delay_s), slope)
        inputs = (
            frame_of(points, round(time_s * 1e9), ego, camera, delay_s),
            detections(now, owner, camera),
        )
        results.append(finder(*(edit(time_s, *inputs) if edit else inputs)))
    return results, now
