"""`drivesal train`: the group that each network's training command joins."""

import typer

train = typer.Typer(help="Train and score the networks.", no_args_is_help=True)
