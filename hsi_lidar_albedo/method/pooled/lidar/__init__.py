"""What the returns say: the scene's shape, and each surface's echo."""
