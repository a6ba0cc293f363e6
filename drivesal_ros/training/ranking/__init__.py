"""Training and scoring the joint importance-and-captioning model."""
