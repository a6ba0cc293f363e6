"""The environment that carries large frames over DDS.

The launch file imports this under the system's Python, so it needs only the standard library.
"""

from collections.abc import Mapping

from drivesal_ros.share import SHARE

# Jazzy reads the first, later releases the second.
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")

# glibc otherwise maps and faults in fresh pages for every copy of every frame.
ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(512 * 2**20),
    "MALLOC_TOP_PAD_": str(128 * 2**20),
}


def local_variables() -> dict[str, str]:
    """Shared memory alone: nothing reaches a network, whatever else is set."""
    return {
        **dict.fromkeys(_PROFILE_VARIABLES, str(SHARE / "config" / "dds_local.xml")),
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_LOCALHOST_ONLY": "",  # 1 would add UDP on loopback
    }


def vehicle_variables(present: Mapping[str, str]) -> dict[str, str]:
    """What to add to the `present` environment on a vehicle. What is set there is left alone."""
    wanted = dict(ALLOCATOR)
    # Our profile's UDP transport would undo a wish to stay on this machine.
    confined = present.get("ROS_LOCALHOST_ONLY") == "1" or present.get(
        "ROS_AUTOMATIC_DISCOVERY_RANGE"
    ) in ("LOCALHOST", "OFF")
    if not any(present.get(name) for name in _PROFILE_VARIABLES):
        profile = SHARE / "config" / ("dds_local.xml" if confined else "dds_vehicle.xml")
        wanted |= dict.fromkeys(_PROFILE_VARIABLES, str(profile))
    return {name: value for name, value in wanted.items() if not present.get(name)}
