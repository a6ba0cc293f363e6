"""Settings of the agents stage."""

from drivesal_ros.settings.group import Group


class AgentSettings(Group):
    pass
