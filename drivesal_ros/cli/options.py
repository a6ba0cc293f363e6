"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from drivesal_ros.errors import DrivesalError

Params = Annotated[Path | None, Option(help="A ROS 2 parameter file.", show_default=False)]
Start = Annotated[float, Option(min=0, help="Seconds to skip after the first image.")]
Duration = Annotated[float | None, Option(help="Seconds to read.", show_default="all")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same weights on one machine.")]
_DEVICE = Option(help="auto, cpu, cuda or cuda:N.")
Device = Annotated[str, _DEVICE]
DeviceOverride = Annotated[str | None, _DEVICE]  # over the parameter file's
Resume = Annotated[bool, Option("--resume", help="Carry on an interrupted run.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier outputs.")]


def refuse_existing(out: Path, checkpoint: Path, resume: bool, overwrite: bool) -> None:
    """Stop before training if it would end by losing earlier work, or with nowhere to write."""
    if out.is_dir():
        raise DrivesalError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and not overwrite:
        raise DrivesalError(f"{out} exists. Pass --overwrite, or choose another --out.")
    if checkpoint.exists() and not (resume or overwrite):
        raise DrivesalError(f"{checkpoint} holds an interrupted run. Pass --resume or --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
