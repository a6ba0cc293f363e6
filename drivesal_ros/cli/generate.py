"""`drivesal generate`: a rendered drive as a bag, with its truth."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from drivesal_ros.cli.options import Overwrite

_RATE_HZ = 5


class Scene(str, Enum):
    demo = "demo"
    pedestrian_ahead = "pedestrian_ahead"
    pedestrian_on_the_right = "pedestrian_on_the_right"
    red_light = "red_light"
    stop_sign = "stop_sign"
    random = "random"


def generate(
    out: Annotated[Path, typer.Option(help="Folder for bag/, truth.csv and params.yaml.")],
    scene: Annotated[Scene, typer.Option(help="What happens on the drive.")] = Scene.demo,
    seed: Annotated[int, typer.Option(min=0, help="Of the town, and of a random scene.")] = 0,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    width: Annotated[
        int, typer.Option(min=192, max=5760, help="Of the panorama, in pixels; a multiple of 3.")
    ] = 1920,
    overwrite: Overwrite = False,
) -> None:
    """Render a drive through a junction: a three-camera panorama, LiDAR, ego motion and truth."""
    if width % 3:
        raise typer.BadParameter("three equal cameras need a multiple of 3", param_hint="--width")

    from rich.console import Console
    from rich.progress import track

    from drivesal_ros.synthetic import scenes
    from drivesal_ros.synthetic.random_scenes import random_scenario
    from drivesal_ros.synthetic.recording import write_drive
    from drivesal_ros.synthetic.sensors import Rig, Sensors

    scenario = random_scenario(seed) if scene is Scene.random else getattr(scenes, scene.value)()
    times_s = [index / _RATE_HZ for index in range(round(scenario.duration_s * _RATE_HZ))][:frames]
    rig = Rig(width // 3, smooth=True)
    captures = Sensors(scenario, rig, seed).capture_all(times_s)
    shown = track(captures, "Rendering", len(times_s), console=Console(stderr=True))
    write_drive(out, rig, shown, overwrite)
    typer.echo(f"Wrote {len(times_s)} frame{'s' * (len(times_s) > 1)} to {out / 'bag'}")
