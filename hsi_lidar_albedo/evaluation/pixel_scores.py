"""Scores that compare lists of pixels, (n, 3), wherever in the image they lie."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import ciede2000_terms, lab, luminance
from hsi_lidar_albedo.threads import map_chunks

CHUNK_PIXELS = 16384  # fits the cache, and is too small for BLAS to start threads of its own
MEANS = ("ciede2000", "lightness_error", "chroma_error", "hue_error", "cie76", "mse", "si_mse")


def lab_of_pixels(rgb: Array) -> Array:
    return np.concatenate(map_chunks(lambda part: lab(rgb[part]), len(rgb), CHUNK_PIXELS))


def pixel_scores(true_rgb: Array, true_lab: Array, rgb: Array, scale: float) -> dict[str, float]:
    """`scale` is the least-squares one, for si-MSE."""
    luminances = np.empty((2, len(rgb)))

    def sums(part: slice) -> list[float]:
        truth, estimate, estimate_lab = true_rgb[part], rgb[part], lab(rgb[part])
        luminances[:, part] = luminance(truth), luminance(estimate)
        step = estimate_lab - true_lab[part]
        return [
            *np.einsum("ij->j", np.abs(ciede2000_terms(true_lab[part], estimate_lab))),
            np.sqrt(np.einsum("ij,ij->i", step, step)).sum(),
            np.square(estimate - truth).sum() / 3,
            np.square(np.float32(scale) * estimate - truth).sum() / 3,
        ]

    means = np.sum(map_chunks(sums, len(rgb), CHUNK_PIXELS), axis=0) / len(rgb)
    return dict(zip(MEANS, means, strict=True), luminance_correlation=correlation(luminances))


def least_squares_scale(truth: Array, estimate: Array) -> float:
    """Never negative, which would turn an inverted prediction the right way up."""
    energy = float((estimate * estimate).sum())
    return max(0.0, float((truth * estimate).sum()) / energy) if energy else 0.0


def correlation(pair: Array) -> float:
    """Pearson's. A constant estimate explains nothing, so it has 0; a constant truth has none."""
    truth_varies, estimate_varies = np.ptp(pair, axis=1) > 1e-5 * np.abs(pair).max(axis=1)
    if not (truth_varies and estimate_varies):
        return 0.0 if truth_varies else np.nan
    t, e = pair - pair.mean(axis=1, keepdims=True)
    return float(np.clip((t * e).sum() / np.sqrt((t * t).sum() * (e * e).sum()), -1, 1))
