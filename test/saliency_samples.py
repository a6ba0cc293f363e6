"""Tiny saliency data in each layout: a bright spot on a dark ground, which is where people look."""

import json

import av
import cv2
import numpy as np
from typer.testing import CliRunner

from drivesal_ros.cli import app

HEIGHT, WIDTH = 48, 64


def drivesal(*arguments):
    """Run a command, and return what it printed. Its errors are raised."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def spot(x, y, height=HEIGHT, width=WIDTH):
    image = np.full((height, width, 3), 30, np.uint8)
    return cv2.circle(image, (int(x), int(y)), 6, (255, 255, 255), -1)


def fixation_folder(folder, count=8, seed=0):
    """`images/` and `fixations.csv`, and `masks/` with a box in the bottom left corner."""
    random, lines = np.random.default_rng(seed), ["image,x,y"]
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[-12:, :16] = 1
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for index in range(count):
        x, y = random.uniform(12, WIDTH - 12), random.uniform(8, HEIGHT - 20)
        image = spot(x, y)
        image[mask > 0] = 0, 0, 200
        cv2.imwrite(str(folder / f"images/{index}.png"), image)
        cv2.imwrite(str(folder / f"masks/{index}.png"), mask)
        lines += [f"{index}.png,{u:.1f},{v:.1f}" for u, v in random.normal((x, y), 2, (30, 2))]
    (folder / "fixations.csv").write_text("\n".join(lines))
    return folder


def spot_x(time_s):
    return 12 + 20 * time_s


def write_video(path, fps, margin=0, duration_s=2):
    """The spot moves to the right. `margin` adds rows above and below."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", fps)
        stream.width, stream.height, stream.bit_rate = WIDTH, HEIGHT + 2 * margin, 400_000
        for index in range(duration_s * fps):
            image = spot(spot_x(index / fps), 12 + margin, stream.height)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())


def bdda_folder(folder):
    """One video a split. The car stands for the first second."""
    for split in ("training", "validation", "test"):
        write_video(folder / split / "camera_videos/7.mp4", 30)
        write_video(folder / split / "gazemap_videos/7_pure_hm.mp4", 20, margin=HEIGHT // 6)
        fixes = [{"timestamp": 5000 + 1000 * s, "speed": v} for s, v in enumerate((0, 0, 10))]
        (folder / split / "gps_jsons").mkdir()
        (folder / split / "gps_jsons/7.json").write_text(json.dumps({"locations": fixes}))
    return folder


def dreyeve_folder(folder):
    """Two training runs and a test run. The car stands for the first second."""
    for run in ("01", "37", "38"):
        for name in ("video_garmin.avi", "video_saliency.avi"):
            write_video(folder / run / name, 25)
        rows = [f"{frame}\t{30 * (frame > 25)}\t180\t\t" for frame in range(1, 51)]
        (folder / run / "speed_course_coord.txt").write_text("\n".join(rows))
    return folder
