# The answer for one camera frame. It is published for every frame, also with no agents.

uint8 FORMAT_VERSION=1

std_msgs/Header header  # the image's stamp, and the vehicle's base frame
uint8 format_version    # FORMAT_VERSION of the writer; it rises when a field's meaning changes
RankedAgent[] agents    # in rank order

string camera_frame_id  # of the image that the boxes refer to
uint32 image_width      # px
uint32 image_height     # px

# The inputs that this frame had. One that was missing or stale is false.
bool has_calibration
bool has_lidar
bool has_ego
bool has_tracks  # the agents are the vehicle's own tracks

EgoState ego  # at the image's stamp
EgoPath path

string[] stages     # of the pipeline, in order
float64[] stage_ms  # the time that each took
