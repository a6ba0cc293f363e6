"""The ego car's shape and abilities."""

from drivesal_ros.settings.group import Group, setting


class VehicleSettings(Group):
    front_m: float = setting(2.2, "From `base_link` forward to the front bumper.", gt=0)
    rear_m: float = setting(2.2, "From `base_link` back to the rear bumper.", ge=0)
    width_m: float = setting(1.8, "Width of the footprint.", gt=0)
    wheelbase_m: float = setting(2.7, "Turns a steering angle into a curvature.", gt=0)
    lane_width_m: float = setting(3.5, "Width of the lanes laid along the ego path.", gt=0)
