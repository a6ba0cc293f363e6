"""Ray casting: a scenario as images and LiDAR sweeps."""
