"""Where a driver should look: SAGE-Net."""
