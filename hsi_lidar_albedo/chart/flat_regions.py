"""Connected areas of one colour: a chart's patches, and the regions of MAW's scores."""

import numpy as np

from hsi_lidar_albedo.arrays import Array


def local_contrast(rgb: Array, blur_px: float) -> Array:
    """The largest step of any channel within 3 x 3 pixels, relative to the brightness there."""
    import cv2

    smooth = cv2.GaussianBlur(
        np.nan_to_num(rgb.astype(np.float32), posinf=0, neginf=0), (0, 0), blur_px
    )
    red, green, blue = cv2.split(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))))
    brightness = np.abs(smooth @ np.full(3, 1 / 3, np.float32))
    floor = 0.02 * brightness.mean() + 1e-12  # or noise would break up all that is nearly black
    return np.asarray(np.maximum(np.maximum(red, green), blue) / (brightness + floor))


def largest_regions(flat: Array, min_pixels: int, count: int) -> Array:
    """Labels from 0, the largest connected area of `flat`, to below `count`; -1 elsewhere."""
    import cv2

    labels: Array = cv2.connectedComponents(flat.astype(np.uint8), connectivity=4)[1]
    pixels = np.bincount(labels.ravel())
    pixels[0] = 0
    kept = np.argsort(-pixels, kind="stable")[: min(count, int((pixels >= min_pixels).sum()))]
    renumbered = np.full(len(pixels), -1, np.int16)
    renumbered[kept] = np.arange(len(kept))
    return np.take(renumbered, labels)
