# Ego motion with its time, as the can_decoder node publishes it.

std_msgs/Header header
EgoState state
