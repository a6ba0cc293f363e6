"""What each pixel and point stream adds, on generated junctions that training never reaches."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from drivesal_ros.ranking.model import JointModel
from drivesal_ros.ranking.ranker import Ranker
from drivesal_ros.ranking.streams import STREAMS
from drivesal_ros.replay.importance_metrics import importance_metrics
from drivesal_ros.saliency.backbone import Backbone
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.view import upload
from drivesal_ros.settings import Settings
from drivesal_ros.training.ranking.evaluation import rows_of
from drivesal_ros.training.ranking.noise import Noise
from drivesal_ros.training.ranking.recipe import FIRST_TEST_SCENE
from drivesal_ros.training.ranking.shots import rendered_shots

_CHOICES = {
    "all": STREAMS,
    **{f"no {left_out}": tuple(set(STREAMS) - {left_out}) for left_out in STREAMS},
    "geometry alone": (),
}
_DRAWS = 3  # of the tracker's faults, for each scene
_RATERS = 100  # the teacher's distribution, as so many votes


@torch.inference_mode()
def score_streams(
    model: JointModel, settings: Settings, scenes: Iterable[int]
) -> list[dict[str, Any]]:
    """Agreement with the teacher for each choice of streams, on tracks with a tracker's faults."""
    device, rng = torch.device("cpu"), np.random.default_rng(0)
    backbone = Backbone(device)
    scores, votes = defaultdict(list), []
    for scene in scenes:
        shots = rendered_shots(FIRST_TEST_SCENE + scene, model.config)
        views = [upload(shot.frame, device) for shot in shots]
        features = [backbone(view.image_rgb) for view in views]
        for noise in (Noise.draw(rng) for _ in range(_DRAWS)):
            rankers = {name: Ranker(settings, device, model) for name in _CHOICES}
            for shot, view, encoded in zip(shots, views, features, strict=True):
                agents, ego, intention, kept = noise.apply(shot.lesson.frame, rng)
                path = predict_path(ego, intention, settings.vehicle, agents)
                votes.append(np.rint(_RATERS * shot.lesson.target[kept]).astype(int))
                for name, ranker in rankers.items():
                    chosen = _with_streams(settings, _CHOICES[name])
                    ranking = ranker.update(
                        shot.frame.stamp_ns, agents, ego, path, chosen, view, encoded
                    )
                    scores[name].append(ranking.score[rows_of(agents, ranking)])
    return [
        {"streams": name} | importance_metrics(np.concatenate(parts), None, np.concatenate(votes))
        for name, parts in scores.items()
    ]


def _with_streams(settings: Settings, streams: tuple[str, ...]) -> Settings:
    switches = {f"use_{stream}": stream in streams for stream in STREAMS}
    return settings.model_copy(update={"ranking": settings.ranking.model_copy(update=switches)})
