"""Where the inputs come from, and how they are read and paired."""

from typing import Any, Literal

from pydantic import model_validator

from drivesal_ros.settings.group import Group, setting

UNUSED = "none"  # as a topic: leave this input out


def _topic(what: str) -> Any:
    return setting(
        "", f"{what} topic. Empty: the default name, or by type in a bag. `none`: unused."
    )


def _timeout(default_s: float) -> Any:
    return setting(default_s, "Data further than this from an image is not used.", gt=0, le=10)


class SourceSettings(Group):
    topic: str = _topic("The")
    stamps: Literal["header", "receive"] = setting(
        "header", "`receive` replaces the sensor's stamps with the time of arrival."
    )
    offset_s: float = setting(
        0.0, "Added to the stamps, to bring them onto the common clock.", ge=-4e9, le=4e9
    )
    timeout_s: float = _timeout(0.3)


class MountedSettings(SourceSettings):
    frame_id: str = setting("", "Replaces the frame in the messages' headers.")
    position_m: tuple[float, ...] = setting((), "x, y, z in the base frame, in place of TF.")
    rpy_deg: tuple[float, ...] = setting(
        (), "Roll, pitch, yaw that go with `position_m`. Zeros are level and face forward."
    )

    @model_validator(mode="after")
    def _mount_is_whole(self) -> "MountedSettings":
        if (len(self.position_m), len(self.rpy_deg)) not in ((0, 0), (3, 0), (3, 3)):
            raise ValueError("position_m needs three numbers, and so does rpy_deg beside it")
        return self


class CameraSettings(MountedSettings):
    timeout_s: float = setting(1.0, "No image for this long is an error.", gt=0)
    info_topic: str = _topic("The CameraInfo")
    encoding: str = setting("", "Replaces the encoding that a driver has labelled wrongly.")
    bit_depth: int = setting(16, "The bits in use in a 16-bit image.", ge=8, le=16)
    rectified: bool = setting(False, "Images are rectified: use CameraInfo's R and P, not K and D.")
    shares_stereo_frame: bool = setting(
        False, "The images bear the other stereo camera's frame, so the baseline in P applies."
    )
    projection: Literal["camera_info", "pinhole", "cylindrical", "strip"] = setting(
        "camera_info", "The lens comes from CameraInfo, or from the settings below."
    )
    width_px: int = setting(0, "Image width that the lens was calibrated at; 0: as received.", ge=0)
    height_px: int = setting(0, "Image height that goes with `width_px`.", ge=0)
    fx_px: float = setting(0.0, "Focal length; of a cylinder, pixels to the radian.", ge=0)
    fy_px: float = setting(0.0, "Vertical focal length; 0: the same as `fx_px`.", ge=0)
    cx_px: float = setting(-1.0, "Principal point, in a strip within each camera; -1: the centre.")
    cy_px: float = setting(-1.0, "The row of the principal point; -1: the centre.")
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = setting(
        "plumb_bob", "Of a pinhole, or of each camera in a strip."
    )
    distortion: tuple[float, ...] = setting((), "Coefficients in CameraInfo's order.", max_length=8)
    strip_yaws_deg: tuple[float, ...] = setting(
        (), "Heading of each camera in a strip, left to right. Left is positive.", max_length=16
    )
    strip_intrinsics_px: tuple[float, ...] = setting(
        (), "fx, fy, cx, cy of each camera in turn, where a strip's cameras differ."
    )

    @model_validator(mode="after")
    def _lens_is_whole(self) -> "CameraSettings":
        each = self.strip_intrinsics_px
        if self.projection == "camera_info":
            if self.fx_px or self.strip_yaws_deg:
                raise ValueError(
                    "a lens is given, so projection must be pinhole, cylindrical or strip"
                )
        elif not self.fx_px and not (each and self.projection == "strip"):
            raise ValueError(f"projection {self.projection} needs fx_px")
        if self.projection == "strip" and not self.strip_yaws_deg:
            raise ValueError("projection strip needs strip_yaws_deg")
        if each and (len(each) != 4 * len(self.strip_yaws_deg) or min(each[::4] + each[1::4]) <= 0):
            raise ValueError(
                "strip_intrinsics_px needs positive fx, fy, then cx, cy, for each camera"
            )
        if bool(self.width_px) != bool(self.height_px):
            raise ValueError("width_px and height_px go together")
        return self


class LidarSettings(MountedSettings):
    timeout_s: float = _timeout(0.12)


class EgoSettings(SourceSettings):
    speed_scale: float = setting(1.0, "Turns the topic's speed into m/s forward.")
    yaw_rate_scale: float = setting(1.0, "Turns the topic's yaw rate into rad/s to the left.")
    twist_frame: Literal["body", "world"] = setting(
        "body", "`world` for a driver that gives velocity along the map's axes."
    )
    steering_topic: str = setting("", "Autoware's SteeringReport. Empty: by type, in a bag only.")
    turn_signal_topic: str = setting(
        "", "Autoware's TurnIndicatorsReport. Empty: by type, in a bag only."
    )


class CanSettings(Group):
    topic: str = _topic("The raw CAN")
    dbc: str = setting("", "The DBC file. Once it is set, ego motion comes from CAN.")
    speed: str = setting("", "MESSAGE.SIGNAL of the speed.")
    speed_unit: str = setting("", "Replaces the DBC's unit: m/s, km/h or mph.")
    yaw_rate: str = setting("", "MESSAGE.SIGNAL of the yaw rate.")
    yaw_rate_unit: str = setting("", "Replaces the DBC's unit: rad/s or deg/s.")
    steering: str = setting("", "MESSAGE.SIGNAL of the steering angle.")
    steering_unit: str = setting("", "Replaces the DBC's unit: rad or deg.")
    steering_ratio: float = setting(
        15.0, "Steering angle over road-wheel angle; negative where right is positive."
    )
    turn_left: str = setting("", "MESSAGE.SIGNAL, or MESSAGE.SIGNAL=VALUE, of the left indicator.")
    turn_right: str = setting("", "The same for the right indicator.")
    timeout_s: float = setting(0.5, "A signal not seen for this long is unknown.", gt=0)


class IntentionSettings(SourceSettings):
    timeout_s: float = _timeout(2.0)


class TrackSettings(SourceSettings):
    timeout_s: float = _timeout(0.15)
    class_names: tuple[str, ...] = setting(
        (), "The names of class ids 0, 1, 2 and so on, where a Detection3DArray numbers them."
    )


class InputSettings(Group):
    base_frame: str = setting(
        "base_link", "The frame of all results: on the ground, x forward, z up.", min_length=1
    )
    max_wait_s: float = setting(
        0.1, "On a vehicle, the longest that an image waits for a late sensor.", ge=0, le=1
    )
    camera: CameraSettings = CameraSettings()
    lidar: LidarSettings = LidarSettings()
    ego: EgoSettings = EgoSettings()
    can: CanSettings = CanSettings()
    intention: IntentionSettings = IntentionSettings()
    tracks: TrackSettings = TrackSettings()
