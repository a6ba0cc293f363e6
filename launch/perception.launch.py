"""Starts the perception, visualizer and CAN nodes, and on request a bag player and RViz."""

import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from drivesal_ros.dds import vehicle_variables
from drivesal_ros.share import SHARE
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "params_file": "A parameter file, as `drivesal replay --params` takes it.",
    "bag": "A bag to play into the nodes, at its own rate.",
    "loop": "true plays the bag again and again.",
    "rviz": "true opens RViz with a ready layout.",
    "device": "auto, cpu, cuda or cuda:N. It overrides the parameter file.",
    "namespace": "For the nodes and their relative topics.",
    "use_sim_time": "true follows /clock. By default, true with a bag and false without.",
}


def stop_on_failure(event: ProcessExited, context: LaunchContext) -> None:
    """An exception, unlike a Shutdown action, also gives the launch a non-zero exit status."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; its own message is above")


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}

    def flag(name: str, default: bool = False) -> bool:
        if given[name].lower() not in ("", "true", "false"):
            raise ValueError(f"{name} must be true or false, not {given[name]!r}")
        return given[name].lower() == "true" if given[name] else default

    def path(name: str) -> ParameterValue:
        return ParameterValue(str(Path(given[name]).expanduser().absolute()), value_type=str)

    clock = {"use_sim_time": flag("use_sim_time", default=bool(given["bag"]))}
    shared = {"namespace": given["namespace"] or None, "output": "screen"}
    shared["additional_env"] = vehicle_variables(os.environ)
    settings = {"params_file": path("params_file")} if given["params_file"] else {}
    if given["device"]:
        settings["device"] = given["device"]

    def ours(name: str, on_exit: object = None, **parameters: object) -> Node:
        values = [clock | settings | parameters]
        return Node(
            package="drivesal_ros", executable=name, parameters=values, on_exit=on_exit, **shared
        )

    started = [
        ours("perception", stop_on_failure),
        ours("visualizer"),
        ours("can_decoder", stop_on_failure),
    ]
    if given["bag"]:
        started.append(ours("bag_player", stop_on_failure, bag=path("bag"), loop=flag("loop")))
    if flag("rviz"):
        layout = ["-d", str(SHARE / "config" / "drivesal.rviz")]
        started.append(
            Node(
                package="rviz2", executable="rviz2", arguments=layout, parameters=[clock], **shared
            )
        )
    return started


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
