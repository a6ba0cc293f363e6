"""What ROS adds to a frame's delay: a camera, the perception node and a subscriber, apart."""
