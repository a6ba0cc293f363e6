"""`drivesal check`."""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from drivesal_ros.cli.options import Duration, Overwrite, Params, Start


def check(
    bag: Annotated[Path, typer.Argument(help="A bag folder, or an .mcap, .db3 or .bag file.")],
    out: Annotated[
        Path | None,
        typer.Option(help="Where the picture and parameters go.", show_default="a new folder here"),
    ] = None,
    params: Params = None,
    start: Start = 0.0,
    duration: Duration = None,
    overwrite: Overwrite = False,
) -> None:
    """Say what is wrong with a recording's inputs, and draw its LiDAR on its camera."""
    from drivesal_ros.replay.bags.bag import bag_files, bag_name
    from drivesal_ros.replay.folder import refuse_clashes, staged
    from drivesal_ros.settings.files import load_settings

    settings = load_settings(params)
    bag_files(bag)

    from PIL import Image

    from drivesal_ros.inputs.health import Severity
    from drivesal_ros.replay.check import CHECK_FILES, check_bag, draw_lidar

    if out is None:
        names = (f"check-{bag_name(bag)}" + (f"-{n}" if n > 1 else "") for n in count(1))
        out = next(Path(name) for name in names if overwrite or not Path(name).exists())
    refuse_clashes(out, CHECK_FILES, overwrite, [bag])
    checked = check_bag(bag, settings, start, duration)
    with staged(out, CHECK_FILES, overwrite) as folder:
        if checked.sample:
            Image.fromarray(draw_lidar(checked.sample)).save(folder / CHECK_FILES[0])
        (folder / CHECK_FILES[1]).write_text(checked.parameters, "utf-8")

    _print_inputs(checked.inputs)
    print(f"{checked.frames} images were paired, and {checked.decoded} of them decoded.")
    for finding in checked.findings:
        level = "error" if finding.level is Severity.ERROR else "warning"
        print(f"{level}: {finding.input}: {finding.text}")
    if not checked.findings:
        print("Nothing is wrong with the inputs.")
    print(*(out / name for name in CHECK_FILES if (out / name).exists()), sep="\n")
    if any(finding.level is Severity.ERROR for finding in checked.findings):
        raise typer.Exit(1)


def _print_inputs(inputs: dict[str, dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    numbers = {"messages": "messages", "Hz": "rate_hz", "gap, s": "longest_gap_s"}
    numbers["rejected"] = "rejected"
    table = Table(
        Column("input", no_wrap=True),
        Column("topic", overflow="fold"),
        *(Column(title, justify="right") for title in numbers),
        box=None,
    )
    for name, figures in inputs.items():
        cells = (figures[key] for key in ("topic", *numbers.values()))
        table.add_row(name, *("-" if cell is None else ascii(cell).strip("'") for cell in cells))
    Console(markup=False, emoji=False, highlight=False).print(table)
