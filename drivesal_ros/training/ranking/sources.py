"""Examples without pixels: generated scenes and recorded tracks by the teacher, and votes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from drivesal_ros.ranking.clips import Rows
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.vocabulary import SIGNALS, Level
from drivesal_ros.settings import Settings
from drivesal_ros.synthetic.random_scenes import random_scenario
from drivesal_ros.training.ranking.examples import Lesson, examples, taught
from drivesal_ros.training.ranking.hindsight import Moment, generated_moment, recorded_moments
from drivesal_ros.training.ranking.noise import Noise, mirrored
from drivesal_ros.training.ranking.votes import vote_targets

_SETTINGS = Settings()
_STRETCH_S = 4.0  # of a generated scene; more scenes teach more than longer ones
_STRETCH_FRAMES = 20  # of a recording, under one draw of the noise


def generated_examples(scene: int, config: ModelConfig, rng: np.random.Generator) -> Iterator[Rows]:
    """A stretch of one generated scene, through a random field of view."""
    scenario = random_scenario(scene)
    start_s = rng.uniform(0, scenario.duration_s - _STRETCH_S)
    times_s = start_s + np.arange(0, _STRETCH_S, config.clip_step_s)
    moments = _with_signals_moved([generated_moment(scenario, t) for t in times_s], rng)
    return _varied(_lessons_in_view(moments, rng), config, rng, rng.random() < 0.5, Noise.draw(rng))


def recorded_examples(
    frames: Sequence[LabelledFrame], config: ModelConfig, rng: np.random.Generator
) -> Iterator[Rows]:
    """Real traffic, labelled by the teacher with hindsight. The frames must have velocities."""
    stride = _stride(frames, config)
    for mirror in (False, True):
        moments = list(recorded_moments(frames, slice(mirror * stride // 2, None, stride)))
        for start in range(0, len(moments), _STRETCH_FRAMES):
            lessons = _lessons_in_view(moments[start : start + _STRETCH_FRAMES], rng)
            yield from _varied(lessons, config, rng, mirror, Noise.draw(rng))


def voted_lessons(frames: Sequence[LabelledFrame], by_paper_rule: bool = False) -> list[Lesson]:
    """The lessons of a table's own votes and captions."""
    no_none = not any(frame.votes[:, Level.NONE].any() for frame in frames)
    return [
        Lesson(frame, target, [caption or "" for caption in frame.captions], no_none)
        for frame, target in zip(frames, vote_targets(frames, by_paper_rule), strict=True)
    ]


def voted_examples(
    lessons: Sequence[Lesson], config: ModelConfig, rng: np.random.Generator
) -> Iterator[Rows]:
    """Each labelled frame twice, once in a mirror, and half of them with a tracker's faults."""
    stride = _stride([lesson.frame for lesson in lessons], config)
    for turn in range(2 * stride):
        stream = lessons[turn // 2 :: stride]
        for start in range(0, len(stream), 2 * _STRETCH_FRAMES):
            noise = replace(Noise.draw(rng), intention=True) if rng.random() < 0.5 else Noise()
            stretch = stream[start : start + 2 * _STRETCH_FRAMES]
            yield from _varied(stretch, config, rng, turn % 2 == 1, noise)


def _varied(
    lessons: Sequence[Lesson],
    config: ModelConfig,
    rng: np.random.Generator,
    mirror: bool,
    noise: Noise,
) -> Iterator[Rows]:
    if mirror:
        lessons = [replace(lesson, frame=mirrored(lesson.frame)) for lesson in lessons]
    return examples(lessons, noise, config, _SETTINGS, rng)


def _with_signals_moved(moments: list[Moment], rng: np.random.Generator) -> list[Moment]:
    """Real junctions are often larger than generated ones, and put their signals anywhere."""
    first = moments[0]
    agents, count = first.frame.agents, len(first.governs)
    overhead = agents.position_m[:, 2] > 4
    shift_m = np.column_stack(
        [
            rng.uniform(0, 30) * np.where(overhead, 1, rng.choice([0, 0.2, 1], count)),
            np.where(
                first.governs,
                rng.uniform(-4, 6, count) * np.where(overhead, 1, 0.3),
                rng.uniform(0, 16, count) * np.sign(agents.position_m[:, 1]),
            ),
            rng.uniform(-1.5, 1, count),
        ]
    )
    shift_m *= agents.is_a(*SIGNALS)[:, None] * (rng.random() < 0.6)

    def moved(moment: Moment) -> Moment:
        agents = replace(moment.frame.agents, position_m=moment.frame.agents.position_m + shift_m)
        frame = replace(moment.frame, agents=agents)
        return replace(moment, frame=frame, future_m=moment.future_m + shift_m[:, None, :2])

    return list(map(moved, moments))


def _lessons_in_view(moments: Sequence[Moment], rng: np.random.Generator) -> list[Lesson]:
    half_view_rad = rng.choice([0.75, 0.75, 1.2, 1.6, np.pi])
    max_range_m = rng.uniform(50, 100)
    lessons = []
    for moment in moments:
        x_m, y_m = moment.frame.agents.position_m[:, :2].T
        seen = (np.abs(np.arctan2(y_m, x_m)) < half_view_rad) & (np.hypot(x_m, y_m) < max_range_m)
        lessons.append(taught(moment.only(seen), _SETTINGS))
    return lessons


def _stride(frames: Sequence[LabelledFrame], config: ModelConfig) -> int:
    """How many frames lie between two steps of a clip."""
    intervals_s = np.diff([frame.stamp_ns for frame in frames]) / 1e9
    return max(round(config.clip_step_s / np.median(intervals_s)), 1) if len(intervals_s) else 1
