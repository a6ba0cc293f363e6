"""A recording's inputs, examined without running any network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from drivesal_ros.inputs import roles
from drivesal_ros.inputs.health import Finding, Severity
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role
from drivesal_ros.replay.bags.bag import Bag
from drivesal_ros.replay.bags.storage import Topic
from drivesal_ros.replay.drive import Drive
from drivesal_ros.replay.topics import candidates
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import changed, flatten, settings_from

CHECK_FILES = ("lidar_on_image.png", "params.yaml")
_DECODED_FRAMES = 200  # spread over the bag; the rest are only paired
_FAR_M = 50.0


@dataclass(frozen=True)
class Checked:
    """What `check_bag` found."""

    inputs: dict[str, dict[str, Any]]
    findings: list[Finding]
    frames: int
    decoded: int
    sample: Frame | None  # the frame that shows the calibration best
    parameters: str


def check_bag(path: Path, settings: Settings, start_s: float, duration_s: float | None) -> Checked:
    """Pair every image, and decode a sample. Where several topics fit, take one and say so."""
    with Bag(path) as bag:
        settings, guesses = _guess(bag.topics, settings)
    with Drive(path, settings, start_s, duration_s) as drive:
        intake, stride = Intake(settings), drive.frame_count // _DECODED_FRAMES + 1
        frames, decoded, sample = 0, 0, None
        for frames, capture in enumerate(drive.captures(intake), 1):
            if (frames - 1) % stride == 0 and (frame := capture.decode()):
                decoded, sample = decoded + 1, max(sample or frame, frame, key=_clarity)
        findings = guesses + drive.all_findings(intake.health)
        findings.sort(key=lambda finding: -finding.level)
        parameters = _parameters(settings, drive.topics, findings)
        return Checked(
            drive.input_figures(intake.health), findings, frames, decoded, sample, parameters
        )


def draw_lidar(frame: Frame) -> Pixels:
    """The image with the cloud on it, from red for near to blue for far."""
    picture = frame.image_rgb.copy()
    if frame.camera is None or frame.cloud is None:
        return picture
    now_from_sweep = frame.ego.later_from_earlier((frame.stamp_ns - frame.cloud.stamp_ns) / 1e9)
    points_m = transform_points(now_from_sweep @ frame.cloud.base_from_lidar, frame.cloud.points_m)
    pixels_px = frame.camera.pixels_of(points_m).round()
    seen = ((pixels_px >= 0) & (pixels_px < picture.shape[1::-1])).all(axis=1)
    range_m = np.linalg.norm(points_m[seen] - frame.camera.position_m, axis=1)
    columns, rows = pixels_px[seen].astype(int).T
    nearness: Any = np.zeros(picture.shape[:2], np.uint8)
    shades = 255 - 235 * np.sqrt(range_m / _FAR_M).clip(max=1)
    np.maximum.at(nearness, (rows, columns), shades.astype(np.uint8))
    nearness = cv2.dilate(nearness, np.ones((1 + len(picture) // 350,) * 2, np.uint8))
    picture[nearness > 0] = cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO)[nearness > 0, ::-1]
    return picture


def _clarity(frame: Frame) -> tuple[bool, float]:
    """A sweep is least smeared where the car turns least."""
    is_whole = frame.camera is not None and frame.cloud is not None
    return is_whole, -abs(np.nan_to_num(frame.ego.yaw_rate_radps))


def _guess(topics: dict[str, Topic], settings: Settings) -> tuple[Settings, list[Finding]]:
    values, findings = flatten(settings), []
    chosen: dict[Role, Topic] = {}
    for role, setting in roles.TOPIC_SETTINGS.items():
        if name := roles.named_topic(role, settings):
            chosen |= {role: topics[name]} if name in topics else {}
        elif found := candidates(role, topics, chosen):
            chosen[role] = max(found, key=lambda topic: "front" in topic.name.lower())
            if len(found) > 1:
                values[setting] = chosen[role].name
                text = (
                    f"Several topics fit: {roles.listed(topic.name for topic in found)}. This "
                    f"check used {chosen[role].name}; replay needs {setting} to be set."
                )
                findings.append(Finding(role.value, Severity.WARN, "several_topics", text))
    return settings_from(values), findings


def _parameters(settings: Settings, topics: dict[Role, Topic], findings: list[Finding]) -> str:
    named = {
        roles.TOPIC_SETTINGS[r]: t.name for r, t in topics.items() if r in roles.TOPIC_SETTINGS
    }
    text = yaml.safe_dump({"/**": {"ros__parameters": changed(settings) | named}}, width=200)
    notes = [f"# {ascii(finding.text)[1:-1]}\n" for finding in findings]
    heading = "# For `drivesal replay --params` and `ros2 launch ... params_file:=`.\n"
    return heading + text + "".join(["\n# Still to be seen to:\n", *notes] if notes else [])
