"""Reading recordings, whole or damaged, without ROS and without changing them."""
