"""Settings of the outputs stage."""

from drivesal_ros.settings.group import Group


class OutputSettings(Group):
    pass
