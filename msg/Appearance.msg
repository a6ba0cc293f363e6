# How an agent looks: with its action, the "Which" of Rank2Tell. Zero is always unknown.

uint8 COLOUR_UNKNOWN=0
uint8 COLOUR_BLACK=1
uint8 COLOUR_WHITE=2
uint8 COLOUR_GREY=3
uint8 COLOUR_RED=4
uint8 COLOUR_ORANGE=5
uint8 COLOUR_YELLOW=6
uint8 COLOUR_GREEN=7
uint8 COLOUR_BLUE=8

uint8 LIGHT_UNKNOWN=0
uint8 LIGHT_RED=1
uint8 LIGHT_YELLOW=2
uint8 LIGHT_GREEN=3

uint8 ANSWER_UNKNOWN=0
uint8 ANSWER_NO=1
uint8 ANSWER_YES=2

uint8 SUBTYPE_UNKNOWN=0
uint8 SUBTYPE_SEDAN=1
uint8 SUBTYPE_SUV=2
uint8 SUBTYPE_VAN=3
uint8 SUBTYPE_PICKUP=4
uint8 SUBTYPE_EMERGENCY=5

uint8 AGE_UNKNOWN=0
uint8 AGE_CHILD=1
uint8 AGE_ADULT=2

uint8 colour        # COLOUR_*, of a vehicle or of a person's top
uint8 lower_colour  # COLOUR_*, of a person's trousers or skirt
uint8 light         # LIGHT_*, what a traffic light shows
uint8 facing        # ANSWER_*, whether a light or sign faces the ego car
uint8 subtype       # SUBTYPE_*, of a vehicle
uint8 age           # AGE_*, of a person
uint8 looking       # ANSWER_*, whether a person looks at the ego car
