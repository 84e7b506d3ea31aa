"""The intensity and chromaticity scores of Measured Albedo in the Wild (Wu et al. 2023).

They compare mean colours of regions. Unlike the authors' reader, nothing is first cut to 8 bits.
"""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.flat_regions import largest_regions, local_contrast
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.colour import ciede2000, lab, luminance

MAX_REGIONS = 255  # MAW's label images have 8 bits
MIN_REGION_PIXELS = 50
MAX_CONTRAST = 0.12


def uniform_regions(albedo: Array) -> Array:
    """Areas of one albedo, in place of those that MAW's authors draw. -1 is no region."""
    flat = (local_contrast(albedo, blur_px=1.0) < MAX_CONTRAST) & np.isfinite(luminance(albedo))
    return largest_regions(flat, MIN_REGION_PIXELS, MAX_REGIONS)


def maw_scores(truth: Array, estimate: Array, labels: Array) -> tuple[float, float]:
    """Intensity and chromaticity, of pixels (..., 3) and their labels. NaN without regions."""
    pixels = np.bincount(labels[labels >= 0])
    if not pixels.any():
        return np.nan, np.nan
    true_rgb, rgb = (
        np.maximum(label_means(image, labels, len(pixels))[pixels > 0], 0)
        for image in (truth, estimate)
    )
    pixels, true_grey, grey = pixels[pixels > 0], true_rgb.mean(axis=1), rgb.mean(axis=1)
    scale = pixels @ (grey * true_grey) / max(pixels @ grey**2, 1e-6)
    matched = rgb * (grey * true_grey / np.maximum(grey**2, 1e-6))[:, None]
    chromaticity = ciede2000(lab(np.minimum(true_rgb, 1)), lab(np.minimum(matched, 1)))
    return (
        float(np.average((scale * grey - true_grey) ** 2, weights=pixels)),
        float(np.average(chromaticity, weights=pixels)),
    )
