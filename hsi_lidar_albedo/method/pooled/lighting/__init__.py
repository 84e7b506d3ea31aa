"""The colour of the light on each surface."""
