"""What a car's camera and LiDAR record of a scenario, and the truth that goes with it."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch
from scipy.spatial.transform import Rotation

from drivesal_ros.scene.arrays import Floats, Ints, Pixels
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.frame import Cloud, Frame
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.lenses import Pinhole, Strip
from drivesal_ros.scene.transforms import (
    BASE_FROM_OPTICAL,
    box_corners,
    planar,
    rigid,
    transform_points,
)
from drivesal_ros.scene.vocabulary import SIGNALS, AgentClass
from drivesal_ros.synthetic.render.mesh import unit
from drivesal_ros.synthetic.render.shading import Daylight
from drivesal_ros.synthetic.render.town import town
from drivesal_ros.synthetic.render.world import World
from drivesal_ros.synthetic.scenario import Scenario

_FIELD_DEG = 48.0  # of each camera, from side to side
BASE_FROM_LIDAR = rigid([0, 0, 1.9], Rotation.identity())
_RANGE_M = 100.0
_RANGE_NOISE_M = 0.015
_BATCH = 16384  # rays that stay in the processor's cache
_MOST_THREADS = 8
_EDGE_CONTRAST = 7
_SUBPIXELS = np.array([[-0.37, -0.1], [0.27, -0.27], [0.1, 0.37]])


@dataclass(frozen=True)
class Rig:
    """Cameras side by side, each 8:5, and a 64-beam LiDAR over the half circle ahead."""

    camera_width_px: int = 640
    cameras: int = 3
    smooth: bool = False  # more rays at edges: looks better, takes twice as long

    @property
    def focal_px(self) -> float:
        """The focal length of each camera."""
        return round(self.camera_width_px / 2 / math.tan(math.radians(_FIELD_DEG / 2)), 3)

    @property
    def yaws_deg(self) -> list[float]:
        """The heading of each camera, from left to right."""
        return [_FIELD_DEG * ((self.cameras - 1) / 2 - index) for index in range(self.cameras)]

    @cached_property
    def camera(self) -> Camera:
        """The panorama's calibration; a plain pinhole when there is one camera."""
        width_px, height_px = self.camera_width_px, self.camera_width_px * 5 // 8
        centre_px = (width_px - 1) / 2, (height_px - 1) / 2
        one = Pinhole(width_px, height_px, self.focal_px, self.focal_px, *centre_px)
        yaws_rad = tuple(map(math.radians, self.yaws_deg))
        lens = Strip((one,) * self.cameras, yaws_rad) if self.cameras > 1 else one
        return Camera(lens, rigid([0.4, 0, 1.6], Rotation.identity()) @ BASE_FROM_OPTICAL)

    @cached_property
    def pixel_rays(self) -> Floats:
        """The direction (H, W, 3) of each pixel in `base_link`."""
        lens = self.camera.lens
        pixels_px = np.stack(np.meshgrid(range(lens.width_px), range(lens.height_px)), axis=-1)
        rays = self.camera.rays(pixels_px.reshape(-1, 2))
        return rays.reshape(lens.height_px, lens.width_px, 3).astype(np.float32)

    @cached_property
    def beams(self) -> Floats:
        """The direction (N, 3) of each LiDAR shot."""
        around, up = np.radians(np.meshgrid(np.arange(-90, 90, 0.25), np.linspace(-17, 14.5, 64)))
        beams = [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
        return np.stack(beams, axis=-1).reshape(-1, 3)


class Sensors:
    """Renders any instant of one scenario. `seed` chooses the buildings and trees."""

    def __init__(self, scenario: Scenario, rig: Rig | None = None, seed: int = 0) -> None:
        self.scenario, self.rig = scenario, rig or Rig()
        self._town = town(scenario, seed)

    def capture(self, time_s: float) -> tuple[Frame, LabelledFrame]:
        """The frame, and the truth of the agents that show in it, with boxes and occlusion."""
        truth = self.scenario.truth(time_s)
        x_m, y_m = truth.agents.position_m[:, :2].T
        rows = np.flatnonzero((np.hypot(x_m, y_m) < _RANGE_M) & (x_m > -15))
        world = World(self._town, self.scenario, time_s, rows)
        world_from_base = planar(*self.scenario.ego_pose(time_s))
        frame = Frame(
            stamp_ns=truth.stamp_ns,
            image_rgb=self._image(world, world_from_base, truth),
            camera=self.rig.camera,
            cloud=self._cloud(world, world_from_base, truth.stamp_ns),
            ego=truth.ego,
            intention=truth.intention,
        )
        return frame, self._seen(world, world_from_base, truth, rows)

    def capture_all(self, times_s: Iterable[float]) -> Iterator[tuple[Frame, LabelledFrame]]:
        """`capture` at each time in turn, rendered on as many threads as torch may use."""
        with ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS)) as pool:
            yield from pool.map(self.capture, times_s)

    def _image(self, world: World, world_from_base: Floats, truth: LabelledFrame) -> Pixels:
        agents = truth.agents[~truth.agents.is_a(*SIGNALS)]
        slim = agents.is_a(AgentClass.PEDESTRIAN, AgentClass.CYCLIST)[:, None]
        corners_m = box_corners(agents.position_m, agents.size_m / (1 + slim), agents.yaw_rad)
        footprints_m = transform_points(world_from_base, corners_m[:, :4, :2])
        eye_m = transform_points(world_from_base, self.rig.camera.position_m)
        daylight, turn = Daylight(world, eye_m, footprints_m), world_from_base[:3, :3].T

        def trace(rays: Floats) -> Pixels:
            batches = np.array_split(rays, len(rays) // _BATCH + 1)
            return np.concatenate([daylight.pixels(b @ turn.astype(np.float32)) for b in batches])

        rays = self.rig.pixel_rays
        image = trace(rays.reshape(-1, 3)).reshape(rays.shape)
        if self.rig.smooth:
            contrast = cv2.absdiff(image, cv2.blur(image, (3, 3)))
            v, u = np.nonzero(cv2.cvtColor(contrast, cv2.COLOR_RGB2GRAY) > _EDGE_CONTRAST)
            pixels_px = (np.column_stack([u, v])[:, None] + _SUBPIXELS).reshape(-1, 2)
            more = trace(self.rig.camera.rays(pixels_px).astype(np.float32))
            image[v, u] = (more.reshape(-1, 3, 3).sum(axis=1) + image[v, u]) / 4
        # A lens is never perfectly sharp.
        return np.asarray(
            cv2.GaussianBlur(image, (3, 3), 0.45 if self.rig.smooth else 0.6), np.uint8
        )

    def _cloud(self, world: World, world_from_base: Floats, stamp_ns: int) -> Cloud:
        pose, beams = world_from_base @ BASE_FROM_LIDAR, self.rig.beams
        hits = world.cast(pose[:3, 3], beams @ pose[:3, :3].T)
        back = (hits.triangle >= 0) & (hits.distance_m < _RANGE_M)
        range_m = np.random.default_rng(stamp_ns).normal(hits.distance_m[back], _RANGE_NOISE_M)
        return Cloud(stamp_ns, (beams[back] * range_m[:, None]).astype(np.float32), BASE_FROM_LIDAR)

    def _seen(
        self, world: World, world_from_base: Floats, truth: LabelledFrame, rows: Ints
    ) -> LabelledFrame:
        camera, base_from_world = self.rig.camera, np.linalg.inv(world_from_base)
        eye_m = transform_points(world_from_base, camera.position_m)
        boxes_px, visible = np.full((len(rows), 4), np.nan), np.zeros(len(rows))
        for index, mesh in enumerate(world.actors):
            corners_m = transform_points(base_from_world, mesh.corners_m[::2, 0])
            boxes_px[index] = box_px = camera.boxes_of(corners_m[None])[0]
            if np.isfinite(box_px).all():
                hits = world.cast(eye_m, unit(_spread_over(mesh.corners_m) - eye_m))
                own = (hits.triangle >= 0) & (world.owners[hits.triangle] == index)
                visible[index] = own.mean()
        seen = visible > 0.1
        return replace(
            truth,
            agents=replace(truth.agents[rows[seen]], box_px=boxes_px[seen]),
            occlusion=np.digitize(visible[seen], [0.85, 0.5]).astype(float),
            votes=truth.votes[rows[seen]],
            captions=(None,) * int(seen.sum()),
        )


def _spread_over(corners_m: Floats, count: int = 200) -> Floats:
    """The middles of triangles (F, 3, 3), picked in proportion to their area."""
    edges_m = corners_m[:, 1:] - corners_m[:, :1]
    areas = np.linalg.norm(np.cross(edges_m[:, 0], edges_m[:, 1]), axis=1).cumsum()
    return corners_m[areas.searchsorted(areas[-1] * (np.arange(count) + 0.5) / count)].mean(axis=1)
