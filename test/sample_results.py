"""Results with every field filled, for tests of what is built from them."""

from dataclasses import replace

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.result import Ranking, Relations, Result
from drivesal_ros.scene.vocabulary import Intention, TurnSignal
from drivesal_ros.settings.vehicle import VehicleSettings


def sample_result(tracks=(7, 3, 12, 5), stamp_ns=1_317_042_272_345_808_896):
    """Seeded values in every column, with the levels high, medium, low, none in turn."""
    rng, count = np.random.default_rng(0), len(tracks)

    def filled(blank):
        if blank.dtype.kind == "f":
            return rng.uniform(0.5, 9, blank.shape)
        return rng.integers(0, 3, blank.shape).astype(blank.dtype)

    agents = Agents(**{name: filled(blank) for name, blank in vars(Agents.of(count)).items()})
    level = 3 - np.arange(count) % 4
    ego = EgoState(8.5, 0.1, 0.02, TurnSignal.LEFT)
    ranking = Ranking(
        agents=replace(agents, track=np.array(tracks, int)),
        relations=Relations(*rng.integers(0, 4, (4, count)), *rng.uniform(0, 9, (2, count))),
        level=level,
        score=np.linspace(0.9, 0.1, count, dtype=np.float32),
        probabilities=rng.dirichlet(np.ones(4), count),
        by_floor=level == 3,
        captions=tuple(f"The car is number {i} ahead." if x else None for i, x in enumerate(level)),
    )
    return Result(
        stamp_ns=stamp_ns,
        camera_frame_id="front_optical",
        image_size_px=(64, 32),
        saliency=rng.integers(0, 256, (16, 32), np.uint8),
        ranking=ranking,
        ego=ego,
        path=predict_path(ego, Intention.RIGHT, VehicleSettings()),
        has_calibration=True,
        has_lidar=False,
        has_tracks=True,
        stage_ms={"track": 1.5, "rank": 0.25},
    )
