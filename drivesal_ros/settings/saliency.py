"""Settings of the saliency stage."""

from typing import Literal

from drivesal_ros.settings.group import Group, setting


class DepthSettings(Group):
    enabled: bool = setting(True, "Near things gain, up to twofold.", live=True)
    near_m: float = setting(6.0, "Nearness is this over the range, and 1 at most.", gt=0, live=True)
    model: str = setting(
        "", "A transformers depth model, by name or folder, for frames without LiDAR."
    )


class IntentSettings(Group):
    enabled: bool = setting(True, "At low speed, crossing pedestrians stand out.", live=True)
    max_speed_kmh: float = setting(
        15.0, "Above this ego speed, or at an unknown one, the stage does nothing.", ge=0, live=True
    )
    factor: float = setting(
        2.0, "The map is multiplied by this on them and divided elsewhere.", ge=1, le=100, live=True
    )
    min_probability: float = setting(
        0.5, "The crossing probability from which a pedestrian counts.", gt=0, le=1, live=True
    )
    weights: str = setting("", "A file from `drivesal train intent`; empty for the shipped one.")


class SaliencySettings(Group):
    weights: str = setting(
        "", "A file from `drivesal train saliency`, of any network; empty for the shipped one."
    )
    backbone: str = setting(
        "facebook/dinov2-small", "Where DINOv2-small's weights are: a name or a folder."
    )
    layer: Literal["sage", "gaze"] = setting(
        "sage", "`sage` is gaze with road objects and the stages; `gaze` is gaze alone."
    )
    max_width_px: int = setting(960, "The widest map to publish.", ge=16, le=8192, live=True)
    network_every: int = setting(
        1,
        "Run the network on every Nth frame that is processed, and reuse its answer between. "
        "The agent, depth and intent steps still follow every frame.",
        ge=1,
        le=10,
        live=True,
    )
    steadiness_s: float = setting(
        0.2, "Time constant that evens out small changes; 0 for none.", ge=0, le=5, live=True
    )
    agent_level: float = setting(
        0.5, "Tracked agents are at least this share of the peak; 0 for off.", ge=0, le=1, live=True
    )
    depth: DepthSettings = DepthSettings()
    intent: IntentSettings = IntentSettings()
