"""The topics that our nodes publish, relative to their namespace."""

AGENTS = "drivesal/agents"
SALIENCY = "drivesal/saliency"
DETECTIONS = "drivesal/detections"
MARKERS = "drivesal/markers"
OVERLAY = "drivesal/overlay"
PREVIEW = "drivesal/preview"
EGO_STATE = "vehicle/state"

# Between `replay --live` and the lockstep node.
STEP = "drivesal/lockstep/step"
ANSWER = "drivesal/lockstep/answer"
END_OF_BAG = -1
