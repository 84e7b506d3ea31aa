"""Finding a ColorChecker: even, four-sided areas that lie on a lattice and have its colours.

A patch that a shadow's edge cuts is not even, so the others place it.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.flat_regions import largest_regions, local_contrast
from hsi_lidar_albedo.chart.layout import CORNERS, Chart, fit_homography, transformed
from hsi_lidar_albedo.chart.match import best_match
from hsi_lidar_albedo.groups import label_means

COARSEST_SIDE_PX = 200
ENLARGED_SIDE_PX = 1100  # smaller images are also searched at twice their size, for a far chart
CONTRASTS = (0.2, 0.1, 0.4)
MAX_REGIONS = 1500
MAX_LATTICES = 12  # tried for each size and contrast; a tiled wall has many
MIN_CELLS = 8
CELL_TOLERANCE = 0.15  # of the pitch


def find_chart(rgb: Array) -> Chart | None:
    """The chart in a linear image, at any rotation, or None."""
    import cv2

    for zoom in _zooms(max(rgb.shape[:2])):
        size = np.maximum(np.rint(np.array(rgb.shape[1::-1]) * zoom).astype(int), 1)
        way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(rgb.astype(np.float32), size.tolist(), interpolation=way)
        contrast = local_contrast(resized, blur_px=0.7)
        for limit in CONTRASTS:
            centres, spreads = _tiles(largest_regions(contrast < limit, 9, MAX_REGIONS))
            stretch = np.array(rgb.shape[1::-1]) / size
            for cells, members in _lattices(centres, spreads):
                centres_xy = (centres[members] + 0.5) * stretch - 0.5
                if chart := best_match(rgb, _placements(cells, centres_xy)):
                    return chart
    return None


def _zooms(side_px: int) -> list[float]:
    halvings = int(max(0, np.log2(side_px / COARSEST_SIDE_PX)))
    return [2.0**power for power in range(-halvings, 2 if side_px < ENLARGED_SIDE_PX else 1)]


def _tiles(labels: Array) -> tuple[Array, Array]:
    """The centres (n, 2) and covariances (n, 2, 2) of the regions that are parallelograms."""
    y, x = np.nonzero(labels >= 0)
    label, count = labels[y, x], int(labels.max()) + 1
    moments = label_means(np.column_stack([x, y, x * x, x * y, x * y, y * y]), label, count)
    centres = moments[:, :2]
    spreads = moments[:, 2:].reshape(-1, 2, 2) - centres[:, :, None] * centres[:, None]
    spreads += np.eye(2) / 12  # a pixel is a square, not a point
    narrow, wide = np.linalg.eigvalsh(spreads).T
    filled = np.bincount(label, minlength=count) / (12 * np.sqrt(narrow * wide))
    kept = (filled > 0.85) & (wide < 12 * narrow)
    return centres[kept], spreads[kept]


def _lattices(centres: Array, spreads: Array) -> Iterator[tuple[Array, Array]]:
    """Groups of like tiles on a lattice, as their whole-number cells and their indices."""
    sizes = np.linalg.det(spreads) ** 0.25
    explained = np.zeros(len(centres), int)
    found = 0
    for seed in range(len(centres)):
        if explained[seed] >= 2 or found >= MAX_LATTICES:
            continue
        alike = np.flatnonzero(np.abs(np.log(sizes / sizes[seed])) < 0.5)
        steps = _steps(centres[alike] - centres[seed], spreads[seed])
        if steps is None:
            continue
        cells, members = _grow(centres[alike] - centres[seed], steps)
        if len(members) >= MIN_CELLS:
            explained[alike[members]] += 1
            found += 1
            yield cells, alike[members]


def _steps(offsets: Array, spread: Array) -> Array | None:
    """(2, 2): the offsets to two neighbours that are at right angles on the seed's own surface."""
    face_on = offsets @ np.linalg.cholesky(np.linalg.inv(12 * spread))  # in widths of the seed
    distance = np.linalg.norm(face_on, axis=1)
    near = [index for index in np.argsort(distance)[1:7] if 1 < distance[index] < 4]
    for other in near[1:]:
        first = near[0]
        cosine = face_on[first] @ face_on[other] / (distance[first] * distance[other])
        if abs(cosine) < 0.3 and distance[other] < 1.35 * distance[first]:
            steps = offsets[[first, other]]
            return steps if np.linalg.det(steps) > 0 else steps[::-1]  # a chart is never mirrored
    return None


def _grow(offsets: Array, steps: Array) -> tuple[Array, Array]:
    """Widen from the seed ring by ring, refitting the lattice to the tiles found so far."""
    position = offsets @ np.linalg.inv(steps)
    for reach in (1, 2, 3, 4, 5, 5):
        cells = np.rint(position)
        on_lattice = (np.abs(position - cells) < CELL_TOLERANCE) & (np.abs(cells) <= reach)
        members = np.flatnonzero(on_lattice.all(axis=1))
        position = transformed(_fit(offsets[members], cells[members], cells[members]), offsets)
    return cells[members], members


def _fit(source_xy: Array, target_xy: Array, cells: Array) -> Array:
    """A homography; an affine one unless the cells spread widely enough to show perspective."""
    if len(cells) >= MIN_CELLS and np.linalg.eigvalsh(np.cov(cells.T))[0] > 0.6:
        return fit_homography(source_xy, target_xy)
    source = np.column_stack([source_xy, np.ones(len(source_xy))])
    return np.vstack([np.linalg.lstsq(source, target_xy, rcond=None)[0].T, [0, 0, 1]])


def _placements(cells: Array, centres_xy: Array) -> Iterator[Array]:
    """The chart's corners, for each way of laying it over most of the lattice's tiles."""
    for _ in range(4):
        cells = cells @ [[0, 1], [-1, 0]]
        for origin in product(range(-5, 1), range(-3, 1)):  # the seed, at (0, 0), is a patch
            on_chart = cells - origin
            covered = ((on_chart >= 0) & (on_chart <= [5, 3])).all(axis=1)
            if covered.sum() >= max(MIN_CELLS, 0.7 * min(len(cells), 24)):
                yield transformed(
                    _fit(on_chart[covered], centres_xy[covered], cells[covered]), CORNERS
                )
