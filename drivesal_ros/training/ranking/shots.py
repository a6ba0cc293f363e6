"""Frames with pixels, points and their tracks: rendered scenes, and users' labelled drives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drivesal_ros.agents.given import with_boxes
from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.track_table import read_track_table
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.tables import with_velocities
from drivesal_ros.replay.drive import Drive
from drivesal_ros.scene.frame import Frame
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import load_settings
from drivesal_ros.synthetic.random_scenes import random_scenario
from drivesal_ros.training.ranking.examples import Lesson, taught
from drivesal_ros.training.ranking.hindsight import generated_moment
from drivesal_ros.training.ranking.sources import voted_lessons

_SAME_FRAME_NS = 20_000_000


@dataclass(frozen=True)
class Shot:
    """A frame and its lesson."""

    frame: Frame
    lesson: Lesson


def rendered_shots(scene: int, config: ModelConfig) -> list[Shot]:
    """A clip and one frame more of a generated scene, with the teacher's labels."""
    from drivesal_ros.synthetic.sensors import Rig, Sensors

    scenario = random_scenario(scene)
    sensors = Sensors(scenario, Rig(camera_width_px=224, cameras=2 + scene % 2), scene)
    times_s = np.arange(config.clip_frames + 1) * config.clip_step_s
    times_s += np.random.default_rng(scene).uniform(0, scenario.duration_s - times_s[-1])
    shots = []
    for time_s in times_s:
        frame, seen = sensors.capture(time_s)
        moment = generated_moment(scenario, time_s)
        moment = moment.only(np.isin(moment.frame.agents.track, seen.agents.track))
        shots.append(Shot(frame, taught(replace(moment, frame=seen), Settings())))
    return shots


def drive_lessons(folder: Path, by_paper_rule: bool) -> list[Lesson]:
    """The lessons in a labelled drive: a folder of `bag`, `truth.csv` and maybe `params.yaml`."""
    for name in ("bag", "truth.csv"):
        if not (folder / name).exists():
            raise DrivesalError(f"{folder} has no {name}. A labelled drive is bag/ and truth.csv.")
    frames = list(with_velocities(read_track_table(folder / "truth.csv")))
    return voted_lessons(frames, by_paper_rule)


def drive_shots(
    folder: Path, lessons: list[Lesson], every_s: float, params: Path | None
) -> Iterator[Shot]:
    """The bag's frames that the table has rows for, about `every_s` apart."""
    own = folder / "params.yaml"
    settings = load_settings(own if own.is_file() else params)
    stamps_ns = np.array([lesson.frame.stamp_ns for lesson in lessons])
    last_ns = None
    with Drive(folder / "bag", settings) as drive:
        for capture in drive.captures(Intake(settings)):
            row = int(np.abs(stamps_ns - capture.stamp_ns).argmin())
            if abs(stamps_ns[row] - capture.stamp_ns) > _SAME_FRAME_NS:
                continue
            due = last_ns is None or capture.stamp_ns - last_ns > 0.9e9 * every_s
            if (due or lessons[row].frame.votes.any()) and (frame := capture.decode()):
                last_ns, table = capture.stamp_ns, lessons[row].frame
                table = replace(table, agents=with_boxes(table.agents, frame.camera))
                yield Shot(frame, replace(lessons[row], frame=table))
    if last_ns is None:
        raise DrivesalError(f"No stamp in {folder}/truth.csv is that of an image in its bag.")
