"""A stretch of a bag, with a role for each topic that is used."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.health import Finding, Health, Severity
from drivesal_ros.inputs.roles import Role
from drivesal_ros.replay.bags.bag import END_OF_TIME_NS, Bag, Record
from drivesal_ros.replay.topics import choose_topics
from drivesal_ros.settings import Settings

if TYPE_CHECKING:  # these import torch, which a bad path should not wait for
    from drivesal_ros.inputs.capture import Capture
    from drivesal_ros.inputs.intake import Intake

_MARGIN_NS = 2_000_000_000  # of the other sensors round the stretch, for its first and last images
_PAIRED = ("camera", "lidar", "ego", "intention", "tracks")


class Drive:
    """`start_s` counts from the bag's first image, by the time of recording."""

    def __init__(
        self, path: Path, settings: Settings, start_s: float = 0.0, duration_s: float | None = None
    ) -> None:
        self.bag = Bag(path)
        self._fed: Intake | None = None
        try:
            self.topics, self.findings = choose_topics(self.bag.topics, settings)
            self._select(start_s, duration_s)
        except DrivesalError as error:
            self.bag.close()
            raise DrivesalError(" ".join([f"{path}:", *self.bag.damage[:1], str(error)])) from error

    def __enter__(self) -> "Drive":
        return self

    def __exit__(self, *_: object) -> None:
        self.bag.close()

    def records(self) -> Iterator[tuple[Role, Record]]:
        """The stretch's messages in recorded order, after the latched ones from before it."""
        role_of = {topic.name: role for role, topic in self.topics.items()}
        lead_in_ns = max(self._start_ns - _MARGIN_NS, 0) if self._start_ns else 0
        if lead_in_ns > self.bag.start_ns:
            if static := self.topics.get(Role.TF_STATIC):
                for record in self.bag.records([static.name], 0, lead_in_ns):
                    yield Role.TF_STATIC, record
            # It is sent once or with every image, so the first will do until the next.
            info = self.topics.get(Role.CAMERA_INFO)
            if info and (first := next(self.bag.records([info.name], 0, lead_in_ns), None)):
                yield Role.CAMERA_INFO, first
        lead_out_ns = min(self._stop_ns + _MARGIN_NS // 4, END_OF_TIME_NS)
        for record in self.bag.records(role_of, lead_in_ns, lead_out_ns):
            role = role_of[record.topic]
            if role is not Role.CAMERA or self._start_ns <= record.time_ns < self._stop_ns:
                yield role, record

    def feed(self, intake: "Intake", role: Role, record: Record) -> list["Capture"]:
        """Give a record to the intake, and get the captures that it completes."""
        if intake is not self._fed:
            self._fed = intake
            for expected, topic in self.topics.items():
                intake.expect(expected, topic.name)
        try:
            message = self.bag.decode(record)
        except DrivesalError as error:
            intake.reject(role, str(error), record.time_ns)
            return []
        return intake.add(role, message, record.time_ns)

    def captures(self, intake: "Intake") -> Iterator["Capture"]:
        """Every image of the stretch, paired."""
        for role, record in self.records():
            yield from self.feed(intake, role, record)
        yield from intake.flush()

    def all_findings(self, health: Health) -> list[Finding]:
        """What is wrong with the files, the topics and the messages that `health` has seen."""
        advice = "The results cover what could be read, and are marked partial."
        damage = [
            Finding("bag", Severity.WARN, "partial", f"{d} {advice}") for d in self.bag.damage
        ]
        return damage + self.findings + health.history()

    def input_figures(self, health: Health) -> dict[str, dict[str, Any]]:
        """Each input's topic, type and tallies. Ego motion from CAN has no topic of its own."""
        topics = {role.value: topic for role, topic in self.topics.items()}
        return {
            name: {
                "topic": topics[name].name if name in topics else None,
                "type": topics[name].msgtype if name in topics else None,
                "messages": figures.messages,
                "rejected": figures.rejected,
                "rate_hz": figures.rate_hz and round(figures.rate_hz, 2),
                "longest_gap_s": figures.longest_gap_s and round(figures.longest_gap_s, 3),
                "paired": figures.paired if name in _PAIRED else None,
            }
            for name, figures in health.inputs().items()
        }

    def _select(self, start_s: float, duration_s: float | None) -> None:
        camera = self.topics[Role.CAMERA]
        self._start_ns, self._stop_ns = 0, END_OF_TIME_NS
        self.frame_count = camera.count  # for a stretch, an estimate
        if not start_s and duration_s is None:
            return
        first = next(self.bag.records([camera.name]), None)
        first_ns = first.time_ns if first else self.bag.start_ns
        length_s = (self.bag.end_ns - first_ns) / 1e9
        if not 0 <= start_s <= length_s:
            raise DrivesalError(f"The start, {start_s:g} s, is outside the bag's {length_s:.1f} s.")
        if duration_s is not None and not duration_s > 0:
            raise DrivesalError("The duration must be more than zero.")
        self._start_ns = first_ns + round(start_s * 1e9)
        rest_s = length_s - start_s
        if duration_s is not None and duration_s <= rest_s:
            self._stop_ns, rest_s = self._start_ns + round(duration_s * 1e9), duration_s
        self.frame_count = max(round(camera.count * rest_s / (length_s or 1)), 1)
