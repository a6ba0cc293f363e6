"""Settings of the saliency stage."""

from drivesal_ros.settings.group import Group


class SaliencySettings(Group):
    pass
