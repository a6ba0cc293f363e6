"""`drivesal soak`."""

from typing import Annotated

import typer

from drivesal_ros.errors import DrivesalError


def soak(
    frames: Annotated[int, typer.Option(min=10, help="Images to send.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the corrupt messages.")] = 0,
) -> None:
    """Run the nodes for long on faulty inputs. Fails on a crash, a lost frame or growing memory."""
    from drivesal_ros.nodes.environment import require_ros

    require_ros()

    from rich.console import Console
    from rich.progress import Progress

    from drivesal_ros.nodes import soak as soaking

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Soaking", total=frames)
        run = soaking.soak(frames, seed, lambda: progress.advance(task))
    typer.echo(
        f"frames {run.frames}, results {run.results} (one for every sound image), "
        f"corrupt messages {run.corrupt_messages}, jumps back in time {run.time_jumps}"
    )
    for name, (warm_mb, end_mb) in run.memory_mb.items():
        change = f"{run.growth[name]:+.1%}"
        typer.echo(f"{name}: {warm_mb:.0f} MB when warm, {end_mb:.0f} MB at the end ({change})")
    if max(run.growth.values()) >= soaking.MAX_GROWTH:
        raise DrivesalError(f"Memory grew by {soaking.MAX_GROWTH:.0%} or more after the warm-up.")
