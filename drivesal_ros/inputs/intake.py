"""The front door that the node and replay share: messages in, captures and findings out."""

import time
from collections.abc import Callable
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.calibration import calibration_from_info
from drivesal_ros.inputs.capture import Capture
from drivesal_ros.inputs.clocks import Clocks
from drivesal_ros.inputs.ego import decode_ego, decode_intention, scaled, turn_signal
from drivesal_ros.inputs.health import Health, Severity, Watch
from drivesal_ros.inputs.pairing import Pairing
from drivesal_ros.inputs.roles import WITHOUT, Role
from drivesal_ros.inputs.synchroniser import Located, Synchroniser
from drivesal_ros.inputs.tracks import TrackDecoder
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.settings import Settings

_STOPPED_S = 1.0


class Intake:
    """Takes rclpy or rosbags messages. Bad ones are counted and explained, never raised.

    With `live`, waits and watchdogs follow `steady_clock`. Otherwise nothing does, so that a bag
    gives the same captures and findings at any speed. Use it from one thread.
    """

    def __init__(
        self,
        settings: Settings,
        live: bool = False,
        steady_clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = inputs = settings.inputs
        watches = {
            role.value: Watch(_STOPPED_S, Severity.WARN, WITHOUT[role])
            for role in (Role.LIDAR, Role.EGO, Role.CAN, Role.TRACKS)
        }
        watches["camera"] = Watch(inputs.camera.timeout_s, Severity.ERROR, WITHOUT[Role.CAMERA])
        self._elapsed_s, self._received_ns = 0.0, 0
        self.health = Health(steady_clock if live else lambda: self._elapsed_s, watches)
        self._clocks = Clocks(inputs, self.health)
        self._queues = Synchroniser(inputs, steady_clock if live else None)
        self._pairing = Pairing(inputs, self._queues, self.health)
        self._tracks = TrackDecoder(inputs.tracks)
        self._can: Any = None
        self._seems_rectified = False

    def expect(self, role: Role, topic: str = "") -> None:
        """Say that a role has a publisher or a topic, so that images wait for it from the start."""
        if role is Role.CAMERA and topic:
            self._seems_rectified = "_rect" in topic
        if role is Role.CAN and self._can is None:
            from drivesal_ros.inputs.can import CanDecoder  # cantools is slow to import

            self._can = CanDecoder(self._settings.can)
            self.expect(Role.EGO)
        self._queues.expected.add(role)
        self.health.expect(role.value)

    def add(self, role: Role, message: Any, received_ns: int) -> list[Capture]:
        """Take a message, received at this time of the node's clock or the bag's."""
        self._arrive(role, received_ns)
        captures = []
        try:
            if role is Role.CAN:
                if (decoded := self._can.update(message, received_ns)) is None:
                    return []
                role, (stamp_ns, message) = Role.EGO, decoded
                self.health.received(role.value)
                stamp_ns = self._clocks.on_camera_clock(role, stamp_ns, received_ns)
            else:
                stamp_ns = self._clocks.stamp(role, message, received_ns)
            if self._queues.rewinds(role, stamp_ns):
                captures = self.flush()
                text = "Time jumped back, as when a bag loops. Queues and history were cleared."
                self.health.report(role.value, "time_jump", text)
            self._store(role, message, stamp_ns)
        except DrivesalError as error:
            self.health.reject(role.value, str(error))
        return captures + self.poll()

    def reject(self, role: Role, reason: str, received_ns: int) -> None:
        """Count a message that could not even be deserialised."""
        self._arrive(role, received_ns)
        self.health.reject(role.value, reason)

    def poll(self) -> list[Capture]:
        """The images that are ready. A live node calls this often, to end waits on time."""
        return [self._pairing.capture(image) for image in iter(self._queues.take, None)]

    def flush(self) -> list[Capture]:
        """Every image that still waits, with what there is."""
        waiting = iter(lambda: self._queues.take(force=True), None)
        return [self._pairing.capture(image) for image in waiting]

    def _arrive(self, role: Role, received_ns: int) -> None:
        # Latched messages can be older than all the rest by any time.
        if role not in (Role.TF_STATIC, Role.CAMERA_INFO):
            if self._received_ns:
                self._elapsed_s += max(received_ns - self._received_ns, 0) / 1e9
            self._received_ns = received_ns
        if role not in self._queues.expected:
            self.expect(role)
        self.health.received(role.value)

    def _store(self, role: Role, message: Any, stamp_ns: int) -> None:
        settings, queues = self._settings, self._queues
        if role is Role.CAMERA:
            if not queues.add_image(stamp_ns, _located(message, settings.camera.frame_id)):
                text = "An image was older than the one before, and was dropped. Is there a second"
                self.health.reject(role.value, f"{text} publisher on its topic?", "late")
        elif role is Role.CAMERA_INFO:
            queues.has_heard_info = True
            if settings.camera.projection == "camera_info":
                self._calibrate(message)
        elif role in (Role.TF, Role.TF_STATIC):
            queues.tree.add(message, role is Role.TF_STATIC, self._clocks.tf_shift_ns)
        else:
            value, warning = self._value(role, message)
            queues.streams[role].add(stamp_ns, value)
            if warning:
                self.health.report(role.value, "implausible", warning)

    def _calibrate(self, info: Any) -> None:
        calibration = self._pairing.calibration = calibration_from_info(info, self._settings.camera)
        if self._seems_rectified and any(calibration.distortion):
            text = "The topic's name says that its images are rectified, but D is applied to them."
            self.health.report(
                "camera", "rectified", f"{text} Set inputs.camera.rectified to true."
            )

    def _value(self, role: Role, message: Any) -> tuple[Any, str | None]:
        settings = self._settings
        if role is Role.LIDAR:
            return _located(message, settings.lidar.frame_id), None
        if role is Role.TRACKS:
            agents, warning = self._tracks.decode(message)
            return Located(_located(message).frame_id or settings.base_frame, agents), warning
        if role is Role.INTENTION:
            return decode_intention(message), None
        if role is Role.TURN_SIGNAL:
            return turn_signal(message.report), None
        if role is Role.STEERING:
            message = EgoState(steering_rad=float(message.steering_tire_angle))
        ego = message if isinstance(message, EgoState) else decode_ego(message, settings.ego)
        return scaled(ego, settings.ego)


def _located(message: Any, frame_id: str = "") -> Located:
    return Located((frame_id or message.header.frame_id).lstrip("/"), message)
