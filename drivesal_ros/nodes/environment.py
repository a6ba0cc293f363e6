"""Finding ROS for the commands that need it. This module itself does not."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from drivesal_ros.errors import DrivesalError

_SOURCED = "DRIVESAL_SOURCED"


def has_ros() -> bool:
    """Whether rclpy and our built messages can be imported."""
    return bool(find_spec("rclpy") and find_spec("drivesal_ros.msg"))


def require_ros() -> None:
    """Call it before any work: it starts the command again if `make setup`'s ROS needs sourcing."""
    if has_ros():
        return
    script = Path(sys.prefix, "ros", "env.sh")
    if script.is_file() and _SOURCED not in os.environ:
        command = ["sh", "-c", '. "$0" && exec "$@"', str(script), sys.executable]
        os.execvpe("sh", [*command, *sys.orig_argv[1:]], {**os.environ, _SOURCED: "1"})
    raise DrivesalError(
        "This needs ROS 2 and the built drivesal_ros messages. Source your colcon workspace, "
        "or run `make setup` in a checkout and use its .venv."
    )
