"""`drivesal rank`, and the commands that score the ranking model."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from drivesal_ros.cli.options import Overwrite, Params
from drivesal_ros.cli.tables import print_rows
from drivesal_ros.errors import DrivesalError

if TYPE_CHECKING:
    from drivesal_ros.settings import Settings

Weights = Annotated[str | None, Option(help="`default`, `generated`, or a weight file.")]


def rank(
    tracks: Annotated[Path, Argument(help="A track table: one row for each agent and frame.")],
    out: Annotated[Path, Option(help="The JSON Lines file to write, one line for each frame.")],
    params: Params = None,
    weights: Weights = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank and caption every row of a track table."""
    from drivesal_ros.inputs.track_table import read_track_table

    if out.is_dir() or out.resolve() == tracks.resolve():
        raise DrivesalError(f"--out {out} is a folder or the table itself. Name a new file.")
    if out.exists() and not overwrite:
        raise DrivesalError(f"{out} exists. Pass --overwrite, or choose another --out.")
    settings = _settings(params, weights)
    frames = read_track_table(tracks, labels=False)

    import torch
    from rich.console import Console
    from rich.progress import track

    from drivesal_ros.outputs.records import frame_record
    from drivesal_ros.ranking.ranker import Ranker
    from drivesal_ros.ranking.tables import rank_table

    torch.set_num_threads(1)  # the tensors are too small to share out
    rankings = rank_table(frames, Ranker(settings, torch.device("cpu")), settings)
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(out.name + ".partial")
    with partial.open("w", encoding="utf-8") as file:
        for frame in track(frames, "Ranking", console=Console(stderr=True)):
            print(json.dumps(frame_record(frame.stamp_ns, next(rankings))), file=file)
    partial.replace(out)
    echo(f"Ranked {sum(len(f.agents) for f in frames)} rows in {len(frames)} frames: {out}")


def evaluate(
    tables: Annotated[list[Path], Argument(help="Track tables with votes, or folders of them.")],
    params: Params = None,
    weights: Weights = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score the ranking and captions against raters' votes, beside the baselines."""
    settings = _settings(params, weights)
    rated = read_tables(tables, need_votes=True)

    from drivesal_ros.ranking.model import load_model
    from drivesal_ros.training.ranking.evaluation import Scorecard

    scorecard, model = Scorecard(settings), load_model(settings.ranking.weights)
    for frames in rated.values():
        scorecard.add(frames, model)
    if as_json:
        echo(json.dumps(scorecard.figures(), indent=2))
    else:
        print_scorecard(scorecard.figures())


def ranking_streams(
    scenes: Annotated[int, Option(min=1, help="How many junctions to generate.")] = 40,
    params: Params = None,
    weights: Weights = None,
) -> None:
    """Score the ranking without each pixel and point stream, on unseen generated junctions."""
    settings = _settings(params, weights)

    from rich.console import Console
    from rich.progress import track

    from drivesal_ros.ranking.model import load_model
    from drivesal_ros.training.ranking.ablation import score_streams

    shown = track(range(scenes), "Scenes", console=Console(stderr=True))
    print_rows(score_streams(load_model(settings.ranking.weights), settings, shown))


def read_tables(paths: list[Path], need_votes: bool) -> dict[Path, list[Any]]:
    """The frames of each table. A folder stands for the CSV files in it."""
    from drivesal_ros.inputs.track_table import read_track_table

    tables = {}
    for path in paths:
        files = sorted(path.glob("*.csv")) if path.is_dir() else [path]
        if not files:
            raise DrivesalError(f"{path} holds no CSV file.")
        for file in files:
            tables[file] = frames = read_track_table(file, labels=need_votes)
            if need_votes and not any(frame.votes.any() for frame in frames):
                raise DrivesalError(f"{file} has no votes. Fill its votes column with H, M, L, N.")
    return tables


def print_scorecard(figures: dict[str, Any]) -> None:
    """`Scorecard.figures` as tables."""
    model, floor = figures["importance"]["model"], figures["floor"]
    print_rows(
        [
            {"method": name} | {key: row.get(key) for key in ("ap", "f1", "spearman", "accuracy")}
            for name, row in figures["importance"].items()
        ]
    )
    echo()
    print_rows(
        [
            {"raters' level": level, **given, "f1": model["f1_by_level"][level]}
            for level, given in model["confusion"].items()
        ]
    )
    echo(
        f"\n{model['rated_rows']} rated rows. The floor applied to {floor['applied']}, "
        f"and overruled the raters on {floor['overruled_raters']}."
    )
    if figures["captions"]:
        echo()
        print_rows([figures["captions"]])


def _settings(params: Path | None, weights: str | None) -> "Settings":
    from drivesal_ros.settings.files import load_settings

    return load_settings(params, {"ranking.weights": weights} if weights else {})
