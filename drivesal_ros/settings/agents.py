"""Settings of the agents stage."""

from drivesal_ros.settings.group import Group, setting

DEFAULT_DETECTOR = "facebook/detr-resnet-50"


class AgentSettings(Group):
    detector: str = setting(
        DEFAULT_DETECTOR, "A transformers detection model: its name, or a folder.", min_length=1
    )
    detector_megapixels: float = setting(
        0.47,
        "The size at which the detector sees a frame; a panorama gets about twice this. "
        "Time grows in step, and so does the reach for small agents.",
        ge=0.02,
        le=4,
    )
    detect_every: int = setting(
        1,
        "Run the detector on every Nth frame that is processed, and follow agents by LiDAR "
        "between. Above 1, a new agent can be reported up to N - 1 frames later.",
        live=True,
        ge=1,
        le=10,
    )
    min_confidence: float = setting(
        0.85,
        "The detector's score that starts a track. Higher scores count for a track, and lower "
        "ones against it; those under half of this are ignored.",
        live=True,
        gt=0,
        lt=1,
    )
    max_range_m: float = setting(80.0, "Agents further away are left out.", live=True, gt=0, le=250)
    coast_s: float = setting(
        1.5, "How long a hidden agent keeps its track id.", live=True, ge=0, le=10
    )
    obstacles: bool = setting(
        True, "Report what LiDAR finds in the ego path, and the detector does not know.", live=True
    )
    obstacle_min_height_m: float = setting(
        0.3, "Lower things, such as kerbs and speed bumps, are not obstacles.", live=True, ge=0.15
    )
