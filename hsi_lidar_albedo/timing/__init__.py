"""Which sweeps belong to a cube."""
