"""The `drivesal` command. Commands import their work late, so that `--help` is quick."""

import sys

import typer

from drivesal_ros.cli.bench import bench
from drivesal_ros.cli.check import check
from drivesal_ros.cli.compare import compare
from drivesal_ros.cli.demo import demo
from drivesal_ros.cli.generate import generate
from drivesal_ros.cli.rank import evaluate, rank, ranking_streams
from drivesal_ros.cli.replay import replay
from drivesal_ros.cli.saliency import saliency
from drivesal_ros.cli.soak import soak
from drivesal_ros.cli.train import train
from drivesal_ros.cli.train_intent import train_intent
from drivesal_ros.cli.train_ranking import train_ranking
from drivesal_ros.cli.train_saliency import saliency_experiment, saliency_score, train_saliency
from drivesal_ros.errors import DrivesalError

app = typer.Typer(
    help="Where to look, which road agents matter, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(replay)
app.command()(check)
app.command()(compare)
app.command()(demo)
app.command()(generate)
app.command()(rank)
app.command()(evaluate)
app.command()(saliency)
app.command()(bench)
app.command()(soak)
app.add_typer(train, name="train")
train.command("ranking")(train_ranking)
train.command()(ranking_streams)
train.command("saliency")(train_saliency)
train.command()(saliency_experiment)
train.command()(saliency_score)
train.command("intent")(train_intent)


def main() -> None:
    """Run a command. A fault in the input or set-up ends in one line and exit status 1."""
    try:
        app(prog_name="drivesal")
    except (DrivesalError, OSError) as error:
        sys.exit(f"error: {error}")
