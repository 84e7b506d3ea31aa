"""What changed between two captures, beyond what another light can do."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import median_white, project_cube
from hsi_lidar_albedo.method.camera.mixing import UNMOVED, moved
from hsi_lidar_albedo.method.cube import Cube

_CENTRES_NM, _HALF_WIDTH_NM = np.r_[440:700:30, 730, 790, 850], 15.0
_LEAST_LIGHT = 0.04  # of the white's peak, for a band to be compared
_CELLS_ACROSS = 128
_BLACK = 0.005  # of white
# Root mean square changes of a log spectrum. Where the light changes more, so may its colour.
_BY_LIGHT, _BY_SHADE = 0.13, 0.12


def changed_pixels(first: Cube, other: Cube, other_on_first: Array) -> Array:
    """(rows, columns) bool. A thing of the same hue as what it hides passes for a shadow."""
    inside = np.abs(first.wavelength_nm[:, None] - _CENTRES_NM) <= _HALF_WIDTH_NM
    weights = inside / np.maximum(inside.sum(axis=0), 1)
    whites = np.array([median_white(cube) for cube in (first, other)])
    lit = (whites @ weights > _LEAST_LIGHT * whites.max(axis=1, keepdims=True)).all(axis=0)
    rows, columns, _ = first.shape
    if lit.sum() < 4:
        return np.zeros((rows, columns), bool)
    before, after = (project_cube(cube, weights[:, lit]) for cube in (first, other))
    step = max(1, round(np.sqrt(rows * columns) / _CELLS_ACROSS))
    cells = max(1, columns // step), max(1, rows // step)

    def coarse(values: Array, from_first: Array) -> Array:
        return cv2.resize(
            moved(values, from_first, cv2.INTER_LINEAR), cells, interpolation=cv2.INTER_AREA
        )

    places = (before, UNMOVED), (after, other_on_first)
    levels = [np.log(coarse(seen.values, place).clip(0) + _BLACK) for seen, place in places]
    unseen = [coarse((s.saturated | s.no_data).astype("f4"), place) > 0.01 for s, place in places]
    ratio = levels[1] - levels[0]
    ratio = ratio - np.median(ratio, axis=(0, 1))
    # A light may be brighter, and warmer or cooler.
    of_light = np.vander(_CENTRES_NM[0] / _CENTRES_NM[lit], 2)
    left = (ratio - ratio @ of_light @ np.linalg.pinv(of_light)).std(axis=2)
    changed = (left > _BY_LIGHT + _BY_SHADE * np.abs(ratio.mean(axis=2))) & ~np.any(unseen, axis=0)
    changed = cv2.erode(changed.astype(np.uint8), np.ones((2, 2)))  # an edge alone is no thing
    changed = cv2.dilate(changed, np.ones((4, 4)), anchor=(1, 1))
    return np.asarray(cv2.resize(changed, (columns, rows), interpolation=cv2.INTER_NEAREST) > 0)
