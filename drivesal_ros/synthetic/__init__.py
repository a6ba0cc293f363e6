"""Generated junctions for the demo, the tests and training."""
