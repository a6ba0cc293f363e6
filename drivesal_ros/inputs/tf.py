"""Where the sensors are: the TF tree, or a mount from the settings."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.roles import listed
from drivesal_ros.inputs.stamps import stamp_of
from drivesal_ros.inputs.stream import Stream
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.transforms import rigid
from drivesal_ros.settings.inputs import MountedSettings

MAX_FRAMES = 2000
_TIMEOUT_S = 0.3
_HISTORY = 400

Pose = tuple[float, ...]  # x, y, z, then a quaternion's x, y, z, w


@dataclass
class _Link:
    parent: str
    first: Pose
    moving: Stream[Pose] | None = None  # until its pose changes, a link holds at any stamp


class TransformTree:
    """Each frame's pose in its parent. A lookup never waits."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Any, is_static: bool, shift_ns: int = 0) -> None:
        """Take a TFMessage, whose stamps are to be moved by `shift_ns`."""
        faults = []
        for stamped in message.transforms:
            parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
            shift, turn = stamped.transform.translation, stamped.transform.rotation
            pose = (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)
            link = self._links.get(child)
            if not (math.hypot(*pose) < 1e9 and abs(math.hypot(*pose[3:]) - 1) < 0.1):
                faults.append(f"The transform from {parent!r} to {child!r} is not a valid pose.")
            elif link is None and len(self._links) >= MAX_FRAMES:
                faults.append(f"TF has more than the limit of {MAX_FRAMES} frames.")
            elif link is None or is_static or link.parent != parent:
                self._links[child] = _Link(parent, pose)
            elif link.moving is not None or pose != link.first:
                if link.moving is None:
                    link.moving = Stream(_TIMEOUT_S, _HISTORY)
                link.moving.add(stamp_of(stamped) + shift_ns, pose)
        if faults:
            raise DrivesalError(f"{faults[0]} Check what publishes it.")

    def rewind(self, stamp_ns: int) -> None:
        """Forget moving poses from before a jump back to this stamp."""
        for link in self._links.values():
            if link.moving and link.moving.rewinds(stamp_ns):
                link.moving.clear()

    def moving_links(self, target: str, source: str) -> list[Stream[Pose]] | None:
        """The histories that a lookup depends on; None if the frames are not connected."""
        chains = self._chains(target, source)
        if chains is None:
            return None
        links = [self._links[frame] for chain in chains for frame in chain]
        return [link.moving for link in links if link.moving is not None]

    def lookup(self, target: str, source: str, stamp_ns: int) -> Floats:
        """`target_from_source` at a stamp."""
        chains = self._chains(target, source)
        if chains is None:
            frames = {*self._links, *(link.parent for link in self._links.values())}
            known = f"TF has {listed(map(repr, frames))}" if frames else "no TF has arrived"
            raise DrivesalError(f"No transform from {source!r} to {target!r}: {known}.")
        poses = [np.eye(4), np.eye(4)]
        for side, chain in enumerate(chains):
            for frame in chain:
                pose = self._pose(frame, stamp_ns)
                if pose is None:
                    raise DrivesalError(
                        f"No transform from {source!r} to {target!r}: that of {frame!r} is more "
                        f"than {_TIMEOUT_S} s from the data's stamp."
                    )
                poses[side] = _matrix(pose) @ poses[side]
        return np.linalg.solve(*poses)

    def _pose(self, frame: str, stamp_ns: int) -> Pose | None:
        link = self._links[frame]
        if link.moving is None:
            return link.first
        if (around := link.moving.around(stamp_ns)) is None:
            return None
        before, after, weight = np.array(around[0]), np.array(around[1]), around[2]
        after[3:] *= math.copysign(1, before[3:] @ after[3:])
        return tuple(before + weight * (after - before))

    def _chains(self, target: str, source: str) -> tuple[list[str], list[str]] | None:
        """The frames from each of the two up to, but without, their common ancestor."""
        first, second = self._ancestry(target), self._ancestry(source)
        shared = next((frame for frame in first if frame in second), None)
        if shared is None:
            return None
        return list(first)[: first[shared]], list(second)[: second[shared]]

    def _ancestry(self, frame: str) -> dict[str, int]:
        steps = {frame: 0}
        while frame in self._links and (frame := self._links[frame].parent) not in steps:
            steps[frame] = len(steps)
        return steps


def mount_from_settings(sensor: MountedSettings) -> Floats | None:
    """`base_from_sensor`, for a sensor frame with x forward and z up, if the settings give one."""
    if not sensor.position_m:
        return None
    return rigid(sensor.position_m, Rotation.from_euler("xyz", sensor.rpy_deg or [0] * 3, True))


@lru_cache(maxsize=64)
def _matrix(pose: Pose) -> Floats:
    return rigid(pose[:3], Rotation.from_quat(pose[3:]))
