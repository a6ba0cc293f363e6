"""The perception node: sensors in; saliency, ranked agents and diagnostics out."""

import time
from dataclasses import asdict
from typing import Any

from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn

from drivesal_ros.inputs.capture import Capture
from drivesal_ros.inputs.health import Finding, Severity
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role, live_topics
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.base import SettingsNode
from drivesal_ros.nodes.diagnostics import DISCOVERY_S, Diagnostics, clock_findings
from drivesal_ros.nodes.inference import SUBJECT, Inference
from drivesal_ros.nodes.outlets import Outlets
from drivesal_ros.nodes.subscriptions import Subscriptions

_REFRESH_S, _REPORT_S, _SHORTEST_WAIT_S = 0.1, 0.5, 0.02
_EXIT_PATIENCE_S = 2.0  # `ros2 launch` sends SIGTERM after five


class Perception(LifecycleNodeMixin, SettingsNode):
    """Configuring loads the networks; activating subscribes. Callbacks only queue messages."""

    live = True

    def __init__(self) -> None:
        SettingsNode.__init__(self, "perception")
        LifecycleNodeMixin.__init__(self)
        self._started_s = time.monotonic()  # discovery goes on while the networks load
        self.outlets = Outlets(self)
        self._pipeline: Any = None
        self._error: Exception | None = None
        self._active_timers: list[Any] = []
        self._diagnostics = Diagnostics(self)
        self.every(_REPORT_S, self._report)

    def begin(self) -> None:
        if self.settings.node.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._error:
                    raise self._error

    def settings_in_use(self) -> bool:
        return self._pipeline is not None

    def make_pipeline(self) -> Any:
        from drivesal_ros.pipeline import Pipeline

        return Pipeline(self.settings)

    def input_topics(self) -> dict[Role, tuple[str, ...]]:
        """A raw CAN bus is too busy for this process, so it comes by way of the can_decoder."""
        names = live_topics(self.settings)
        if names.pop(Role.CAN, None):
            names[Role.EGO] = (topics.EGO_STATE,)
        return names

    def on_configure(self, state: Any) -> Any:
        return self._attempt(self._load)

    def on_activate(self, state: Any) -> Any:
        return self._attempt(self._listen)

    def on_deactivate(self, state: Any) -> Any:
        return self._attempt(self._rest)

    def on_cleanup(self, state: Any) -> Any:
        self._rest()
        self._pipeline = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self._rest(_EXIT_PATIENCE_S)
        self.outlets.close()
        super().destroy_node()
        # rclpy leaves this, and it would keep the node's 128 MiB in /dev/shm after the exit.
        self._state_machine.destroy_when_not_in_use()

    def receive(self, role: Role, message: Any) -> None:
        self._submit(self.intake.add(role, message, self.get_clock().now().nanoseconds))
        if role is Role.CAMERA:
            self._overdue.reset()

    def _attempt(self, action: Any) -> Any:
        """rclpy would swallow a transition's exception without a word."""
        try:
            action()
            self._error = None
        except Exception as error:
            self._error = error
        return TransitionCallbackReturn.FAILURE if self._error else TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        self._pipeline = self.make_pipeline()
        self.get_logger().info(f"The networks run on {self._pipeline.device}.")

    def _listen(self) -> None:
        self._pipeline.reset()
        self.intake = Intake(self.settings, live=self.live)
        self._inputs = Subscriptions(self, self.input_topics(), self.receive)
        self.inference = Inference(self, self._pipeline, self.outlets, self.intake.health)
        # Every message ends the waits that are over. This timer does when none comes.
        self._overdue = self.every(
            max(self.settings.inputs.max_wait_s, _SHORTEST_WAIT_S), self._poll
        )
        self._active_timers = [self._overdue, self.every(_REFRESH_S, self._refresh)]

    def _rest(self, patience_s: float | None = None) -> None:
        if self._active_timers:
            while self._active_timers:
                self.destroy_timer(self._active_timers.pop())
            self._inputs.close()
            self.inference.worker.close(patience_s)
            del self.inference, self.intake

    def _refresh(self) -> None:
        for role in self._inputs.refresh():
            self.intake.expect(role)

    def _poll(self) -> None:
        if self.live:
            self._submit(self.intake.poll())

    def _submit(self, captures: list[Capture]) -> None:
        for capture in captures:
            self.inference.submit(capture)

    def _report(self) -> None:
        if not self._active_timers:
            step = "activate" if self._pipeline else "configure"
            text = f"The node is not active. Run `ros2 lifecycle set` with `{step}`."
            idle = Finding(SUBJECT, Severity.WARN, "inactive", text)
            if self._error:
                idle = Finding(SUBJECT, Severity.ERROR, "failed", str(self._error))
            self._diagnostics.publish([idle], {})
            return
        findings = [*self.intake.health.findings(), *self.inference.findings()]
        if time.monotonic() - self._started_s > DISCOVERY_S:
            findings = [*self._inputs.findings(), *clock_findings(self), *findings]
        figures = {name: asdict(tally) for name, tally in self.intake.health.inputs().items()}
        for role, topic in self._inputs.topics.items():
            figures[role.value]["topic"] = topic
        self._diagnostics.publish(findings, {SUBJECT: self.inference.figures(), **figures})


create = Perception
