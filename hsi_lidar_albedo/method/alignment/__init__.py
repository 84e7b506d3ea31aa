"""Laying the LiDAR's edges on the image's."""
