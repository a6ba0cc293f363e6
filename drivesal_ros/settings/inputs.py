"""Settings of the inputs stage."""

from drivesal_ros.settings.group import Group


class InputSettings(Group):
    pass
