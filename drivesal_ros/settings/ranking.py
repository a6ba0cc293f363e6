"""Settings of the ranking stage."""

from drivesal_ros.settings.group import Group, setting


class RankingSettings(Group):
    weights: str = setting(
        "default",
        "`default`, `generated` (learned from no third party's data), or a weight file's path.",
    )
    segmentation_model: str = setting(
        "", "A transformers model or folder for the semantic map. Unset, the agents' boxes make it."
    )
    use_rgb: bool = setting(True, "Give the network the image's features.", live=True)
    use_depth: bool = setting(True, "Give the network the depth and semantic map.", live=True)
    use_points: bool = setting(True, "Give the network the points in each box.", live=True)
    floor_time_s: float = setting(
        2.0, "An agent that meets the footprint this soon is high.", live=True, ge=0, le=8
    )
    floor_braking_mps2: float = setting(
        3.0, "An agent in our path is high if avoiding it takes harder braking.", live=True, gt=0
    )
    reaction_s: float = setting(0.5, "Time before that braking begins.", live=True, ge=0)
    hold_s: float = setting(0.5, "A level falls only after this long below it.", live=True, ge=0)
