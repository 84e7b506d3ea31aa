"""Group the pixels of each small block into a few superpixels of nearly one spectrum."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.picture.noise import CameraNoise
from hsi_lidar_albedo.threads import map_chunks

PER_BLOCK = 6
_BLOCKS_ACROSS = 64
_SPLIT = 5.0


@dataclass(frozen=True, eq=False)
class Superpixels:
    label: Array  # (rows, columns) int32, -1 for an unusable pixel
    block_px: int
    slots: Array  # (block rows, block columns, PER_BLOCK): each block's superpixels, then -1
    block: Array  # (n, 2) row and column of the block
    centre: Array  # (n, 2) row and column, in blocks
    pixels: Array  # (n,)
    rgb: Array  # (n, 3) mean photograph
    spectrum: Array  # (n, k) mean broad bands
    variance: Array  # (n, k) of that mean
    brightness: Array  # (n,) a low-noise mean over the bands, above zero
    brightness_error: Array  # (n,) relative
    contrast: Array  # (n,) relative, with the pixels around: high in the blur along an edge
    oxygen: Array  # (n, 2) see `oxygen_bands`
    oxygen_variance: Array  # (n,) of their difference


def find_superpixels(values: Array, usable: Array, noise: CameraNoise) -> Superpixels:
    """`values` is (rows, columns, 3 + k + 2): the photograph, the broad bands and oxygen's two."""
    rows, columns = usable.shape
    block_px = max(4, round(math.sqrt(rows * columns) / _BLOCKS_ACROSS))
    grid = (-(-rows // block_px), -(-columns // block_px), PER_BLOCK)
    weight = _band_weights(noise)
    slot = np.full(usable.shape, -1, np.int32)
    pixels, mean = np.zeros(grid), np.zeros((*grid, values.shape[2]), np.float32)
    model = np.array(
        [weight, noise.shot, noise.dark, 0 * weight + priors.SUPERPIXEL_STEP], np.float32
    )
    map_chunks(
        lambda part: _cluster(
            values, usable, model, block_px, part.start, part.stop, slot, pixels, mean
        ),
        grid[0],
        4,
    )
    used = pixels > 0
    slots = np.where(used, np.cumsum(used).reshape(grid) - 1, -1).astype(np.int32)
    label = np.append(slots, np.int32(-1))[slot]
    mean, pixels = mean[used].astype(np.float64), pixels[used]
    seen = _seen(mean, pixels, noise)
    noise_level = seen["brightness"] * seen["brightness_error"]
    contrast = _contrast(label, seen["rgb"], seen["brightness"], noise_level) / pixels
    centre = np.column_stack([np.bincount(label[usable], at) for at in np.nonzero(usable)])
    centre = centre / (block_px * pixels[:, None])
    block = np.argwhere(used)[:, :2]
    return Superpixels(label, block_px, slots, block, centre, pixels, contrast=contrast, **seen)


def under_light(
    superpixels: Superpixels, values: Array, unusable: Array, noise: CameraNoise
) -> Superpixels:
    """The same superpixels in another picture. One with unusable pixels there says nothing."""
    label, pixels = superpixels.label, superpixels.pixels
    seen = _seen(label_means(values, label, len(pixels)), pixels, noise)
    spoilt = np.bincount(label[unusable & (label >= 0)], minlength=len(pixels)) > 0
    seen["variance"][spoilt] += seen["spectrum"][spoilt] ** 2
    seen["brightness_error"][spoilt] = 1
    return replace(superpixels, **seen)


def _band_weights(noise: CameraNoise) -> Array:
    weight = 1 / np.sqrt(noise.variance(np.full(len(noise.dark), 0.1)) + 1e-7)
    return np.asarray(weight / weight.sum())


def _seen(mean: Array, pixels: Array, noise: CameraNoise) -> dict[str, Any]:
    """The fields that depend on the light."""
    spectrum, weight = mean[:, 3:], _band_weights(noise)
    variance = noise.variance(spectrum, pixels[:, None])
    error = np.sqrt(variance @ weight**2)
    brightness = np.maximum(spectrum @ weight, error + 1e-6)
    return {
        "rgb": mean[:, :3].copy(),
        "spectrum": spectrum[:, :-2].copy(),
        "variance": variance[:, :-2].copy(),
        "brightness": brightness,
        "brightness_error": error / brightness,
        "oxygen": spectrum[:, -2:],
        "oxygen_variance": variance[:, -2:].sum(axis=1),
    }


@kernel
def _cluster(
    values: Array,
    usable: Array,
    model: Array,
    block_px: int,
    first_row: int,
    stop_row: int,
    slot: Array,
    pixels: Array,
    mean: Array,
) -> None:
    """In each block, the pixel that fits worst founds a new group, until all fit."""
    size = block_px * block_px
    members, places = np.empty((size, values.shape[2]), np.float32), np.empty((size, 2), np.int64)
    group, misfit = np.zeros(size, np.int64), np.empty(size, np.float32)
    inverse = np.empty(model.shape[1], np.float32)
    for block_row in range(first_row, stop_row):
        for block_column in range(pixels.shape[1]):
            n = 0
            for y in range(block_row * block_px, min((block_row + 1) * block_px, len(values))):
                left = block_column * block_px
                for x in range(left, min(left + block_px, values.shape[1])):
                    if usable[y, x]:
                        for k in range(values.shape[2]):
                            members[n, k] = values[y, x, k]
                        places[n, 0], places[n, 1], group[n] = y, x, 0
                        n += 1
            centres, counts = mean[block_row, block_column], pixels[block_row, block_column]
            for groups in range(1, PER_BLOCK + 1):
                _average(members[:n], group, centres, counts)
                misfit[:] = np.inf
                for g in range(groups):
                    if counts[g]:
                        _attract(members[:n], centres[g], g, model, inverse, group, misfit)
                if n == 0 or groups == PER_BLOCK or misfit[:n].max() < _SPLIT:
                    break
                _attract(
                    members[:n], members[misfit[:n].argmax()], groups, model, inverse, group, misfit
                )
            _average(members[:n], group, centres, counts)
            base = (block_row * pixels.shape[1] + block_column) * PER_BLOCK
            for i in range(n):
                slot[places[i, 0], places[i, 1]] = base + group[i]


@kernel
def _average(members: Array, group: Array, centres: Array, counts: Array) -> None:
    centres[:], counts[:] = 0, 0
    for i in range(len(members)):
        centre, member = centres[group[i]], members[i]
        counts[group[i]] += 1
        for k in range(len(member)):
            centre[k] += member[k]
    for g in range(len(counts)):
        for k in range(centres.shape[1]):
            centres[g, k] /= max(counts[g], 1)


@kernel
def _attract(
    members: Array, centre: Array, g: int, model: Array, inverse: Array, group: Array, misfit: Array
) -> None:
    """Move to group `g` the members that fit its centre better than their own."""
    weight, spectrum = model[0], centre[3:]
    level, level_variance = np.float32(0), np.float32(1e-14)
    for k in range(len(weight)):
        level += weight[k] * spectrum[k]
    for k in range(len(weight)):
        variance = model[1, k] * max(spectrum[k], 0) + model[2, k]
        level_variance += weight[k] ** 2 * variance
        inverse[k] = 1 / (len(weight) * (variance + (model[3, 0] / 2 * level) ** 2))
    for i in range(len(members)):
        member, own, shape = members[i, 3:], np.float32(0), np.float32(0)
        for k in range(len(weight)):
            own += weight[k] * member[k]
        scale = own * level / (level * level + level_variance)
        for k in range(len(weight)):
            shape += inverse[k] * (member[k] - scale * spectrum[k]) ** 2
        allowed = 3 * level_variance + (model[3, 0] * (own + level) / 2) ** 2
        total = shape + (own - level) ** 2 / allowed
        if total < misfit[i]:
            group[i], misfit[i] = g, total


@kernel
def _contrast(label: Array, rgb: Array, brightness: Array, noise: Array) -> Array:
    """Summed over each superpixel: how far the pixels beside one differ from it, relatively."""
    total = np.zeros(len(brightness))
    rows, columns = label.shape
    for y in range(rows):
        for x in range(columns):
            own, most = label[y, x], 0.0
            if own < 0:
                continue
            for other in (label[max(y - 1, 0), x], label[min(y + 1, rows - 1), x],
                          label[y, max(x - 1, 0)], label[y, min(x + 1, columns - 1)]):  # fmt: skip
                if other != own:
                    seen = max(
                        abs(rgb[other, 0] - rgb[own, 0]),
                        abs(rgb[other, 1] - rgb[own, 1]),
                        abs(rgb[other, 2] - rgb[own, 2]),
                    )
                    seen /= max(rgb[own, 0], rgb[own, 1], rgb[own, 2], 0) + noise[own]
                    most = max(most, seen, abs(brightness[other] / brightness[own] - 1))
            total[own] += min(most, 2)
    return total
