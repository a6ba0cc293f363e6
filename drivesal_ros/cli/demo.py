"""`drivesal demo`: the generated junction, through the running nodes."""

from pathlib import Path
from typing import Annotated, Any

import typer

from drivesal_ros.cli.generate import generate
from drivesal_ros.cli.options import Overwrite
from drivesal_ros.cli.replay import replay

_TOP = 5


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the drive and its report.")] = Path(
        "out/demo"
    ),
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Render a drive through a junction, send it through the ROS 2 nodes, and write a report."""
    from drivesal_ros.nodes.environment import require_ros

    require_ros()
    drive = out / "drive"
    generate(drive, frames=frames, overwrite=overwrite)
    typer.echo("Sending the drive through the perception node, over DDS.")
    replay([drive / "bag"], out, drive / "params.yaml", live=True, overwrite=overwrite)
    _print_top_agents(out / "agents.jsonl")
    typer.echo(f"\nThe report: {(out / 'report.html').resolve()}")


def _print_top_agents(path: Path) -> None:
    from drivesal_ros.replay.lines import read_lines

    lines = [line for _, line in read_lines(path)]
    moments = [(agent, line["stamp_ns"]) for line in lines for agent in line["agents"]]
    peaks: dict[int, tuple[dict[str, Any], int]] = {}
    for agent, stamp_ns in sorted(moments, key=lambda moment: -moment[0]["score"]):
        if agent["caption"]:
            peaks.setdefault(agent["track"], (agent, stamp_ns))
    typer.echo("\nThe agents that mattered most, each at its peak:")
    for agent, stamp_ns in list(peaks.values())[:_TOP]:
        time_s = (stamp_ns - lines[0]["stamp_ns"]) / 1e9
        typer.echo(
            f"  {time_s:4.1f} s  {agent['level']:<6} {agent['score']:.2f}  {agent['caption']}"
        )
