"""The colours of the importance levels."""

# Indexed by Level: grey for none, then the paper's green, yellow and red.
LEVEL_RGB = ((160, 160, 160), (60, 200, 90), (255, 210, 40), (240, 50, 50))
