"""Bell, Bala and Snavely, "Intrinsic Images in the Wild" (SIGGRAPH 2014), with its weights.

A dense CRF gives each pixel one of a few reflectances; their intensities are then moved to make the
shading smooth, and the two stages alternate.
"""

import warnings

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_matrix, diags, identity
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.experiments.dense_crf import GaussianKernel, best_labels
from hsi_lidar_albedo.progress import Track, untracked

LABELS, CRF_ROUNDS = 20, 10
KMEANS_INTENSITY_WEIGHT, KMEANS_PIXELS = 0.5, 20_000
PAIRWISE_WEIGHT, SMOOTHNESS_WEIGHT, ABSOLUTE_WEIGHT = 1e4, 2e4, 500.0
TYPICAL_SHADING = 0.5
POSITION_SD, INTENSITY_SD, CHROMATICITY_SD = 0.1, 0.1, 0.025  # position in image diagonals
SHADING_BLUR = 0.1  # in image diagonals; divided by the round's number
DARKEST = 1e-4
L1_ROUNDS, L1_CORNER = 12, 1e-3


def bell_2014(image: Array, rounds: int = 25, track: Track = untracked) -> Array:
    """Albedo of a linear RGB image. Its scale is open; the brightest thousandth is made white."""
    rows, columns, _ = image.shape
    rgb = np.maximum(image, DARKEST).reshape(-1, 3).astype(np.float32)
    intensity = rgb.mean(axis=1)
    log_image, chromaticity = np.log(intensity), rgb[:, :2] / (3 * intensity[:, None])
    diagonal = np.hypot(rows, columns)
    position = np.indices((rows, columns)).reshape(2, -1).T / diagonal
    features = position / POSITION_SD, intensity / INTENSITY_SD, chromaticity / CHROMATICITY_SD
    kernel = GaussianKernel(np.column_stack(features))
    log_reflectance, log_tint = _palette(intensity, chromaticity)
    neighbours = _neighbours(rows, columns)

    smooth_shading = None
    for done in track(range(1, rounds + 1), "rounds of Bell et al.", rounds):
        log_rgb = log_reflectance[:, None] + log_tint
        disagreement = PAIRWISE_WEIGHT * np.abs(log_rgb[:, None] - log_rgb).sum(axis=2)
        unary = _unary(log_image[:, None] - log_reflectance, smooth_shading)
        labels = best_labels(unary, disagreement, kernel, CRF_ROUNDS)
        if done == rounds:
            labels, log_reflectance = _split(labels, log_reflectance, neighbours)
        log_reflectance = _flatten_shading(log_image, labels, log_reflectance, neighbours)
        log_shading = log_image - log_reflectance[labels]
        smooth_shading = _blur(log_shading.reshape(rows, columns), SHADING_BLUR * diagonal / done)
    albedo = image / np.exp(log_shading).reshape(rows, columns, 1)
    return np.asarray(albedo / max(DARKEST, np.quantile(albedo, 0.999)))


def _palette(intensity: Array, chromaticity: Array) -> tuple[Array, Array]:
    """The log intensity and log RGB tint of each k-means cluster."""
    features = np.column_stack([KMEANS_INTENSITY_WEIGHT * intensity, chromaticity])
    random = np.random.default_rng(0)
    some = random.permutation(features)[:KMEANS_PIXELS].astype(float)
    count = min(LABELS, len(np.unique(some, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is an unused label
        centres, _ = kmeans2(some, count, iter=20, minit="++", seed=random)
    tint = 3 * np.column_stack([centres[:, 1:], 1 - centres[:, 1:].sum(axis=1)])
    log_intensity = np.log(centres[:, 0] / KMEANS_INTENSITY_WEIGHT)
    return log_intensity.astype(np.float32), np.log(np.maximum(tint, DARKEST)).astype(np.float32)


def _unary(log_shading: Array, smooth_shading: Array | None) -> Array:
    cost = ABSOLUTE_WEIGHT * np.abs(log_shading - float(np.log(TYPICAL_SHADING)))
    if smooth_shading is not None:
        cost += SMOOTHNESS_WEIGHT * np.square(log_shading - smooth_shading.reshape(-1, 1))
    return np.asarray(cost)


def _blur(image: Array, sd_px: float) -> Array:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sd_px, borderType=cv2.BORDER_REFLECT))


def _neighbours(rows: int, columns: int) -> Array:
    """(2, pairs): the pixels that touch."""
    index = np.arange(rows * columns).reshape(rows, columns)
    pairs = [index[1:], index[:-1]], [index[:, 1:], index[:, :-1]]
    return np.hstack([np.reshape(pair, (2, -1)) for pair in pairs])


def _split(labels: Array, log_reflectance: Array, neighbours: Array) -> tuple[Array, Array]:
    """Give each connected region a label of its own."""
    first, second = neighbours[:, labels[neighbours[0]] == labels[neighbours[1]]]
    links = csr_matrix((np.ones(len(first)), (first, second)), (len(labels),) * 2)
    count, regions = connected_components(links, directed=False)
    per_region = np.empty(count, np.float32)
    per_region[regions] = log_reflectance[labels]
    return regions, per_region


def _flatten_shading(
    log_image: Array, labels: Array, log_reflectance: Array, neighbours: Array
) -> Array:
    """Reflectances that minimise the absolute shading steps, by reweighted least squares."""
    pairs = neighbours[:, labels[neighbours[0]] != labels[neighbours[1]]]
    count, image_step = len(log_reflectance), log_image[pairs[0]] - log_image[pairs[1]]
    pick = identity(count, format="csr")
    difference = pick[labels[pairs[0]]] - pick[labels[pairs[1]]]
    fitted = log_reflectance.astype(float)
    for _ in range(L1_ROUNDS):
        miss = image_step - difference @ fitted
        weighted = difference.T @ diags(1 / np.maximum(np.abs(miss), L1_CORNER))
        fitted += spsolve((weighted @ difference + 1e-4 * pick).tocsc(), weighted @ miss)
    drift = np.median(fitted[labels]) - np.median(log_reflectance[labels])
    return np.asarray(fitted - drift, np.float32)
