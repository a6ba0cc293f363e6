"""One sensor's recent samples, looked up by stamp."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

JUMP_NS = 500_000_000  # further back than this is a rewind, not a late message
_REACH = 0.4  # of the sensor's period: the next sample cannot be nearer, even with jitter
_SURE_INTERVALS = 4  # fewer could all span a lost sample

Value = TypeVar("Value")


@dataclass(frozen=True)
class Sample(Generic[Value]):
    stamp_ns: int
    value: Value
    reach_ns: int = 0  # it is the nearest sample for this long after its stamp


class Stream(Generic[Value]):
    """A bounded queue in order of stamps. Samples beyond the timeout are never handed out."""

    def __init__(self, timeout_s: float, capacity: int) -> None:
        self._timeout_ns = round(timeout_s * 1e9)
        self._capacity = capacity
        self._samples: list[Sample[Value]] = []
        self._intervals_ns: deque[int] = deque(maxlen=2 * _SURE_INTERVALS)

    def __len__(self) -> int:
        return len(self._samples)

    def rewinds(self, stamp_ns: int) -> bool:
        """Whether a sample of this stamp would mean that time has jumped back."""
        return bool(self._samples) and stamp_ns < self._samples[-1].stamp_ns - JUMP_NS

    def add(self, stamp_ns: int, value: Value) -> None:
        """Take a sample. A jump back in time clears the rest."""
        if self.rewinds(stamp_ns):
            self.clear()
        if self._samples and stamp_ns > self._samples[-1].stamp_ns:
            self._intervals_ns.append(stamp_ns - self._samples[-1].stamp_ns)
        period_ns = min(self._intervals_ns) if len(self._intervals_ns) >= _SURE_INTERVALS else 0
        reach_ns = min(int(_REACH * period_ns), self._timeout_ns)
        self._samples.insert(self._index(stamp_ns), Sample(stamp_ns, value, reach_ns))
        del self._samples[: -self._capacity]

    def clear(self) -> None:
        """Forget every sample."""
        self._samples.clear()
        self._intervals_ns.clear()

    def forget_before(self, stamp_ns: int) -> None:
        """Drop what no lookup from this stamp on can need."""
        del self._samples[: max(self._index(stamp_ns - self._timeout_ns) - 1, 0)]

    def is_alive(self, stamp_ns: int) -> bool:
        """Whether the sensor has been heard lately enough for more to be on its way."""
        period_ns = max(self._timeout_ns, min(self._intervals_ns, default=0))
        return bool(self._samples) and self._samples[-1].stamp_ns > stamp_ns - 2 * period_ns

    def has_passed(self, stamp_ns: int) -> bool:
        """Whether a later sample could no longer change `around` or `latest`."""
        return bool(self._samples) and self._samples[-1].stamp_ns >= stamp_ns

    def has_nearest(self, stamp_ns: int) -> bool:
        """Whether a later sample could no longer change `nearest`."""
        return self.has_passed(stamp_ns) or self._reaching(stamp_ns) is not None

    def nearest(self, stamp_ns: int) -> Sample[Value] | None:
        """The sample closest to a stamp; of two as close, the earlier."""
        return self._reaching(stamp_ns) or min(
            filter(None, self._either_side(stamp_ns)),
            key=lambda sample: abs(sample.stamp_ns - stamp_ns),
            default=None,
        )

    def latest(self, stamp_ns: int) -> Value | None:
        """The value that was in force at a stamp."""
        before, _ = self._either_side(stamp_ns)
        return before.value if before else None

    def around(self, stamp_ns: int) -> tuple[Value, Value, float] | None:
        """The values before and after a stamp, and the later one's weight. A lone one is held."""
        before, after = self._either_side(stamp_ns)
        if before and after and before.stamp_ns < stamp_ns:
            weight = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
            return before.value, after.value, weight
        only = before or after
        return (only.value, only.value, 0.0) if only else None

    def _index(self, stamp_ns: int) -> int:
        return bisect_right(self._samples, stamp_ns, key=lambda sample: sample.stamp_ns)

    def _reaching(self, stamp_ns: int) -> Sample[Value] | None:
        recent = self._samples[self._index(stamp_ns - self._timeout_ns - 1) : self._index(stamp_ns)]
        return next((s for s in recent if stamp_ns - s.stamp_ns <= s.reach_ns), None)

    def _either_side(self, stamp_ns: int) -> tuple[Sample[Value] | None, Sample[Value] | None]:
        def fresh(index: int) -> Sample[Value] | None:
            if not 0 <= index < len(self._samples):
                return None
            sample = self._samples[index]
            return sample if abs(sample.stamp_ns - stamp_ns) <= self._timeout_ns else None

        index = self._index(stamp_ns)
        return fresh(index - 1), fresh(index)
