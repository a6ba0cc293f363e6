# One of the vehicle's own tracks, in the frame of its array's header.

uint8 CLASS_OTHER=0
uint8 CLASS_CAR=1
uint8 CLASS_TRUCK=2
uint8 CLASS_BUS=3
uint8 CLASS_MOTORCYCLIST=4
uint8 CLASS_CYCLIST=5
uint8 CLASS_PEDESTRIAN=6
uint8 CLASS_TRAFFIC_LIGHT=7
uint8 CLASS_STOP_SIGN=8

int64 track                     # the same in every frame, and unique within one
uint8 agent_class               # CLASS_*
float64 confidence 1.0          # in [0, 1]
geometry_msgs/Point position    # the box centre, m
geometry_msgs/Vector3 size      # length, width and height, m; zero or NaN is unknown
float64 yaw                     # the direction of the length, anticlockwise from x, rad; NaN is unknown
bool has_velocity               # if false, the velocity is estimated from the positions
geometry_msgs/Vector3 velocity  # over the ground, along the frame's axes, m/s; z is not read
Appearance appearance           # fill what you know
