"""Ego motion from raw CAN frames and a DBC file."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import cantools.database

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.stamps import stamp_of
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import TurnSignal
from drivesal_ros.settings.inputs import CanSettings

MAX_DBC_BYTES = 16 << 20
_ID_BITS = 0x1FFFFFFF
_ID = re.compile(r"(\b(?:BO_|VAL_|SIG_VALTYPE_|SG_MUL_VAL_) +)(\d{1,10})\b")
_BLINK_NS = 1_000_000_000  # a lamp's signal is off between two flashes
_ANGLES = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180, "degree": math.pi / 180}
_ANGLES |= {"degrees": math.pi / 180, "grad": math.pi / 180}
_UNITS = {
    "speed": {"m/s": 1.0, "mps": 1.0, "mph": 0.44704}
    | dict.fromkeys(("km/h", "kph", "kmh", "kmph", "km/hr"), 1 / 3.6),
    "yaw_rate": {angle + per: k for angle, k in _ANGLES.items() for per in ("/s", "/sec")},
    "steering": _ANGLES,
}


@dataclass(frozen=True)
class _Source:
    quantity: str
    signal: Any
    factor: float = 1.0
    lit_at: float | None = None  # an indicator is on at this value; None: at any but zero


class CanDecoder:
    """Gives one ego state for each frame that holds the speed, with the other signals if fresh."""

    def __init__(self, settings: CanSettings) -> None:
        self._timeout_ns = round(settings.timeout_s * 1e9)
        self._sources: dict[int, tuple[Any, list[_Source]]] = {}
        self._values: dict[str, tuple[int, float]] = {}
        self._lit_ns: dict[str, int] = {}
        self.rejected = 0  # frames of ours that were too short or did not decode
        database = _load(Path(settings.dbc).expanduser())
        signals = {f"{m.name}.{s.name}": (m, s) for m in database.messages for s in m.signals}
        for quantity in ("speed", "yaw_rate", "steering", "turn_left", "turn_right"):
            if getattr(settings, quantity) or quantity == "speed":
                message, source = _source(quantity, settings, signals)
                key = message.frame_id & _ID_BITS
                self._sources.setdefault(key, (message, []))[1].append(source)

    def update(self, frame: Any, received_ns: int) -> tuple[int, EgoState] | None:
        """Take a can_msgs/Frame. Ids match whether or not the DBC marks them as extended."""
        wanted = self._sources.get(frame.id & _ID_BITS)
        if wanted is None or frame.is_error or frame.is_rtr:
            return None
        message, sources = wanted
        stamp_ns = stamp_of(frame) or received_ns
        try:
            values = message.decode(bytes(frame.data[: frame.dlc]), False, allow_truncated=True)
        except cantools.database.DecodeError:
            values = {}
        found = [source for source in sources if source.signal.name in values]
        self.rejected += not found and not message.is_multiplexed()
        for source in found:
            value = float(values[source.signal.name])
            self._values[source.quantity] = stamp_ns, value * source.factor
            if value != 0 if source.lit_at is None else value == source.lit_at:
                self._lit_ns[source.quantity] = stamp_ns
        if not any(source.quantity == "speed" for source in found):
            return None
        speed, yaw_rate, steering = (self._fresh(name, stamp_ns) for name in _UNITS)
        return stamp_ns, EgoState(speed, yaw_rate, steering, self._turn_signal(stamp_ns))

    def _fresh(self, quantity: str, stamp_ns: int) -> float:
        seen_ns, value = self._values.get(quantity, (stamp_ns, math.nan))
        return value if abs(stamp_ns - seen_ns) <= self._timeout_ns else math.nan

    def _turn_signal(self, stamp_ns: int) -> TurnSignal:
        sides = ("turn_left", "turn_right")
        left, right = (0 <= stamp_ns - self._lit_ns.get(s, -math.inf) <= _BLINK_NS for s in sides)
        if left != right:  # both at once are the hazard lights
            return TurnSignal.LEFT if left else TurnSignal.RIGHT
        # Many cars repeat this frame only every few seconds while nothing changes.
        return TurnSignal.OFF if self._values.keys() & sides else TurnSignal.UNKNOWN


def _load(path: Path) -> Any:
    if not path.is_file():
        raise DrivesalError(f"The DBC file {path} does not exist. Check inputs.can.dbc.")
    if path.stat().st_size > MAX_DBC_BYTES:
        raise DrivesalError(f"{path} is over the limit of {MAX_DBC_BYTES} bytes for a DBC file.")
    try:
        # Real files overlap signals in messages that we never read.
        text = path.read_text("utf-8-sig", errors="replace")
        return cantools.database.load_string(_ID.sub(_marked, text), "dbc", strict=False)
    except cantools.database.UnsupportedDatabaseFormatError as error:
        detail = " ".join(str(error).split())[:200]
        raise DrivesalError(f"{path} is not a valid DBC file; mend it here: {detail}") from error


def _marked(match: re.Match[str]) -> str:
    """Many files leave out the top bit that marks an id as extended, and cantools refuses that."""
    frame_id = int(match[2])
    return match[1] + str(frame_id | 1 << 31 if frame_id > 0x7FF else frame_id)


def _source(quantity: str, settings: CanSettings, signals: dict[str, Any]) -> tuple[Any, _Source]:
    setting = f"inputs.can.{quantity}"
    name, _, lit = (part.strip() for part in getattr(settings, quantity).partition("="))
    if name not in signals:
        near = get_close_matches(name or f"{quantity}.{quantity}".upper(), signals, 3, 0)
        raise DrivesalError(
            f"{setting} is {name!r}, which is no MESSAGE.SIGNAL of {settings.dbc}. "
            f"The nearest are {', '.join(near)}."
        )
    message, signal = signals[name]
    if message.length > 8:
        raise DrivesalError(f"{name} is in a CAN FD message, which can_msgs/Frame cannot carry.")
    if quantity not in _UNITS:
        return message, _Source(quantity, signal, lit_at=_lit_value(setting, signal, lit))
    unit = getattr(settings, f"{quantity}_unit") or signal.unit or ""
    # A degree sign from a Windows-1252 file arrives as the replacement character.
    factor = _UNITS[quantity].get(unit.strip().lower().replace("\ufffd", "°"))
    if factor is None:
        raise DrivesalError(
            f"The unit of {name} is {unit!r}. Set {setting}_unit to one of "
            f"{', '.join(list(_UNITS[quantity])[:4])}."
        )
    if quantity == "steering":
        if not settings.steering_ratio:
            raise DrivesalError("inputs.can.steering_ratio cannot be zero.")
        factor /= settings.steering_ratio
    return message, _Source(quantity, signal, factor)


def _lit_value(setting: str, signal: Any, text: str) -> float | None:
    named = {str(name).lower(): value for value, name in (signal.choices or {}).items()}
    if text.lower() in named:
        return named[text.lower()] * signal.scale + signal.offset
    if text.isdecimal():
        return int(text)
    if text or len(named) > 2:
        choices = ", ".join(named) or "a whole number"
        raise DrivesalError(f"{setting} must end in =VALUE, where VALUE is one of: {choices}.")
    return None
