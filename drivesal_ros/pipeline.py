"""`Frame -> Result`: the whole method. The live node and bag replay both call it."""

import math

import torch

from drivesal_ros.agents.finder import AgentFinder
from drivesal_ros.agents.given import GivenTracks
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.runtime.device import Stopwatch, choose_device
from drivesal_ros.saliency.stage import SaliencyStage
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.result import Result
from drivesal_ros.scene.view import upload
from drivesal_ros.settings import Settings

MAX_GAP_NS = 2_000_000_000  # after a longer gap, history misleads


class Pipeline:
    """Holds the networks and the history of one drive. Feed it frames in order of their stamps."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()  # may be replaced, to change live settings
        self.device = choose_device(self.settings.device)
        self._ranker = Ranker(self.settings, self.device)
        self._saliency = SaliencyStage(self.settings, self.device)
        self.finder = AgentFinder(self.settings, self.device)
        self._given = GivenTracks()
        self._stamp_ns: int | None = None

    def reset(self) -> None:
        """Forget the history, as for a new drive."""
        for stage in (self.finder, self._given, self._saliency, self._ranker):
            stage.reset()

    @torch.inference_mode()
    def process(self, frame: Frame) -> Result:
        """Find, rank and caption the frame's agents, and predict its saliency."""
        if self._stamp_ns is not None and not 0 <= frame.stamp_ns - self._stamp_ns <= MAX_GAP_NS:
            self.reset()
        self._stamp_ns = frame.stamp_ns
        settings, watch = self.settings, Stopwatch(self.device)

        view = upload(frame, self.device)
        watch.lap("upload")

        if frame.tracks is None:
            agents = self.finder.update(frame, view, settings, watch)
            ego = self.finder.ego
        else:
            agents = self._given.update(frame.stamp_ns, frame.tracks, frame.ego, frame.camera)
            ego = self._given.ego if math.isnan(frame.ego.steering_rad) else frame.ego
        path = predict_path(ego, frame.intention, settings.vehicle, agents)
        watch.lap("track")

        saliency, features = self._saliency.update(frame, view, agents, path, settings)
        watch.lap("saliency")

        ranking = self._ranker.update(frame.stamp_ns, agents, ego, path, settings, view, features)
        watch.lap("rank")

        return Result(
            stamp_ns=frame.stamp_ns,
            camera_frame_id=frame.camera_frame_id,
            image_size_px=(frame.image_rgb.shape[1], frame.image_rgb.shape[0]),
            saliency=saliency,
            ranking=ranking,
            ego=frame.ego,
            path=path,
            has_calibration=frame.camera is not None,
            has_lidar=len(view.points_m) > 0,
            has_tracks=frame.tracks is not None,
            stage_ms=watch.laps_ms,
        )
