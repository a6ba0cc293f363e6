"""Running networks fast on the chosen device."""
