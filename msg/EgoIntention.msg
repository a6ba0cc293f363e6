# What the ego car is about to do, as its planner, navigation or driver states it.

uint8 INTENTION_STRAIGHT=0
uint8 INTENTION_LEFT=1
uint8 INTENTION_RIGHT=2

std_msgs/Header header  # only the stamp is read
uint8 intention         # INTENTION_*
