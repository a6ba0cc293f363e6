"""`python -m drivesal_ros.nodes NAME [--ros-args ...]` starts a node without the `ros2` command."""

import sys

from drivesal_ros.nodes.start import start

start(sys.argv[1])
