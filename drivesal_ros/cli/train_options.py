"""What the training commands share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from drivesal_ros.errors import DrivesalError

Seed = Annotated[int, Option(min=0, help="The same seed gives the same weights on one machine.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Resume = Annotated[bool, Option("--resume", help="Carry on an interrupted run.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result.")]


def refuse_existing(out: Path, checkpoint: Path, resume: bool, overwrite: bool) -> None:
    """Stop before training if it would end by losing earlier work, or with nowhere to write."""
    if out.is_dir():
        raise DrivesalError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and not overwrite:
        raise DrivesalError(f"{out} exists. Pass --overwrite, or choose another --out.")
    if checkpoint.exists() and not (resume or overwrite):
        raise DrivesalError(f"{checkpoint} holds an interrupted run. Pass --resume or --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """A Markdown table."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names] + [[_cell(row.get(name)) for name in names] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        echo(f"| {' | '.join(map(str.ljust, line, widths))} |")


def _cell(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
