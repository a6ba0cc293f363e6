"""What the other sensors say at an image's stamp, in the base frame."""

from dataclasses import replace

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.calibration import Calibration, calibration_from_settings
from drivesal_ros.inputs.capture import Capture, Sweep
from drivesal_ros.inputs.ego import between
from drivesal_ros.inputs.health import Health
from drivesal_ros.inputs.roles import Role
from drivesal_ros.inputs.synchroniser import Pending, Synchroniser
from drivesal_ros.inputs.tf import mount_from_settings
from drivesal_ros.inputs.tracks import moved
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL
from drivesal_ros.settings.inputs import InputSettings

_LOOKS_UP = 0.8  # the sine of an elevation at which no driving camera is mounted
_MIN_HEIGHT_M = 0.1


class Pairing:
    """Turns the synchroniser's images into captures, and says what is amiss with the mounts."""

    def __init__(self, settings: InputSettings, queues: Synchroniser, health: Health) -> None:
        self._settings, self._queues, self._health = settings, queues, health
        self._mounts = {
            Role.CAMERA: mount_from_settings(settings.camera),
            Role.LIDAR: mount_from_settings(settings.lidar),
        }
        self.calibration: Calibration | None = calibration_from_settings(settings.camera)

    def capture(self, image: Pending) -> Capture:
        """Pair an image with what the queues hold now."""
        stamp_ns, ego = image.stamp_ns, self._ego(image.stamp_ns)
        intention = self._queues.streams[Role.INTENTION].latest(stamp_ns)
        tracks = self._tracks(stamp_ns, ego)
        for role, has in (
            (Role.EGO, ego.known),
            (Role.INTENTION, intention is not None),
            (Role.TRACKS, tracks is not None),
        ):
            if has:
                self._health.paired(role.value)
        return Capture(
            stamp_ns,
            image.located.data,
            self.calibration,
            self._camera_pose(image) if self.calibration else None,
            self._sweep(stamp_ns),
            ego,
            intention,
            tracks,
            self._settings.camera,
            self._health,
        )

    def _ego(self, stamp_ns: int) -> EgoState:
        streams = self._queues.streams
        around = streams[Role.EGO].around(stamp_ns)
        ego = between(*around) if around else EgoState()
        if steering := streams[Role.STEERING].around(stamp_ns):
            ego = replace(ego, steering_rad=between(*steering).steering_rad)
        if signal := streams[Role.TURN_SIGNAL].latest(stamp_ns):
            ego = replace(ego, turn_signal=signal)
        return ego

    def _sweep(self, stamp_ns: int) -> Sweep | None:
        sample = self._queues.streams[Role.LIDAR].nearest(stamp_ns)
        if sample is None:
            return None
        pose = self._pose(Role.LIDAR, sample.value.frame_id, sample.stamp_ns)
        return None if pose is None else Sweep(sample.stamp_ns, sample.value.data, pose)

    def _tracks(self, stamp_ns: int, ego: EgoState) -> Agents | None:
        sample = self._queues.streams[Role.TRACKS].nearest(stamp_ns)
        if sample is None:
            return None
        pose = self._pose(Role.TRACKS, sample.value.frame_id, sample.stamp_ns)
        if pose is None:
            return None
        interval_s = (stamp_ns - sample.stamp_ns) / 1e9
        now_from_then = ego.later_from_earlier(interval_s)
        return moved(sample.value.data, now_from_then @ pose, interval_s if ego.known else 0.0)

    def _camera_pose(self, image: Pending) -> Floats | None:
        frame_id, base = image.located.frame_id, self._settings.base_frame
        pose = self._pose(Role.CAMERA, frame_id, image.stamp_ns)
        if pose is None:
            return None
        if self._mounts[Role.CAMERA] is not None:
            pose = pose @ BASE_FROM_OPTICAL
        elif pose[2, 2] > _LOOKS_UP:
            self._health.report(
                Role.CAMERA.value,
                "body_frame",
                f"The z axis of {frame_id!r} points up, so it is not an optical frame. It is read "
                "as x forward. Set inputs.camera.frame_id to the camera's optical frame.",
            )
            pose = pose @ BASE_FROM_OPTICAL
        if pose[2, 3] < _MIN_HEIGHT_M:
            self._health.report(
                Role.CAMERA.value,
                "height",
                f"The camera is {pose[2, 3]:.2f} m above {base!r}, which should be on the ground. "
                "Set inputs.base_frame to a frame that is, or inputs.camera.position_m.",
            )
        return pose

    def _pose(self, role: Role, frame_id: str, stamp_ns: int) -> Floats | None:
        if (mount := self._mounts.get(role)) is not None:
            return mount
        try:
            return self._queues.tree.lookup(self._settings.base_frame, frame_id, stamp_ns)
        except DrivesalError as error:
            other = (
                f", or inputs.{role.value}.position_m and rpy_deg" if role in self._mounts else ""
            )
            text = f"{error} Publish it on /tf_static, or set inputs.base_frame{other}."
            self._health.report(role.value, "no_transform", text)
            return None
