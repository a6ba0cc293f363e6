"""What each input has delivered, and what is wrong with it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from threading import Lock

_LINGER_S = 3.0  # a fault stays on show this long after it was last seen
_SILENT_S = 3.0
_RATE_WINDOW = 50
_MAX_TEXT = 600


class Severity(IntEnum):
    """The levels of diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Finding:
    """A fault of one input. `code` names its kind; `text` gives the cause and the next step."""

    input: str
    level: Severity
    code: str
    text: str


@dataclass(frozen=True)
class InputHealth:
    """One input's figures. None is not known yet."""

    messages: int
    rejected: int
    rate_hz: float | None  # over the latest messages
    age_s: float | None
    longest_gap_s: float | None
    paired: int  # frames that had data from it


@dataclass
class _Tally:
    since_s: float
    messages: int = 0
    rejected: int = 0
    paired: int = 0
    longest_gap_s: float | None = None
    times_s: deque[float] = field(default_factory=lambda: deque(maxlen=_RATE_WINDOW))


@dataclass(frozen=True)
class Watch:
    """How long an input may be quiet, how bad that is, and what is lost meanwhile."""

    patience_s: float
    level: Severity
    loss: str


class Health:
    """Tallies and findings, by a clock in seconds that never runs back. Any thread may use it."""

    def __init__(self, clock: Callable[[], float], watches: dict[str, Watch]) -> None:
        self._clock = clock
        self._watches = watches
        self._lock = Lock()
        self._tallies: dict[str, _Tally] = {}
        self._latest: dict[tuple[str, str], tuple[Finding, float]] = {}
        self._history: dict[tuple[str, str], Finding] = {}

    def expect(self, name: str) -> None:
        """Start to watch an input."""
        with self._lock:
            self._tally(name)

    def received(self, name: str) -> None:
        """Count a message."""
        with self._lock:
            tally, now_s = self._tally(name), self._clock()
            if tally.times_s:
                tally.longest_gap_s = max(tally.longest_gap_s or 0.0, now_s - tally.times_s[-1])
                if stopped := self._quiet(name):
                    self._history.setdefault((name, stopped.code), stopped)
            tally.messages += 1
            tally.times_s.append(now_s)

    def paired(self, name: str) -> None:
        """Count a frame that had this input."""
        with self._lock:
            self._tally(name).paired += 1

    def reject(self, name: str, reason: str, code: str = "rejected") -> None:
        """Count a message that could not be used."""
        with self._lock:
            tally = self._tally(name)
            tally.rejected += 1
            is_fatal = name in self._watches and not tally.paired
        self.report(name, code, reason, self._watches[name].level if is_fatal else Severity.WARN)

    def report(self, name: str, code: str, text: str, level: Severity = Severity.WARN) -> None:
        """Note a fault that holds now. It lapses unless it is reported again."""
        text = "".join(c if c.isprintable() else " " for c in text[:_MAX_TEXT])
        finding = Finding(name, level, code, text)
        with self._lock:
            self._latest[name, code] = finding, self._clock()
            self._history.setdefault((name, code), finding)

    def findings(self) -> list[Finding]:
        """What is wrong now, the worst first."""
        with self._lock:
            oldest_s = self._clock() - _LINGER_S
            found = [finding for finding, seen_s in self._latest.values() if seen_s >= oldest_s]
            found += filter(None, map(self._quiet, self._tallies))
        return sorted(found, key=lambda finding: -finding.level)

    def history(self) -> list[Finding]:
        """One finding of each kind there has been, the worst first."""
        now = {(finding.input, finding.code): finding for finding in self.findings()}
        with self._lock:
            return sorted((now | self._history).values(), key=lambda finding: -finding.level)

    def inputs(self) -> dict[str, InputHealth]:
        """The figures of each input that was expected or heard."""
        with self._lock:
            return {name: self._figures(tally) for name, tally in self._tallies.items()}

    def _tally(self, name: str) -> _Tally:
        if name not in self._tallies:
            self._tallies[name] = _Tally(self._clock())
        return self._tallies[name]

    def _figures(self, tally: _Tally) -> InputHealth:
        times_s = tally.times_s
        span_s = times_s[-1] - times_s[0] if times_s else 0.0
        return InputHealth(
            messages=tally.messages,
            rejected=tally.rejected,
            rate_hz=(len(times_s) - 1) / span_s if span_s else None,
            age_s=self._clock() - times_s[-1] if times_s else None,
            longest_gap_s=tally.longest_gap_s,
            paired=tally.paired,
        )

    def _quiet(self, name: str) -> Finding | None:
        watch, tally = self._watches.get(name), self._tallies[name]
        quiet_s = self._clock() - (tally.times_s[-1] if tally.times_s else tally.since_s)
        if watch is None or quiet_s <= (watch.patience_s if tally.messages else _SILENT_S):
            return None
        if tally.messages:
            text = f"No {name} message for {quiet_s:.1f} s. {watch.loss} until it is back."
            return Finding(name, watch.level, "stopped", f"{text} Check its driver.")
        text = (
            f"The {name} topic exists, but nothing has arrived in {quiet_s:.0f} s. {watch.loss}. "
            "Check the driver; large messages also need the DDS profile on both sides."
        )
        return Finding(name, watch.level, "silent", text)
