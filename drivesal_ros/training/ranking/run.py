"""A whole training run, with its cross-validation."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from drivesal_ros.errors import DrivesalError
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.model import JointModel, load_model
from drivesal_ros.ranking.tables import with_velocities
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.settings import Settings
from drivesal_ros.training.ranking.evaluation import Scorecard
from drivesal_ros.training.ranking.recipe import Recipe, has_votes
from drivesal_ros.training.ranking.shots import drive_lessons
from drivesal_ros.training.ranking.sources import voted_lessons


@dataclass(frozen=True)
class Data:
    """What a run learns from, besides generated scenes."""

    recordings: dict[Path, list[LabelledFrame]]
    rated: dict[Path, list[LabelledFrame]]
    drives: list[Path]
    left_out: list[str]  # stems of rated tables that only the cross-validation sees
    by_paper_rule: bool = False


def first_model(
    config: ModelConfig, weights: str | None, pretrained: bool, seed: int
) -> JointModel:
    """The model that training starts from."""
    torch.manual_seed(seed)
    if weights is not None:
        return load_model(weights)
    try:
        return JointModel(config, pretrained)
    except OSError as error:
        raise DrivesalError(
            f"ImageNet weights for {config.rgb_network} could not be fetched. "
            "Check the connection to Hugging Face, or pass --no-pretrained."
        ) from error


def train(
    model: JointModel, recipe: Recipe, data: Data, teach: bool, cross_validate: bool
) -> dict[str, Any] | None:
    """Train `model` in place. Returns the cross-validation's figures, if one was asked for."""
    config, rule = model.config, data.by_paper_rule
    drives = {folder: drive_lessons(folder, rule) for folder in data.drives}
    lessons = {p: voted_lessons(list(with_velocities(f)), rule) for p, f in data.rated.items()}
    voted = {
        path: recipe.vote_pool(config, drive)
        for path, drive in (lessons | drives).items()
        if has_votes(drive)
    }
    recordings = [list(with_velocities(frames)) for frames in data.recordings.values()]
    teacher = recipe.teacher_pool(config, recordings)
    recipe.work.mkdir(parents=True, exist_ok=True)
    if teach:
        recipe.learn_from_teacher(model, teacher)

    scorecard = Scorecard(Settings())
    for fold, held_out in enumerate(data.rated if cross_validate else ()):
        others = [pool for path, pool in voted.items() if path != held_out]
        student = deepcopy(model)
        recipe.learn_from_votes(student, teacher, others, f"fold {fold + 1}")
        scorecard.add(data.rated[held_out], student)

    if kept := [pool for path, pool in voted.items() if path.stem not in data.left_out]:
        recipe.learn_from_votes(model, teacher, kept)
    recipe.learn_streams(model, teacher, drives)
    return scorecard.figures() if cross_validate else None
