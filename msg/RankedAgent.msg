# One road agent: how much it matters, and why. Geometry is in the frame of its array's header.
# An unknown number is NaN, never zero. Fields are grouped by the questions of Rank2Tell.

uint8 CLASS_OTHER=0
uint8 CLASS_CAR=1
uint8 CLASS_TRUCK=2
uint8 CLASS_BUS=3
uint8 CLASS_MOTORCYCLIST=4
uint8 CLASS_CYCLIST=5
uint8 CLASS_PEDESTRIAN=6
uint8 CLASS_TRAFFIC_LIGHT=7
uint8 CLASS_STOP_SIGN=8

uint8 LEVEL_NONE=0
uint8 LEVEL_LOW=1
uint8 LEVEL_MEDIUM=2
uint8 LEVEL_HIGH=3

uint8 ACTION_UNKNOWN=0
uint8 ACTION_STOPPED=1
uint8 ACTION_MOVING=2
uint8 ACTION_CROSSING=3
uint8 ACTION_WALKING_TO_CROSS=4

uint8 LANE_UNKNOWN=0
uint8 LANE_EGO=1
uint8 LANE_LEFT_NEIGHBOUR=2
uint8 LANE_RIGHT_NEIGHBOUR=3
uint8 LANE_LEFT_OTHER=4
uint8 LANE_RIGHT_OTHER=5
uint8 LANE_BEHIND=6

uint8 DIRECTION_UNKNOWN=0
uint8 DIRECTION_NONE=1
uint8 DIRECTION_TOWARDS=2
uint8 DIRECTION_AWAY=3

uint8 RESPONSE_UNKNOWN=0
uint8 RESPONSE_NONE=1
uint8 RESPONSE_SLOWING_DOWN=2
uint8 RESPONSE_STOPPING=3
uint8 RESPONSE_YIELDING=4
uint8 RESPONSE_FOLLOWING=5

# What
int64 track               # the same from frame to frame
uint8 agent_class         # CLASS_*
float64 confidence        # that the agent exists, in [0, 1]
uint32 rank               # 1 is the most important in this frame
uint8 level               # LEVEL_*
float64 score             # in [0, 1], comparable across frames
float64[4] probabilities  # of each level, indexed by LEVEL_*
bool by_floor             # the safety floor, not the network, made the level high

# Which
Appearance appearance
uint8 action  # ACTION_*

# Where
geometry_msgs/Point position             # the box centre, m
bool range_estimated                     # placed from the image, not from LiDAR points
geometry_msgs/Vector3 size               # length, width and height, m
float64 yaw                              # the direction of the length, anticlockwise from x, rad
geometry_msgs/Vector3 velocity           # over the ground, m/s; z is zero; needs the ego speed
geometry_msgs/Vector3 relative_velocity  # less the ego car's, m/s; z is zero
float64 velocity_std                     # one standard deviation, m/s
float64[4] box                           # left, top, right, bottom in the source image, px
uint8 lane                               # LANE_*, relative to the ego path
uint8 direction                          # DIRECTION_*, of its own motion as the ego car sees it

# How
uint8 response             # RESPONSE_*, what the agent asks of the ego car
float64 time_to_collision  # at present velocities, s; infinite if they do not meet
float64 braking            # the deceleration that avoids the agent, m/s^2

# Why
string caption  # empty exactly where the level is none
