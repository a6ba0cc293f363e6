"""Examples from moving pictures: the BDD-A and DR(eye)VE layouts, and bags."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.training.saliency.examples import GAZE_SIZE, Example, fit_map, identity_of

_DREYEVE_FPS = 25
_DREYEVE_LAST_TRAINING_RUN = 37
_BDDA_GAZE_ROWS = (1 / 8, 7 / 8)  # its gaze videos have a margin above and below the frame

Speeds = tuple[Floats, Floats]  # seconds into the video, and km/h


def bdda_examples(folder: Path, every_s: float, min_speed_kmh: float) -> list[Example]:
    """From `<split>/camera_videos/<id>.mp4`, with `gazemap_videos` and `gps_jsons` beside it."""
    examples = []
    for split in ("training", "validation", "test"):
        for camera in sorted((folder / split / "camera_videos").glob("*.mp4")):
            gaze = folder / split / "gazemap_videos" / f"{camera.stem}_pure_hm.mp4"
            gps = folder / split / "gps_jsons" / f"{camera.stem}.json"
            times_s = _times_s(camera, gaze, every_s, min_speed_kmh, gps, read_bdda_speeds)
            name = f"{split}/{camera.stem}"
            examples += [_example(name, split, camera, gaze, t, _BDDA_GAZE_ROWS) for t in times_s]
    return examples


def dreyeve_examples(folder: Path, every_s: float, min_speed_kmh: float) -> list[Example]:
    """From `<run>/video_garmin.avi`, with its gaze video and speeds beside it."""
    examples = []
    for camera in sorted(folder.glob("[0-9][0-9]/video_garmin.avi")):
        run = camera.parent
        split = "training" if int(run.name) <= _DREYEVE_LAST_TRAINING_RUN else "test"
        gaze, speeds = run / "video_saliency.avi", run / "speed_course_coord.txt"
        times_s = _times_s(camera, gaze, every_s, min_speed_kmh, speeds, read_dreyeve_speeds)
        examples += [_example(run.name, split, camera, gaze, t, (0, 1)) for t in times_s]
    return examples


def bag_examples(folder: Path, every_s: float) -> list[Example]:
    """Camera frames without gaze. They wait in memory as JPEG."""
    from drivesal_ros.inputs.images import decode_image
    from drivesal_ros.inputs.roles import Role
    from drivesal_ros.inputs.stamps import stamp_of
    from drivesal_ros.replay.drive import Drive
    from drivesal_ros.settings import Settings

    settings, examples, due_ns = Settings(), [], 0
    identity = identity_of(*sorted(folder.iterdir()))
    with Drive(folder, settings) as drive:
        for role, record in drive.records():
            if role is Role.CAMERA and record.time_ns >= due_ns:
                due_ns = record.time_ns + round(0.9 * every_s * 1e9)  # stamps jitter
                message = drive.bag.decode(record)
                image_rgb = decode_image(message, settings.inputs.camera)
                clip = partial(_unpack, cv2.imencode(".jpg", image_rgb[..., ::-1])[1])
                name = str(stamp_of(message))
                examples.append(Example(name, str(folder), identity + name, clip))
    return examples


def read_bdda_speeds(path: Path) -> Speeds:
    """BDD-A's GPS file, whose first fix is the video's start. A negative speed is unknown."""
    fixes = [(f["timestamp"], f["speed"]) for f in json.loads(path.read_bytes())["locations"]]
    stamps_ms, speeds_mps = np.array(fixes, float).reshape(-1, 2).T
    return (stamps_ms - stamps_ms[:1]) / 1e3, np.where(speeds_mps < 0, np.nan, 3.6 * speeds_mps)


def read_dreyeve_speeds(path: Path) -> Speeds:
    """DR(eye)VE's table of frame numbers, which start at 1, and speeds."""
    frames, speeds_kmh = np.loadtxt(path, usecols=(0, 1), ndmin=2).T
    return (frames - 1) / _DREYEVE_FPS, speeds_kmh


def read_frames(path: Path, time_s: float, count: int) -> list[Pixels]:
    """The frame nearest to a time, after as many of the `count - 1` before it as there are."""
    frames: deque[av.VideoFrame] = deque(maxlen=count)
    with _video(path) as (container, stream):
        period_s = 1 / float(stream.average_rate)
        start_s = float((stream.start_time or 0) * stream.time_base)
        first_s = start_s + max(time_s - count * period_s, 0)
        container.seek(int(first_s / stream.time_base), stream=stream)
        for frame in container.decode(stream):
            if frames and frame.time - start_s > time_s + period_s / 2:
                break
            frames.append(frame)
        if not frames:
            raise DrivesalError(f"{path} has no frame at {time_s:.1f} s. Copy it again.")
        # PyAV's shared converter keeps threads, which a forked worker would wait on for ever.
        converter = VideoReformatter()
        pictures = [converter.reformat(frame, format="rgb24").to_ndarray() for frame in frames]
        return [picture.astype(np.uint8, copy=False) for picture in pictures]


@contextmanager
def _video(path: Path) -> Iterator[tuple]:
    try:
        with av.open(str(path)) as container:
            container.streams.video[
                0
            ].codec_context.thread_count = 1  # forked workers would inherit dead ones
            yield container, container.streams.video[0]
    except (av.FFmpegError, IndexError) as error:
        raise DrivesalError(f"{path} is missing or is not a video. Copy it again.") from error


def _duration_s(path: Path) -> float:
    with _video(path) as (container, _):
        return (container.duration or 0) / av.time_base


def _times_s(
    camera: Path,
    gaze: Path,
    every_s: float,
    min_speed_kmh: float,
    speed_file: Path,
    read_speeds: Callable[[Path], Speeds],
) -> list[float]:
    times_s = np.arange(every_s / 2, min(_duration_s(camera), _duration_s(gaze)), every_s)
    if min_speed_kmh > 0 and speed_file.is_file():
        try:
            speeds = read_speeds(speed_file)
        except (KeyError, TypeError, ValueError) as error:
            raise DrivesalError(f"{speed_file} is not a speed file. Mend or remove it.") from error
        if len(speeds[0]):  # an unknown speed is not a slow one
            times_s = times_s[~(np.interp(times_s, *speeds) < min_speed_kmh)]
    return times_s.tolist()


def _example(
    name: str, split: str, camera: Path, gaze: Path, time_s: float, rows: tuple[float, float]
) -> Example:
    return Example(
        f"{name}/{round(time_s * 1e3):07}",
        str(camera),
        f"{identity_of(camera, gaze)}{time_s}",
        partial(read_frames, camera, time_s),
        partial(_read_gaze, gaze, time_s, rows),
        split=split,
    )


def _read_gaze(path: Path, time_s: float, rows: tuple[float, float]) -> Floats:
    grey = cv2.cvtColor(read_frames(path, time_s, 1)[0], cv2.COLOR_RGB2GRAY)
    top, bottom = (round(row * len(grey)) for row in rows)
    return fit_map(grey[top:bottom].astype(np.float32), GAZE_SIZE)


def _unpack(jpeg: Pixels, _count: int) -> list[Pixels]:
    image_bgr = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return [np.ascontiguousarray(image_bgr[..., ::-1], np.uint8)]
