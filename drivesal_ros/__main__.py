"""`python -m drivesal_ros` is the `drivesal` command."""

from drivesal_ros.cli import main

main()
