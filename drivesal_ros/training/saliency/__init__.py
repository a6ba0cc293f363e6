"""Training and scoring the saliency networks and the crossing model."""
