"""From pixels and points to tracked 3D agents."""
