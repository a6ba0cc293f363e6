"""The bag_player node: any bag that replay reads, at its own rate, with /clock."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rosgraph_msgs.msg import Clock

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.roles import TOPIC_SETTINGS, Role
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.nodes.playback import publishers_for
from drivesal_ros.nodes.subscriptions import LATCHED
from drivesal_ros.outputs.typestore import build, serialize, time_message
from drivesal_ros.replay.drive import Drive

_TICK_S = 0.005
_SETTLE_S = 0.5  # for the last subscriptions to match, and for the last messages to leave
_CLOCK_STEP_NS = 10_000_000
_LONGEST_PAUSE_NS = 5_000_000_000


class BagPlayer(SettingsNode):
    """Waits until the camera has a subscriber, plays, and exits."""

    def __init__(self) -> None:
        super().__init__("bag_player", bag="", loop=False)

    def begin(self) -> None:
        if not self.own["bag"]:
            raise DrivesalError("Name a bag, with the parameter `bag`.")
        self._drive = Drive(Path(str(self.own["bag"])), self.settings)
        self._outlets = publishers_for(self, self._drive, self.settings)
        for role in self._drive.topics.keys() - self._outlets.keys():
            self.get_logger().warning(f"To play the {role.value}, set {TOPIC_SETTINGS[role]}.")
        simulated = self.get_parameter("use_sim_time").value
        self._clock_outlet = self.create_publisher(Clock, "/clock", 1) if simulated else None
        steps = self._steps()
        self.every(_TICK_S, lambda: next(steps, None))

    def destroy_node(self) -> None:
        if hasattr(self, "_drive"):
            self._drive.bag.close()
        super().destroy_node()

    def _steps(self) -> Iterator[None]:
        """The whole job. It yields whenever it must wait."""
        while not self._outlets[Role.CAMERA].get_subscription_count():
            yield
        yield from _until(time.monotonic() + _SETTLE_S)
        self.get_logger().info(f"Playing {self._drive.frame_count} frames of {self.own['bag']}.")
        yield from self._play()
        while self.own["loop"]:
            yield
            yield from self._play()
        for damage in self._drive.bag.damage:
            self.get_logger().warning(damage)
        self.get_logger().info("The bag has ended.")
        yield from _until(time.monotonic() + _SETTLE_S)
        self.done = True

    def _play(self) -> Iterator[None]:
        due_s, last_ns, clock_ns = time.monotonic(), None, -_CLOCK_STEP_NS
        for role, record in self._drive.records():
            if role not in LATCHED:  # these can be older than the rest by any time
                gap_ns = 0 if last_ns is None else record.time_ns - last_ns
                due_s, last_ns = due_s + min(gap_ns, _LONGEST_PAUSE_NS) / 1e9, record.time_ns
                yield from _until(due_s)
                if self._clock_outlet and abs(record.time_ns - clock_ns) >= _CLOCK_STEP_NS:
                    clock_ns = record.time_ns
                    tick = build("rosgraph_msgs/Clock", time_message(clock_ns))
                    self._clock_outlet.publish(serialize(tick))
            if role in self._outlets:
                with suppress(DrivesalError):  # corrupt, and so lost, as on a vehicle
                    self._outlets[role].publish(bytes(self._drive.bag.cdr(record)))


def _until(steady_s: float) -> Iterator[None]:
    while time.monotonic() < steady_s:
        yield


create = BagPlayer
