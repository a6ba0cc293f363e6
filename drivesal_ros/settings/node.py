"""Settings that only the running nodes read."""

from typing import Literal

from drivesal_ros.settings.group import Group, setting


class NodeSettings(Group):
    autostart: bool = setting(
        True, "Configure and activate at once. Turn it off under a lifecycle manager."
    )
    reliability: Literal["auto", "reliable", "best_effort"] = setting(
        "auto", "Of the subscriptions. `auto` is reliable where every publisher is.", live=True
    )
    marker_lifetime_s: float = setting(
        2.0, "Markers vanish this long after the last result.", live=True, gt=0, le=3600
    )
