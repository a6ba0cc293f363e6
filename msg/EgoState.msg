# Ego motion at one instant. NaN is unknown, and turning left is positive.

uint8 TURN_SIGNAL_UNKNOWN=0
uint8 TURN_SIGNAL_OFF=1
uint8 TURN_SIGNAL_LEFT=2
uint8 TURN_SIGNAL_RIGHT=3

float64 speed      # forward, m/s
float64 yaw_rate   # rad/s
float64 steering   # of the road wheels, rad
uint8 turn_signal  # TURN_SIGNAL_*
