"""`drivesal train ranking`."""

import shutil
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from drivesal_ros.cli.options import Device, Overwrite, Resume, Seed, refuse_existing
from drivesal_ros.cli.rank import print_scorecard, read_tables
from drivesal_ros.errors import DrivesalError

Paths = list[Path] | None


class Config(str, Enum):
    default = "default"
    paper = "paper"


def train_ranking(
    out: Annotated[Path, Option(help="The weight file to write, for `ranking.weights`.")],
    tracks: Annotated[Paths, Option(help="Unrated tables, or a folder, for the teacher.")] = None,
    rated: Annotated[Paths, Option(help="Tables with votes, or a folder of them.")] = None,
    drive: Annotated[Paths, Option(help="A folder of bag/, truth.csv and params.yaml.")] = None,
    params: Annotated[Path | None, Option(help="For a drive without a params.yaml.")] = None,
    leave_out: Annotated[
        list[str] | None, Option(help="The stem of a rated table to skip.")
    ] = None,
    cross_validate: Annotated[
        bool, Option("--cross-validate", help="Also score each rated table, left out in turn.")
    ] = False,
    config: Config = Config.default,
    start_from: Annotated[
        str | None,
        Option(help="Weights to go on from, in place of --config and the teacher stage."),
    ] = None,
    two_levels: Annotated[bool, Option("--two-levels", help="Important or not.")] = False,
    actions: Annotated[bool, Option(help="Give the model the action attributes.")] = True,
    image_height_px: Annotated[
        int | None, Option(min=32, help="Shrinks the paper configuration's input.")
    ] = None,
    pretrained: Annotated[bool, Option(help="Start its ResNet-101 from ImageNet.")] = True,
    paper_votes: Annotated[
        bool,
        Option("--paper-votes", help="Merge votes by the paper's rule, not as a distribution."),
    ] = False,
    under_estimation: Annotated[
        tuple[float, float, float], Option(help="Loss weights for 1, 2 and 3 levels too low.")
    ] = (1.0, 1.0, 1.0),
    effort: Annotated[float, Option(min=1e-4, help="Scales the scenes and the steps.")] = 1.0,
    seed: Seed = 0,
    device: Device = "auto",
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train the joint importance-and-captioning model. With no data, from generated scenes."""
    work = out.with_name(f"{out.name}.checkpoints")
    refuse_existing(out, work, resume, overwrite)
    recordings = read_tables(tracks or [], need_votes=False)
    tables = read_tables(rated or [], need_votes=True)
    if unknown := set(leave_out or []) - {path.stem for path in tables}:
        raise DrivesalError(f"--leave-out names {min(unknown)}, which is not a --rated table.")
    if cross_validate and len(tables) < 2:
        raise DrivesalError("--cross-validate needs two or more --rated tables.")

    from dataclasses import replace

    from drivesal_ros.settings.files import load_settings

    load_settings(params)  # a fault in it should not wait for the last stage

    from drivesal_ros.ranking.config import CONFIGS
    from drivesal_ros.training.loop import is_leader
    from drivesal_ros.training.ranking.losses import JointLoss
    from drivesal_ros.training.ranking.recipe import Recipe
    from drivesal_ros.training.ranking.run import Data, first_model, train

    shape = replace(CONFIGS[config.value], levels=2 if two_levels else 4, actions=actions)
    if image_height_px and shape.rgb_network:
        shape = replace(shape, image_height_px=image_height_px, map_height_px=image_height_px)
    data = Data(recordings, tables, drive or [], leave_out or [], paper_votes)
    identity = str([[*recordings, *tables], drive, leave_out, shape, start_from, paper_votes])
    loss = JointLoss(under_estimation=under_estimation)
    recipe = Recipe(work, seed, effort, device, resume, identity, loss, params)
    model = first_model(shape, start_from, pretrained, seed)
    figures = train(model, recipe, data, teach=start_from is None, cross_validate=cross_validate)
    if is_leader():
        model.save(out)
        shutil.rmtree(work)
        if figures:
            print_scorecard(figures)
        echo(f"Wrote {out}")
