"""Running and scoring recorded drives."""
