"""`drivesal compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

PAST_THRESHOLD = 3  # the exit status; 1 is an error, and 2 a wrong option
_RUN = "A folder from `replay`, or a .jsonl file."


def compare(
    a: Annotated[Path, typer.Argument(help=_RUN)],
    b: Annotated[Path, typer.Argument(help=_RUN)],
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The share of frames that may change.")
    ] = 0.0,
) -> None:
    """Show what changed between two runs. Exits with 3 if too many frames did."""
    from rich.console import Console
    from rich.table import Table

    from drivesal_ros.replay.compare import compare_runs

    found = compare_runs(a, b)
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    share = found.changed_frames / found.frames
    console.print(f"{found.changed_frames} of {found.frames} frames changed ({share:.1%}).")
    for kind, count in found.counts.most_common():
        console.print(f"{count:>7}  {kind}")
    console.print(
        f"Scores differ by at most {found.largest_score_change:.3f}, "
        f"and positions by {found.largest_move_m:.2f} m."
    )
    for stamp_ns, text in found.examples:
        console.print(f"  {stamp_ns}: {text}")
    table = Table("", "A", "B", box=None)
    for name, values in found.figures.items():
        if values[0] != values[1]:
            table.add_row(name, *map(_cell, values))
    if table.rows:
        console.print(table)
    if share > threshold:
        console.print(f"That is past the threshold of {threshold:.1%}.")
        raise typer.Exit(PAST_THRESHOLD)


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
