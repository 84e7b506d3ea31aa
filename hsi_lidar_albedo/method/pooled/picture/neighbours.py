"""Which superpixels are neighbours."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.pooled.picture.superpixels import PER_BLOCK, Superpixels


class Neighbours(NamedTuple):
    """All pairs in a block, and the likest and the largest next door."""

    first: Array  # the brighter
    second: Array
    unlike: Array  # the relative difference of their spectra, and a little for the distance


def find_neighbours(superpixels: Superpixels) -> Neighbours:
    spectrum = superpixels.spectrum
    keys = np.sort(_pairs(superpixels.slots, superpixels.pixels, spectrum, superpixels.brightness))
    first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(spectrum))
    step = spectrum.take(first, axis=0) - spectrum.take(second, axis=0)
    length = np.einsum("ij,ij->i", spectrum, spectrum)[first] + 1e-12
    unlike = np.sqrt(np.einsum("ij,ij->i", step, step) / length)
    return Neighbours(first, second, 0.02 + unlike.clip(max=0.7))


def differences(values: Array, near: Neighbours) -> Array:
    """The first's values less the second's."""
    return np.asarray(values.take(near.first, axis=0) - values.take(near.second, axis=0))


@kernel
def _pairs(slots: Array, pixels: Array, spectrum: Array, brightness: Array) -> Array:
    n = len(pixels)
    keys, count = np.empty(n * (PER_BLOCK + 8), np.int64), 0
    for row in range(slots.shape[0]):
        for column in range(slots.shape[1]):
            for own in slots[row, column]:
                for dy, dx in ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)):
                    y, x = row + dy, column + dx
                    if own < 0 or not (0 <= y < slots.shape[0] and 0 <= x < slots.shape[1]):
                        continue
                    likest, largest, least = -1, -1, np.inf
                    for other in slots[y, x]:
                        if other >= 0:
                            distance = 0.0
                            for k in range(spectrum.shape[1]):
                                distance += (spectrum[own, k] - spectrum[other, k]) ** 2
                            if distance < least:
                                likest, least = other, distance
                            if largest < 0 or pixels[other] > pixels[largest]:
                                largest = other
                    for other in slots[y, x]:
                        inner = dx == 0 and dy == 0
                        if other >= 0 and (other > own if inner else other in (likest, largest)):
                            brighter = (brightness[own], own) > (brightness[other], other)
                            keys[count] = own * n + other if brighter else other * n + own
                            count += 1
    return keys[:count]
