# The vehicle's own tracks at one instant. They replace the detector and the tracker.

std_msgs/Header header  # frame_id is the base frame, or one that TF connects to it
TrackedAgent[] agents   # empty means that nothing is there
