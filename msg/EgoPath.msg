# The path that the ego car is expected to take: a line on the ground from the base frame's origin.

uint8 INTENTION_STRAIGHT=0
uint8 INTENTION_LEFT=1
uint8 INTENTION_RIGHT=2

uint8 SOURCE_DEFAULT=0      # nothing spoke for a turn
uint8 SOURCE_TOPIC=1        # an EgoIntention message
uint8 SOURCE_TURN_SIGNAL=2
uint8 SOURCE_STEERING=3     # the present curvature

uint8 intention         # INTENTION_*
uint8 intention_source  # SOURCE_*
float64[] x             # of each vertex, m
float64[] y             # m
float64[] heading       # anticlockwise from x, rad
