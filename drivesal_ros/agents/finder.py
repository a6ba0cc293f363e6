"""From a frame to tracked agents: detect, lift, track, describe."""

import math
from dataclasses import replace

import numpy as np
import torch

from drivesal_ros.agents.detector import Detector
from drivesal_ros.agents.obstacles import find_obstacles
from drivesal_ros.agents.segments import StandingPoints, find_points
from drivesal_ros.agents.sightings import (
    is_own_car,
    is_passenger,
    is_rider_again,
    place_by_image,
    sight,
)
from drivesal_ros.agents.tracker import Scene, Tracker
from drivesal_ros.agents.turning import TurnMeter
from drivesal_ros.runtime.device import Stopwatch
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.lenses import Cylinder
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL, planar
from drivesal_ros.scene.view import View
from drivesal_ros.settings import Settings

_RECENT_S = 0.7
_NEEDS_CALIBRATION = (
    "position_m",
    "size_m",
    "yaw_rad",
    "range_estimated",
    "velocity_mps",
    "relative_velocity_mps",
    "velocity_std_mps",
)


class AgentFinder:
    """Holds the detector and the tracks of one drive."""

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self._settings, self._device = settings, device
        self.detector: Detector | None = None
        self._tracker = Tracker()
        self.reset()

    def load(self) -> Detector:
        """Load the detector now, and not on the first frame that needs it."""
        if self.detector is None:
            self.detector = Detector(self._settings, self._device)
        return self.detector

    def reset(self) -> None:
        """Forget all tracks."""
        self.ego = EgoState()  # as last used: an unknown yaw rate is estimated from the images
        self._tracker.reset()
        self._turn_meter = TurnMeter()
        self._recent_yaw_rate_radps = math.nan
        self._last: Frame | None = None
        self._detected_ns = self._skipped = 0

    def update(self, frame: Frame, view: View, settings: Settings, watch: Stopwatch) -> Agents:
        """This frame's agents. Frames must come in order of their stamps."""
        if self._last is not None and _mode(frame) != _mode(self._last):
            self.reset()
        last, self._last = self._last, frame
        found = Agents.of(0)
        self._skipped += 1
        if last is None or self._skipped >= settings.agents.detect_every:
            found = self.load()(view.image_rgb)
            self._detected_ns, self._skipped = frame.stamp_ns, 0
        watch.lap("detect")

        scene = self._scene(frame, last or frame, view, settings)
        self.ego = frame.ego
        if math.isnan(_motion(frame.ego, settings)[1]):
            self.ego = replace(frame.ego, yaw_rate_radps=scene.ego.yaw_rate_radps)
        steering_radps = self._steering_radps(scene)
        found = found[found.confidence >= settings.agents.min_confidence / 2]
        rows = sight(found, scene.camera, scene.ground)
        rows = rows[~is_own_car(rows, scene.camera, settings.vehicle)]
        obstacles = rows[:0]
        if scene.points is not None:
            find_points(rows, scene.points, rows["guess_m"], rows["guess_std"])
            place_by_image(rows, rows["guess_m"], scene.camera)
            if settings.agents.obstacles:
                path = predict_path(self.ego, frame.intention, settings.vehicle)
                sensed = scene.points, scene.camera, scene.ground
                obstacles = find_obstacles(*sensed, path, frame.ego, steering_radps, settings)
        rows = rows[~is_passenger(rows) & ~is_rider_again(rows)]
        watch.lap("lift")

        self._tracker.predict(scene)
        self._tracker.update(rows, obstacles, scene, settings.agents)
        chosen = self._tracker.reported(scene)
        agents = self._tracker.agents(chosen, scene.ego)
        if frame.camera is None:
            blank = vars(Agents.of(len(agents)))
            agents = replace(agents, **{name: blank[name] for name in _NEEDS_CALIBRATION})
        beyond = np.linalg.norm(agents.position_m[:, :2], axis=1) > settings.agents.max_range_m
        watch.lap("track")
        return agents[~beyond]

    def _steering_radps(self, scene: Scene) -> float:
        """How far the yaw rate is from its recent mean."""
        yaw_rate_radps = scene.ego.yaw_rate_radps
        change_radps = float(np.nan_to_num(yaw_rate_radps - self._recent_yaw_rate_radps))
        change_radps *= math.exp(-scene.interval_s / _RECENT_S)
        self._recent_yaw_rate_radps = yaw_rate_radps - change_radps
        return change_radps

    def _scene(self, frame: Frame, last: Frame, view: View, settings: Settings) -> Scene:
        points = StandingPoints(view, settings.vehicle) if len(view.points_m) else None
        cloud_ns, last_cloud_ns = (
            f.cloud.stamp_ns if f.cloud else f.stamp_ns for f in (frame, last)
        )
        motions = [_motion(each.ego, settings) for each in (frame, last)]
        mean = np.where(np.isnan(motions[1]), motions[0], np.mean(motions, axis=0))
        interval_s = (frame.stamp_ns - last.stamp_ns) / 1e9
        camera = frame.camera or _usual_camera(*view.image_rgb.shape[1:])
        speed_mps, yaw_rate_radps = mean.tolist() if frame.camera else (math.nan, math.nan)
        if math.isnan(yaw_rate_radps):
            yaw_rate_radps = self._turn_meter.update(view.image_rgb, camera, interval_s)
        else:
            self._turn_meter = TurnMeter()
        return Scene(
            image_rgb=view.image_rgb,
            camera=camera,
            ground=view.ground,
            points=points,
            ego=EgoState(speed_mps, yaw_rate_radps),
            interval_s=interval_s,
            since_detection_s=(frame.stamp_ns - self._detected_ns) / 1e9,
            cloud_age_s=(frame.stamp_ns - cloud_ns) / 1e9,
            cloud_is_new=cloud_ns != last_cloud_ns,
        )


def _mode(frame: Frame) -> tuple:
    """Tracks mean something else once any of this changes."""
    return frame.image_rgb.shape, frame.camera is None


def _motion(ego: EgoState, settings: Settings) -> tuple[float, float]:
    steered_radps = ego.speed_mps * math.tan(ego.steering_rad) / settings.vehicle.wheelbase_m
    return ego.speed_mps, steered_radps if math.isnan(ego.yaw_rate_radps) else ego.yaw_rate_radps


def _usual_camera(height_px: int, width_px: int) -> Camera:
    """Stands in for a missing calibration, so that ids can be kept. No range from it is given."""
    focal_px = max(1.5 * height_px, width_px / 6)
    lens = Cylinder(width_px, height_px, focal_px, focal_px, width_px / 2, height_px / 2)
    pose = planar(0, 0, 0) @ BASE_FROM_OPTICAL
    pose[2, 3] = 1.5
    return Camera(lens, pose)
