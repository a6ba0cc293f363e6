"""`drivesal bench`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from drivesal_ros.cli.options import DeviceOverride, Params
from drivesal_ros.cli.tables import print_rows
from drivesal_ros.errors import DrivesalError


def bench(
    bag: Annotated[Path | None, Option(help="Time this bag's frames, not generated ones.")] = None,
    width: Annotated[int, Option(min=192, max=11520, help="Of the generated panorama.")] = 5760,
    agents: Annotated[int, Option(min=1, max=1000, help="In the generated frame.")] = 40,
    points: Annotated[int, Option(min=1, max=5_000_000, help="In its cloud.")] = 120_000,
    frames: Annotated[int, Option(min=1, max=10_000, help="How many to time.")] = 10,
    params: Params = None,
    device: DeviceOverride = None,
    baseline: Annotated[bool, Option(help="Time the stock detector too.")] = True,
    floor: Annotated[bool, Option(help="Work out the least time this device could take.")] = True,
    paper: Annotated[bool, Option(help="Time ranking in the paper's configuration.")] = False,
    ros: Annotated[
        bool, Option("--ros", help="Time only the way of 5760x1200 frames through ROS, at 10 Hz.")
    ] = False,
) -> None:
    """Print the time of each stage, beside a stock detector's."""
    if ros:
        _transport(frames)
        return
    from drivesal_ros.settings.files import load_settings

    settings = load_settings(params, {"device": device} if device else {})

    import torch

    from drivesal_ros.benchmark import timing, workloads

    count = frames + timing.WARM_UP_FRAMES
    load = (
        workloads.recorded(bag, settings, count)
        if bag
        else workloads.crowd(width, agents, points, count)
    )
    if len(load.frames) <= timing.WARM_UP_FRAMES:
        raise DrivesalError(f"{bag} has {len(load.frames)} frames, which the warm-up would use up.")
    ours, frame = timing.time_pipeline(load, settings), load.frames[-1]
    rows = {stage: timing.summary(times_ms) for stage, times_ms in ours.stage_ms.items()}
    if baseline:
        rows["stock detector"] = timing.summary(timing.time_stock_detector(load, ours.device))
    if paper:
        rows["rank, paper"] = {"median ms": timing.time_paper_ranking(frame, ours.last, ours)}

    on_gpu = ours.device.type == "cuda"
    hardware = (
        torch.cuda.get_device_name(ours.device)
        if on_gpu
        else f"{torch.get_num_threads()} CPU threads"
    )
    echo(
        f"{hardware}; {'x'.join(map(str, ours.last.image_size_px))}, "
        f"{len(frame.cloud.points_m) if frame.cloud else 0:,} points, "
        f"{len(ours.last.ranking.agents)} agents; {len(ours.stage_ms['total'])} frames\n"
    )
    print_rows(
        [{"stage": stage} | {k: f"{v:.1f}" for k, v in row.items()} for stage, row in rows.items()]
    )
    echo(f"\nReady in {ours.ready_s:.1f} s. Peak {'GPU ' * on_gpu}memory {ours.memory_mb:.0f} MB.")
    if baseline:
        ratio = rows["stock detector"]["median ms"] / rows["total"]["median ms"]
        echo(f"The whole pipeline is {ratio:.2f} times as fast as the stock detector alone.")
    if floor:
        least = timing.floor_ms(load, settings, ours.device)
        echo(
            "Floor in {precision}: {gflop:.0f} GFLOP in {operations_ms:.1f} ms, and "
            "{megabytes:.1f} MB copied in {bytes_ms:.1f} ms.".format(
                precision="float16" if on_gpu else "float32", **least
            )
        )


def _transport(frames: int) -> None:
    from drivesal_ros.nodes.environment import require_ros

    require_ros()
    from dataclasses import asdict

    from drivesal_ros.nodes.benchmark.transport import measure_transport

    print_rows(
        [
            {"image": name} | asdict(measure_transport(frames, compressed=compressed))
            for name, compressed in (("raw", False), ("jpeg", True))
        ]
    )
