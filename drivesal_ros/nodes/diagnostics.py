"""Findings and figures, to /diagnostics and to the log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from drivesal_ros.inputs.health import Finding, Severity

DISCOVERY_S = 2.0  # until then, a missing publisher may only be undiscovered


def clock_findings(node: Node) -> list[Finding]:
    """Simulated time without a clock, and a clock without simulated time."""
    simulated = node.get_parameter("use_sim_time").value
    if simulated and not node.get_clock().now().nanoseconds:
        text = (
            "use_sim_time is true, but nothing has come on /clock. "
            "Play the bag with --clock, or set use_sim_time to false."
        )
        return [Finding("clock", Severity.WARN, "no_clock", text)]
    if not simulated and node.count_publishers("/clock"):
        text = "/clock is published, but use_sim_time is false. Set it to true to follow /clock."
        return [Finding("clock", Severity.WARN, "clock_ignored", text)]
    return []


class Diagnostics:
    """One status for each subject. A fault is logged when it appears and when it clears."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: set[tuple[str, str]] = set()
        self._subjects: dict[str, None] = {}  # kept, so that a fault that clears is seen to clear

    def publish(
        self, findings: Sequence[Finding], figures: Mapping[str, Mapping[str, object]]
    ) -> None:
        """`figures` holds named values by subject; a finding's subject is its `input`."""
        faults = defaultdict(list)
        for finding in sorted(findings, key=lambda finding: -finding.level):
            faults[finding.input].append(finding)
        self._subjects |= dict.fromkeys([*figures, *faults])
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            self._status(subject, faults[subject], figures.get(subject, {}))
            for subject in self._subjects
        ]
        self._publisher.publish(message)
        self._log([finding for finding in findings if finding.level > Severity.OK])

    def _status(
        self, subject: str, findings: list[Finding], figures: Mapping[str, object]
    ) -> DiagnosticStatus:
        values = {**figures, "faults": ", ".join(f.code for f in findings if f.level)}
        return DiagnosticStatus(
            level=bytes([findings[0].level if findings else Severity.OK]),
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {subject}",
            message=" ".join(finding.text for finding in findings) or "OK",
            hardware_id="drivesal",
            values=[KeyValue(key=key, value=_text(value)) for key, value in values.items()],
        )

    def _log(self, faults: list[Finding]) -> None:
        logger = self._node.get_logger()
        for fault in faults:
            if (fault.input, fault.code) in self._logged:
                continue
            if fault.level == Severity.ERROR:  # rclpy ties each call site to one severity
                logger.error(f"{fault.input}: {fault.text}")
            else:
                logger.warning(f"{fault.input}: {fault.text}")
        now = {(fault.input, fault.code) for fault in faults}
        for subject in {subject for subject, _ in self._logged} - {subject for subject, _ in now}:
            logger.info(f"{subject}: recovered")
        self._logged = now


def _text(value: object) -> str:
    if value is None or value != value:
        return "unknown"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
