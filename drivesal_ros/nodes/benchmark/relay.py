"""The perception node with its networks left out, so that only the way in and out is timed."""

import time
from dataclasses import replace

import numpy as np

from drivesal_ros.nodes.perception import Perception
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.result import Ranking, Relations, Result
from drivesal_ros.settings import Settings

_AGENTS = 40


class _NoNetworks:
    """Answers at once with a result of the usual size, and the time when it was called."""

    device = "no device"

    def __init__(self, settings: Settings) -> None:
        words, numbers = np.ones(_AGENTS, int), np.ones(_AGENTS)
        ranking = Ranking(
            agents=Agents.of(_AGENTS, track=np.arange(_AGENTS)),
            relations=Relations(words, words, words, words, numbers, numbers),
            level=words,
            score=numbers,
            probabilities=np.ones((_AGENTS, 4)),
            by_floor=np.zeros(_AGENTS, bool),
            captions=("x" * 120,) * _AGENTS,
        )
        ego, saliency = EgoState(), np.zeros((200, 960), np.uint8)
        path = predict_path(ego, None, settings.vehicle)
        self._result = Result(0, "", (0, 0), saliency, ranking, ego, path, False, False, False, {})

    def reset(self) -> None:
        pass

    def process(self, frame: Frame) -> Result:
        called = {"called_at": time.monotonic() * 1e3}
        return replace(
            self._result,
            stamp_ns=frame.stamp_ns,
            camera_frame_id=frame.camera_frame_id,
            stage_ms=called,
        )


class Relay(Perception):
    def make_pipeline(self) -> _NoNetworks:
        return _NoNetworks(self.settings)


create = Relay
