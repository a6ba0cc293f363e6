"""`drivesal train intent`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from drivesal_ros.cli.options import Device, Overwrite, Resume, Seed, refuse_existing
from drivesal_ros.cli.tables import print_rows
from drivesal_ros.errors import DrivesalError


def train_intent(
    tables: Annotated[list[Path], typer.Argument(help="Track tables, or folders of them.")],
    out: Annotated[Path, Option(help="The weight file to write, for `saliency.intent.weights`.")],
    scenes: Annotated[int, Option(min=0, help="Generated scenes to add.")] = 200,
    folds: Annotated[int, Option(min=0, help="Score on drives left out; 0 skips it.")] = 4,
    steps: Annotated[int, Option(min=1, help="Steps of each training run.")] = 1000,
    seed: Seed = 0,
    device: Device = "cpu",
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train the model that says which pedestrians are about to cross."""
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    refuse_existing(out, checkpoint, resume, overwrite)
    from dataclasses import replace

    from rich.console import Console
    from rich.progress import track

    from drivesal_ros.inputs.track_table import read_track_table
    from drivesal_ros.training.loop import Run, is_leader
    from drivesal_ros.training.saliency import hindsight, intent
    from drivesal_ros.weights import save_weights

    if folds == 1:
        raise DrivesalError("Leaving drives out takes 2 or more --folds.")
    files = []
    for path in tables:
        if not (found := sorted(path.glob("*.csv")) if path.is_dir() else [path]):
            raise DrivesalError(f"{path} holds no track table. Give CSV files.")
        files += found
    console = Console(stderr=True)
    sources = {
        "recorded": [
            hindsight.label_drive(read_track_table(file, labels=False))
            for file in track(files, "Labelling tables", console=console)
        ],
        "generated": [
            hindsight.label_scene(number)
            for number in track(range(scenes), "Labelling scenes", console=console)
        ],
    }
    run = Run("intent", steps, seed, device, identity=repr([files, scenes]))
    if folds:
        print_rows(intent.cross_validate(sources, folds, run))
    model = intent.train_intent(
        sources.values(), replace(run, checkpoint=checkpoint, resume=resume)
    )
    if is_leader():
        save_weights(out, "intent", {}, model.state_dict())
        checkpoint.unlink()
        typer.echo(f"Wrote {out}")
