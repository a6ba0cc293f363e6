"""`drivesal replay`."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drivesal_ros.cli.options import DeviceOverride, Duration, Overwrite, Params, Start
from drivesal_ros.errors import DrivesalError

if TYPE_CHECKING:
    from drivesal_ros.replay.job import Job


def replay(
    bags: Annotated[list[Path], typer.Argument(help="Bag folders or .mcap, .db3 or .bag files.")],
    out: Annotated[Path, typer.Option(help="The folder for the outputs.")],
    params: Params = None,
    truth: Annotated[Path | None, typer.Option(help="A track table to score against.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Go through the nodes, over DDS.")] = False,
    start: Start = 0.0,
    duration: Duration = None,
    device: DeviceOverride = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Bags to run at once.")] = None,
    ray: Annotated[
        str | None, typer.Option(help="Run the bags on this Ray cluster: address, auto or local.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank the agents in every frame of recorded drives, and write a report."""
    from drivesal_ros.replay.job import Job
    from drivesal_ros.settings.files import load_settings

    settings = load_settings(params, {"device": device} if device else None)
    if truth and not truth.is_file():
        raise DrivesalError(f"The truth table {truth} does not exist.")
    job = Job(bags[0], out, settings, truth, live, start, duration, overwrite)
    # Unwind, as on Ctrl-C, so that nothing half written is left.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if len(bags) == 1 and not ray:
        _replay_one(job)
    elif truth or live:
        raise DrivesalError("--truth and --live are for one bag on this machine.")
    else:
        _replay_many(bags, job, workers, ray)


def _progress() -> Any:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _replay_one(job: "Job") -> None:
    from drivesal_ros.replay import run

    source: Any = run.offline_results
    if job.live:
        from drivesal_ros.nodes.environment import require_ros

        require_ros()
        from drivesal_ros.nodes.live import live_results as source

    told: set[tuple[str, str]] = set()
    with _progress() as progress:
        task = progress.add_task("Replaying", total=None)

        def tell(name: str, code: str, text: str) -> None:
            if (name, code) not in told:
                told.add((name, code))
                progress.console.print(f"warning: {name}: {text}")

        def observe(done: int, total: int, findings: list[Any]) -> None:
            progress.update(task, completed=done, total=total)
            for finding in findings:
                tell(finding.input, finding.code, finding.text)

        metrics = run.replay(job, observe, source)
        for finding in metrics["findings"]:
            tell(finding["input"], finding["code"], finding["text"])
    partial = " (partial)" if metrics["partial"] else ""
    print(
        f"{metrics['frames']} frames{partial} on {metrics['device']}, "
        f"{metrics['stage_ms']['total']['median']:.0f} ms a frame"
    )
    truth = metrics["truth"] or {}
    importance = truth.get("importance") or {}
    for name, figures in (
        ("agents", truth.get("agents")),
        ("importance", importance.get("model")),
        ("nearest first", importance.get("nearest_first")),
    ):
        if figures:
            numbers = {
                key: value for key, value in figures.items() if isinstance(value, int | float)
            }
            print(f"{name}: " + ", ".join(f"{key} {round(v, 2):g}" for key, v in numbers.items()))
    print(job.out / "report.html")


def _replay_many(bags: list[Path], job: "Job", workers: int | None, ray: str | None) -> None:
    from drivesal_ros.replay.fleet import Outcome, replay_fleet

    with _progress() as progress:
        task = progress.add_task("Replaying bags", total=len(bags))

        def observe(outcome: Outcome) -> None:
            progress.advance(task)
            word = "failed" if outcome.error else "already done" if outcome.was_done else "done"
            progress.console.print(f"{word}: {outcome.error or outcome.job.bag}")

        outcomes = replay_fleet(bags, job, workers, ray, observe)
    print(job.out / "index.html")
    if failed := sum(bool(outcome.error) for outcome in outcomes):
        raise DrivesalError(f"{failed} of {len(outcomes)} bags failed. Run again to retry them.")
