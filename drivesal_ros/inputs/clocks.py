"""Each input's stamps on the camera's clock, and a word when two clocks disagree."""

from collections import defaultdict, deque
from statistics import median_low
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.health import Health
from drivesal_ros.inputs.roles import Role
from drivesal_ros.inputs.stamps import stamp_of
from drivesal_ros.settings.inputs import InputSettings

_GROUPS = {
    Role.CAMERA: "camera",
    Role.LIDAR: "lidar",
    Role.EGO: "ego",
    Role.STEERING: "ego",
    Role.TURN_SIGNAL: "ego",
    Role.INTENTION: "intention",
    Role.TRACKS: "tracks",
}
_APART_S = 0.5  # more than two sensors' delays differ by
_RECENT_NS = 2_000_000_000
_SAMPLES = 5
_KNOWN_GAPS_S = {37: "TAI against UTC, as under PTP", 18: "GPS time against UTC"}
_UPTIME_GAP_S = 1e7
_MAX_STAMP_NS = 2**31 * 1_000_000_000


class Clocks:
    """Images keep their own stamps, so every other input is shifted onto the camera's clock.

    A gap between clocks is measured against the times of arrival, and never corrected unasked.
    """

    def __init__(self, settings: InputSettings, health: Health) -> None:
        self._settings, self._health = settings, health
        self._leads_ns: dict[Role, deque[int]] = defaultdict(lambda: deque(maxlen=_SAMPLES))
        self._image_ns = (0, 0)  # the last image's stamp and arrival
        self.tf_shift_ns = -round(settings.camera.offset_s * 1e9)

    def stamp(self, role: Role, message: Any, received_ns: int) -> int:
        """A message's time on the camera's clock. Without a stamp, its arrival stands in."""
        if role not in _GROUPS:
            return received_ns
        return self.on_camera_clock(role, stamp_of(message), received_ns)

    def on_camera_clock(self, role: Role, stamp_ns: int, received_ns: int) -> int:
        """As `stamp`, for a stamp that has been read already."""
        source = getattr(self._settings, _GROUPS[role])
        if source.stamps == "receive":
            stamp_ns = received_ns
        elif stamp_ns == 0 and received_ns:
            stamp_ns = received_ns
            self._health.report(
                role.value,
                "no_stamp",
                f"The {role.value} messages have no stamp, so their time of arrival is used. "
                f"Mend the driver, or accept it with inputs.{_GROUPS[role]}.stamps: receive.",
            )
        if not 0 <= stamp_ns < _MAX_STAMP_NS:
            raise DrivesalError(f"A stamp of {stamp_ns / 1e9:.0f} s is out of range.")
        stamp_ns += round(source.offset_s * 1e9) + self.tf_shift_ns
        self._leads_ns[role].append(stamp_ns - received_ns)
        if role is not Role.CAMERA:
            self._compare(role, received_ns, source.offset_s)
            return stamp_ns
        if stamp_ns == self._image_ns[0] != 0:
            text = "Images repeat one stamp. Mend the driver, or set inputs.camera.stamps: receive."
            self._health.report(role.value, "repeated_stamp", text)
        self._image_ns = stamp_ns, received_ns
        return stamp_ns

    def _compare(self, role: Role, received_ns: int, offset_s: float) -> None:
        own, camera = self._leads_ns[role], self._leads_ns[Role.CAMERA]
        if len(own) < 2 or not camera or abs(received_ns - self._image_ns[1]) > _RECENT_NS:
            return
        # The latest and the usual gap must agree, which they do not just after a jump.
        ahead_s = (median_low(own) - median_low(camera)) / 1e9
        if abs(ahead_s) > _APART_S > abs((own[-1] - camera[-1]) / 1e9 - ahead_s):
            self._health.report(role.value, "clocks_apart", _explain(role, ahead_s, offset_s))


def _explain(role: Role, ahead_s: float, offset_s: float) -> str:
    side, group = "ahead of" if ahead_s > 0 else "behind", _GROUPS[role]
    text = f"The {role.value} clock is {abs(ahead_s):.2f} s {side} the camera's."
    if abs(ahead_s) > _UPTIME_GAP_S:
        return (
            f"{text} One of them counts from power-on. Put its driver on ROS time (Ouster: "
            "timestamp_mode TIME_FROM_ROS_TIME) or PTP, or set "
            f"inputs.{group if ahead_s < 0 else 'camera'}.stamps to receive."
        )
    for gap_s, cause in _KNOWN_GAPS_S.items():
        if abs(abs(ahead_s) - gap_s) < _APART_S:
            ahead_s = gap_s if ahead_s > 0 else -gap_s
            text += f" That looks like {cause}."
    return f"{text} Synchronise them, or set inputs.{group}.offset_s to {offset_s - ahead_s:.2f}."
