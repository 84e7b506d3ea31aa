"""Cubes that are made from the captures of one scene: moved onto the first, or one less another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import median_white, project_cube, white_of
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.threads import map_chunks

UNMOVED = np.eye(2, 3)
_ZERO, _WHITE, _CLIPPED, _MISSING = 4096, 12000, 65535, 0  # in a mixed cube's counts
_BANDS_AT_ONCE = 8


class Term(NamedTuple):
    capture: int
    weight: float  # on its counts
    from_first: Array  # (2, 3): takes a pixel's x and y in the first capture to those in this one


def packed(terms: Sequence[Term]) -> Array:
    return np.array([[term.capture, term.weight, *term.from_first.flat] for term in terms])


def unpacked(table: Array) -> list[Term]:
    return [Term(int(row[0]), float(row[1]), row[2:].reshape(2, 3)) for row in table]


def is_plain(terms: Sequence[Term]) -> bool:
    """Whether they are one capture as it stands."""
    return len(terms) == 1 and np.array_equal(terms[0].from_first, UNMOVED)


def moved(image: Array, from_first: Array, how: int = cv2.INTER_LANCZOS4) -> Array:
    """An image on the first capture's pixels."""
    if np.array_equal(from_first, UNMOVED):
        return image
    flags, size = how | cv2.WARP_INVERSE_MAP, (image.shape[1], image.shape[0])
    if image.ndim == 3 and image.shape[2] > 4:  # as many as OpenCV takes
        parts = np.split(image, range(4, image.shape[2], 4), axis=2)
        return np.dstack([moved(np.ascontiguousarray(part), from_first, how) for part in parts])
    return cv2.warpAffine(image, from_first, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def spread(flags: Array, from_first: Array) -> Array:
    """The first capture's pixels that any flagged one touches."""
    return np.asarray(moved(flags.astype(np.float32), from_first, cv2.INTER_LINEAR) > 0.1)


def mixed(cubes: Sequence[Cube], terms: Sequence[Term]) -> Cube:
    """Light adds, so a sum of captures is a capture under the sum of their lights."""
    main = cubes[terms[0].capture]
    if is_plain(terms):
        return main
    medians = [median_white(cubes[term.capture]) for term in terms]
    whites = [term.weight * median for term, median in zip(terms, medians, strict=True)]
    white = np.sum(whites, axis=0)
    rows, columns, bands = main.shape
    counts, scale = np.empty((rows, bands, columns), np.uint16), _WHITE / white.max()

    def fill(part: slice) -> None:
        total = np.full((part.stop - part.start, rows, columns), _ZERO + 0.5, np.float32)
        for term, median, own_white in zip(terms, medians, whites, strict=True):
            planes = _evened(cubes[term.capture], part, median, scale * own_white[part])
            for plane, sums in zip(planes, total, strict=True):
                sums += moved(plane, term.from_first)
        counts[:, part] = total.clip(_MISSING + 1, _CLIPPED - 1, out=total).swapaxes(0, 1)

    map_chunks(fill, bands, _BANDS_AT_ONCE)
    for term in terms:
        flags = project_cube(cubes[term.capture], np.zeros((bands, 1)))
        for where, code in ((flags.saturated, _CLIPPED), (flags.no_data, _MISSING)):
            counts[:, 0][spread(where, term.from_first)] = code
    return replace(
        main,
        counts=counts.swapaxes(1, 2),
        dark=np.full((1, 1, bands), _ZERO, np.float32),
        white=(scale * white * main.panel_reflectance).astype(np.float32).reshape(1, 1, bands),
        saturation=_CLIPPED,
        no_data=_MISSING,
    )


def _evened(cube: Cube, bands: slice, median: Array, white: Array) -> Array:
    """(bands, rows, columns): the signal, as if every element of the sensor had this white."""
    own = white_of(cube)[..., bands]
    # In a band without light, the white is noise and says nothing of the elements.
    typical = median[bands]
    strong = typical > 0.02 * median.max()
    gain = white / np.where(strong & (own > 0), own, np.where(typical == 0, np.inf, typical))
    planes = np.array(cube.counts[..., bands].transpose(2, 0, 1), np.float32, order="C")
    planes -= cube.dark[..., bands].transpose(2, 0, 1)
    planes *= gain.transpose(2, 0, 1)
    return np.nan_to_num(planes, copy=False) if cube.counts.dtype.kind == "f" else planes
