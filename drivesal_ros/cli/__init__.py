"""The `drivesal` command. Commands import their work late, so that `--help` is quick."""

import sys

import typer

from drivesal_ros.cli.train import train
from drivesal_ros.errors import DrivesalError

app = typer.Typer(
    help="Where to look, which road agents matter, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train, name="train")


def main() -> None:
    """Run a command. A fault in the input or set-up ends in one line and exit status 1."""
    try:
        app(prog_name="drivesal")
    except (DrivesalError, OSError) as error:
        sys.exit(f"error: {error}")
