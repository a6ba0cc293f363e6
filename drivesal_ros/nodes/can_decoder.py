"""The can_decoder node: a raw CAN bus in, the ego state out."""

import time
from typing import Any

from drivesal_ros.inputs.health import Finding, Severity
from drivesal_ros.inputs.roles import Role, live_topics
from drivesal_ros.msg import EgoStateStamped
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.nodes.diagnostics import DISCOVERY_S, Diagnostics
from drivesal_ros.nodes.subscriptions import Subscriptions
from drivesal_ros.outputs.messages import ego_message
from drivesal_ros.outputs.typestore import build, header, serialize


class CanDecoderNode(SettingsNode):
    """Publishes one ego state for each frame that holds the speed. Without a DBC, it exits."""

    def __init__(self) -> None:
        super().__init__("can_decoder")
        self._frames = self._states = 0
        self._frame_s = self._state_s = time.monotonic()

    def begin(self) -> None:
        names = live_topics(self.settings).get(Role.CAN)
        if names is None:
            self.get_logger().info("Raw CAN is not in use (see inputs.can.dbc), so this node ends.")
            self.done = True
            return
        from drivesal_ros.inputs.can import CanDecoder  # cantools is slow to import

        self._decoder = CanDecoder(self.settings.inputs.can)
        self._outlet = self.create_publisher(EgoStateStamped, topics.EGO_STATE, 100)
        self._inputs = Subscriptions(self, {Role.CAN: names}, self._receive)
        self._diagnostics = Diagnostics(self)
        self.every(0.1, self._inputs.refresh)
        self.every(0.5, self._report)

    def _receive(self, _: Role, frame: Any) -> None:
        self._frames, self._frame_s = self._frames + 1, time.monotonic()
        if decoded := self._decoder.update(frame, self.get_clock().now().nanoseconds):
            self._states, self._state_s = self._states + 1, self._frame_s
            stamp = header(decoded[0], self.settings.inputs.base_frame)
            state = build("drivesal_ros/EgoStateStamped", stamp, ego_message(decoded[1]))
            self._outlet.publish(serialize(state))

    def _report(self) -> None:
        figures = {
            "messages": self._frames,
            "states": self._states,
            "rejected": self._decoder.rejected,
        }
        is_quiet = time.monotonic() - self._state_s > DISCOVERY_S
        findings = (self._inputs.findings() or [self._why_quiet()]) if is_quiet else []
        self._diagnostics.publish(findings, {Role.CAN.value: figures})

    def _why_quiet(self) -> Finding:
        quiet_s = time.monotonic() - self._frame_s
        if quiet_s > DISCOVERY_S / 2:
            text = f"No CAN frame for {quiet_s:.0f} s. Check the bus and its driver."
            return Finding(Role.CAN.value, Severity.WARN, "silent", text)
        speed = self.settings.inputs.can.speed
        text = (
            f"Frames arrive, but none holds {speed}. Check the bus, the DBC and inputs.can.speed."
        )
        return Finding(Role.CAN.value, Severity.WARN, "no_speed", text)


create = CanDecoderNode
