"""Settings of the ranking stage."""

from drivesal_ros.settings.group import Group


class RankingSettings(Group):
    pass
