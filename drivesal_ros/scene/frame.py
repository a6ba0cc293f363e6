"""What goes into the pipeline."""

from dataclasses import dataclass, field

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Intention


@dataclass(frozen=True)
class Cloud:
    """One LiDAR sweep."""

    stamp_ns: int  # on the camera's clock
    points_m: Floats  # (N, 3) float32 in the LiDAR's frame, all finite
    base_from_lidar: Floats


@dataclass(frozen=True)
class Frame:
    """One image with all that was fresh at its stamp. None means missing or stale."""

    stamp_ns: int
    image_rgb: Pixels  # (H, W, 3)
    camera: Camera | None = None
    cloud: Cloud | None = None
    ego: EgoState = field(default_factory=EgoState)
    intention: Intention | None = None  # as the planner or driver stated it
    tracks: Agents | None = None  # the vehicle's own, in place of our detector and tracker
    camera_frame_id: str = "camera_optical"
