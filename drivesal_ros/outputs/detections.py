"""Agents as vision_msgs, for tools that do not know our messages."""

import math
from typing import Any

import numpy as np

from drivesal_ros.outputs.messages import vector
from drivesal_ros.outputs.typestore import build, header
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.result import Result
from drivesal_ros.scene.vocabulary import AgentClass


def pose(position_m: Floats, yaw_rad: float = 0.0) -> Any:
    """An upright geometry_msgs/Pose. An unknown yaw lies along x."""
    half_rad = 0.0 if math.isnan(yaw_rad) else yaw_rad / 2
    turn = build("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(half_rad), math.cos(half_rad))
    return build("geometry_msgs/Pose", vector(position_m, "geometry_msgs/Point"), turn)


def detections_message(result: Result, base_frame: str = "base_link") -> Any:
    """A vision_msgs/Detection3DArray of the agents that have a position, in rank order."""
    agents, stamp = result.ranking.agents, header(result.stamp_ns, base_frame)
    sizes_m = agents.sizes_or_typical_m()
    detections = []
    for row in np.flatnonzero(np.isfinite(agents.position_m).all(axis=1)):
        centre = pose(agents.position_m[row], agents.yaw_rad[row])
        label, confidence = AgentClass(agents.kind[row]).label, float(agents.confidence[row])
        hypothesis = build(
            "vision_msgs/ObjectHypothesisWithPose",
            build("vision_msgs/ObjectHypothesis", label, confidence),
            build("geometry_msgs/PoseWithCovariance", centre, np.zeros(36)),
        )
        box = build("vision_msgs/BoundingBox3D", centre, vector(sizes_m[row]))
        track = str(agents.track[row])
        detections.append(build("vision_msgs/Detection3D", stamp, [hypothesis], box, track))
    return build("vision_msgs/Detection3DArray", stamp, detections)
