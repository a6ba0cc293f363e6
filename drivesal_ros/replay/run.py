"""One bag through the pipeline, or through the running nodes, into a folder of outputs."""

import json
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.health import Finding
from drivesal_ros.inputs.roles import Role
from drivesal_ros.replay.drive import Drive
from drivesal_ros.replay.folder import refuse_clashes, staged
from drivesal_ros.replay.job import OUTPUTS, Job
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.settings import Settings

if TYPE_CHECKING:
    from drivesal_ros.inputs.intake import Intake
    from drivesal_ros.scene.result import Result

# Frames done, frames expected, and the findings so far.
Observer = Callable[[int, int, list[Finding]], None]
Source = Callable[[Drive, Settings, "Intake"], Generator[tuple[Pixels, "Result"], None, None]]


def offline_results(
    drive: Drive, settings: Settings, intake: "Intake"
) -> Generator[tuple[Pixels, "Result"], None, None]:
    """Each frame's image and result. The networks load once there is a frame for them."""
    from drivesal_ros.pipeline import Pipeline

    pipeline = None
    for capture in drive.captures(intake):
        if (frame := capture.decode()) is not None:
            pipeline = pipeline or Pipeline(settings)
            yield frame.image_rgb, pipeline.process(frame)


def replay(
    job: Job, observer: Observer | None = None, source: Source = offline_results
) -> dict[str, Any]:
    """Write the job's outputs, and return its metrics."""
    with Drive(job.bag, job.settings, job.start_s, job.duration_s) as drive:
        refuse_clashes(job.out, OUTPUTS, job.overwrite, [job.bag, *filter(None, [job.truth])])
        return _replay(job, drive, observer, source)


def _replay(job: Job, drive: Drive, observer: Observer | None, source: Source) -> dict[str, Any]:
    # These import torch, which a wrong path should not wait for.
    from drivesal_ros.inputs.intake import Intake
    from drivesal_ros.replay.metrics import RunMetrics
    from drivesal_ros.replay.report import write_report
    from drivesal_ros.replay.writer import FrameWriter

    intake = Intake(job.settings)
    metrics = RunMetrics(job, drive, intake.health)
    with staged(job.out, OUTPUTS, job.overwrite) as folder:
        with (
            FrameWriter(folder, job.settings) as writer,
            closing(source(drive, job.settings, intake)) as results,
        ):
            for image_rgb, result in results:
                writer.add(image_rgb, result)
                metrics.add(result)
                if observer:
                    observer(metrics.frames, drive.frame_count, metrics.findings())
        if not metrics.frames:
            causes = [f.text for f in intake.health.history() if f.input == Role.CAMERA.value]
            cause = [*causes, *drive.bag.damage, "Choose another --start or --duration."][0]
            raise DrivesalError(f"{job.bag}: no image could be read. {cause}")
        summary = metrics.summary()
        text = json.dumps(summary, indent=1, allow_nan=False)
        (folder / "metrics.json").write_text(text + "\n", "utf-8")
        write_report(folder)
    return summary
