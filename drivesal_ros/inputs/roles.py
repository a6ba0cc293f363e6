"""The parts that topics play, their types and names, and what to say when one is not there."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum

from drivesal_ros.inputs.health import Finding, Severity
from drivesal_ros.settings import Settings
from drivesal_ros.settings.inputs import UNUSED


class Role(str, Enum):
    CAMERA = "camera"
    CAMERA_INFO = "camera_info"
    LIDAR = "lidar"
    EGO = "ego"
    STEERING = "steering"
    TURN_SIGNAL = "turn_signal"
    CAN = "can"
    INTENTION = "intention"
    TRACKS = "tracks"
    TF = "tf"
    TF_STATIC = "tf_static"


def _autoware(name: str) -> tuple[str, ...]:
    return f"autoware_vehicle_msgs/msg/{name}", f"autoware_auto_vehicle_msgs/msg/{name}"


# These could mean anything, so a topic of such a type is used only when it is named.
VAGUE_TYPES = ("geometry_msgs/msg/Twist", "std_msgs/msg/Float64", "std_msgs/msg/Float32")
VIDEO_TYPES = ("FFMPEGPacket", "CompressedVideo")
REPUBLISH = "Decode it with `ros2 run image_transport republish` to raw or JPEG images."

# In order of preference.
TYPES: dict[Role, tuple[str, ...]] = {
    Role.CAMERA: ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"),
    Role.CAMERA_INFO: ("sensor_msgs/msg/CameraInfo",),
    Role.LIDAR: ("sensor_msgs/msg/PointCloud2",),
    Role.EGO: (
        "drivesal_ros/msg/EgoStateStamped",
        *_autoware("VelocityReport"),
        "geometry_msgs/msg/TwistStamped",
        "geometry_msgs/msg/TwistWithCovarianceStamped",
        "nav_msgs/msg/Odometry",
        *VAGUE_TYPES,
    ),
    Role.STEERING: _autoware("SteeringReport"),
    Role.TURN_SIGNAL: _autoware("TurnIndicatorsReport"),
    Role.CAN: ("can_msgs/msg/Frame",),
    Role.INTENTION: ("drivesal_ros/msg/EgoIntention",),
    Role.TRACKS: ("drivesal_ros/msg/TrackedAgentArray", "vision_msgs/msg/Detection3DArray"),
    Role.TF: ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"),
    Role.TF_STATIC: ("tf2_msgs/msg/TFMessage",),
}

DEFAULT_TOPICS: dict[Role, tuple[str, ...]] = {
    Role.CAMERA: ("camera/image_raw", "camera/image_raw/compressed"),
    Role.CAMERA_INFO: ("camera/camera_info",),
    Role.LIDAR: ("lidar/points",),
    Role.EGO: ("vehicle/state", "vehicle/twist", "vehicle/odometry"),
    Role.STEERING: (),
    Role.TURN_SIGNAL: (),
    Role.CAN: ("can/frames",),
    Role.INTENTION: ("vehicle/intention",),
    Role.TRACKS: ("tracks",),
    Role.TF: ("/tf",),
    Role.TF_STATIC: ("/tf_static",),
}

TOPIC_SETTINGS: dict[Role, str] = {
    Role.CAMERA: "inputs.camera.topic",
    Role.CAMERA_INFO: "inputs.camera.info_topic",
    Role.LIDAR: "inputs.lidar.topic",
    Role.EGO: "inputs.ego.topic",
    Role.STEERING: "inputs.ego.steering_topic",
    Role.TURN_SIGNAL: "inputs.ego.turn_signal_topic",
    Role.CAN: "inputs.can.topic",
    Role.INTENTION: "inputs.intention.topic",
    Role.TRACKS: "inputs.tracks.topic",
}

WITHOUT = {
    Role.CAMERA: "There are no results",
    Role.CAMERA_INFO: "Ranges are unknown",
    Role.LIDAR: "Ranges are estimated from the image",
    Role.EGO: "Ego speed and ground velocities are unknown",
    Role.CAN: "Ego speed and ground velocities are unknown",
    Role.TRACKS: "The detector stands in",
}


def named_topic(role: Role, settings: Settings) -> str:
    """The topic that the settings give a role: a name, `UNUSED`, or empty."""
    if role is Role.CAN and not settings.inputs.can.dbc:
        return UNUSED
    if role is Role.CAMERA_INFO and settings.inputs.camera.projection != "camera_info":
        return UNUSED
    if role not in TOPIC_SETTINGS:
        return ""
    _, group, name = TOPIC_SETTINGS[role].split(".")
    return getattr(getattr(settings.inputs, group), name)


def info_topic_beside(image_topic: str) -> str:
    """Where image_transport puts the CameraInfo of an image topic."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


def live_topics(settings: Settings) -> dict[Role, tuple[str, ...]]:
    """The names under which a node looks for each role that is in use."""
    defaults = dict(DEFAULT_TOPICS)
    if camera := settings.inputs.camera.topic:
        defaults[Role.CAMERA_INFO] = (info_topic_beside(camera),)
    topics = {}
    for role in Role:
        name = named_topic(role, settings)
        if name != UNUSED and (name or defaults[role]):
            topics[role] = (name,) if name else defaults[role]
    return topics


def diagnose_topic(
    role: Role,
    names: Sequence[str],
    graph: Mapping[str, Sequence[str]],
    absent: str = "Nothing publishes",
) -> Finding | None:
    """Why none of `names` can serve a role, given the types of each topic that is published.

    None if one can, or if the role is optional and was never pointed anywhere.
    """
    present = [name for name in names if graph.get(name)]
    if any(kind in TYPES[role] for name in present for kind in graph[name]):
        return None
    level = Severity.ERROR if role is Role.CAMERA else Severity.WARN
    fitting = [kind for kind in TYPES[role] if kind not in VAGUE_TYPES]
    setting = TOPIC_SETTINGS.get(role, "a remapping")
    others = [
        name for name, kinds in graph.items() if set(kinds) & set(fitting) and not is_ours(name)
    ]
    videos = [name for name, kinds in graph.items() if any(map(_is_video, kinds))]
    if others:
        step = f"Set {setting} to one of {listed(others)}."
    elif role is Role.CAMERA and videos:
        step = f"{listed(videos)} holds video packets, which are not read. {REPUBLISH}"
    elif role is Role.CAMERA_INFO:
        step = "Publish one, or give the lens with inputs.camera.projection and fx_px."
    else:
        kinds = dict.fromkeys(kind.rpartition("/")[2] for kind in fitting)
        step = f"No topic has a type that fits ({', '.join(kinds)}): check the driver."
    if present:
        text = f"{present[0]} is a {_short(graph[present[0]][0])}, the wrong type for {role.value}."
        return Finding(role.value, level, "wrong_type", f"{text} {step}")
    is_default = any(name.endswith(DEFAULT_TOPICS[role]) for name in names)
    if is_default and (role not in WITHOUT or role is Role.TRACKS):
        return None
    loss = f" {WITHOUT[role]}." if role in WITHOUT else ""
    text = f"{absent} {' or '.join(names)}.{loss} {step}"
    return Finding(role.value, level, "no_publisher", text)


def is_ours(topic: str) -> bool:
    """Whether a topic is one of this package's outputs."""
    return "/drivesal/" in f"/{topic}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, the first few of a long list."""
    names = sorted(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _short(type_name: str) -> str:
    return type_name.replace("/msg/", "/")


def _is_video(type_name: str) -> bool:
    name = type_name.rpartition("/")[2]
    return name in VIDEO_TYPES or type_name.startswith("theora")
