"""When each image has all that it will get from the other sensors."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from drivesal_ros.inputs.roles import Role
from drivesal_ros.inputs.stream import JUMP_NS, Stream
from drivesal_ros.inputs.tf import TransformTree
from drivesal_ros.settings.inputs import InputSettings

MAX_PENDING = 16
PATIENCE_NS = 1_000_000_000  # by the camera's stamps: after this, a missing sample is not coming

_NEAREST = (Role.LIDAR, Role.TRACKS)
_WORTH_A_WAIT = (Role.LIDAR, Role.TRACKS, Role.EGO)
_CLOUDS, _SAMPLES = 32, 2000


@dataclass(frozen=True)
class Located:
    """Data in a frame of its own."""

    frame_id: str
    data: Any


@dataclass(frozen=True)
class Pending:
    """An image that waits for the other sensors."""

    stamp_ns: int
    located: Located
    arrived_s: float


class Synchroniser:
    """Holds each image until later messages could no longer change its pairing.

    So the pairing depends on stamps alone, not on the order in which topics arrive. With a
    `live_clock`, an image also gives up after `max_wait_s`, and never waits for a dead sensor.
    """

    def __init__(
        self,
        settings: InputSettings,
        live_clock: Callable[[], float] | None = None,
    ) -> None:
        self._settings = settings
        self._live_clock = live_clock
        self._pending: deque[Pending] = deque()
        self._newest_ns: int | None = None
        self.expected: set[Role] = set()
        self.has_heard_info = False
        self.tree = TransformTree()
        self.streams: dict[Role, Stream[Any]] = {
            Role.LIDAR: Stream(settings.lidar.timeout_s, _CLOUDS),
            Role.TRACKS: Stream(settings.tracks.timeout_s, 4 * _CLOUDS),
            Role.EGO: Stream(settings.ego.timeout_s, _SAMPLES),
            Role.STEERING: Stream(settings.ego.timeout_s, _SAMPLES),
            Role.TURN_SIGNAL: Stream(settings.intention.timeout_s, _SAMPLES),
            Role.INTENTION: Stream(settings.intention.timeout_s, _SAMPLES),
        }

    def rewinds(self, role: Role, stamp_ns: int) -> bool:
        """Whether a message of this stamp means that its input's time has jumped back."""
        if role is Role.CAMERA:
            return self._newest_ns is not None and stamp_ns < self._newest_ns - JUMP_NS
        return role in self.streams and self.streams[role].rewinds(stamp_ns)

    def add_image(self, stamp_ns: int, located: Located) -> bool:
        """Queue an image, unless it is late: older than the one before, but by less than a jump."""
        if self.rewinds(Role.CAMERA, stamp_ns):
            self.tree.rewind(stamp_ns)
            for stream in self.streams.values():
                if stream.rewinds(stamp_ns):
                    stream.clear()
        elif self._newest_ns is not None and stamp_ns < self._newest_ns:
            return False
        self._newest_ns = stamp_ns
        arrived_s = self._live_clock() if self._live_clock else 0.0
        self._pending.append(Pending(stamp_ns, located, arrived_s))
        return True

    def take(self, force: bool = False) -> Pending | None:
        """The oldest image, if it is ready or `force` is set. Pair it before taking the next."""
        if not self._pending or not (force or self._is_ready(self._pending[0])):
            return None
        image = self._pending.popleft()
        for stream in self.streams.values():
            stream.forget_before(image.stamp_ns)
        return image

    def _is_ready(self, image: Pending) -> bool:
        stamp_ns = image.stamp_ns
        if len(self._pending) > MAX_PENDING or self._pending[-1].stamp_ns > stamp_ns + PATIENCE_NS:
            return True
        behind = [
            (stream, stamp_ns)
            for role, stream in self.streams.items()
            if role in self.expected
            and (role in _WORTH_A_WAIT or not self._live_clock)
            and not (stream.has_nearest if role in _NEAREST else stream.has_passed)(stamp_ns)
        ]
        if behind and not self._live_clock:
            return False
        lacks_setup = Role.CAMERA_INFO in self.expected and not self.has_heard_info
        for frame_id, at_ns in self._frames_needed(image):
            links = self.tree.moving_links(self._settings.base_frame, frame_id)
            lacks_setup |= links is None and bool(self.expected & {Role.TF, Role.TF_STATIC})
            behind += [(link, at_ns) for link in links or () if not link.has_passed(at_ns)]
        if not self._live_clock:
            return not behind and not lacks_setup
        is_overdue = self._live_clock() - image.arrived_s >= self._settings.max_wait_s
        return is_overdue or not any(stream.is_alive(at_ns) for stream, at_ns in behind)

    def _frames_needed(self, image: Pending) -> list[tuple[str, int]]:
        """The frames, each with a stamp, that TF must connect to the base frame."""
        settings = self._settings
        needed = [] if settings.camera.position_m else [(image.located.frame_id, image.stamp_ns)]
        for role in (Role.TRACKS,) if settings.lidar.position_m else _NEAREST:
            if sample := self.streams[role].nearest(image.stamp_ns):
                needed.append((sample.value.frame_id, sample.stamp_ns))
        return needed
