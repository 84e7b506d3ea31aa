"""Each superpixel's albedo, and how the detail inside it becomes albedo."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.colour import VISIBLE_NM
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours, differences
from hsi_lidar_albedo.method.pooled.scene_fit import Fit, Scene
from hsi_lidar_albedo.method.pooled.sheen import without_sheen
from hsi_lidar_albedo.threads import map_chunks

_MOST_SIDES = 8
_BLACK = 0.002


@dataclass(frozen=True, eq=False)
class Palette:
    """A pixel's albedo is `albedo + slope @ (its photograph - photograph)`."""

    albedo: Array  # (n, 3)
    photograph: Array  # (n, 3) the mean
    slope: Array  # (n, 3, 3)


def mix_palette(scene: Scene, fit: Fit) -> tuple[Palette, Array]:
    """The palette, and the variance (n, 3) that the camera's noise leaves in a pixel's albedo."""
    superpixels, near, to_rgb = scene.superpixels, scene.near, scene.bands.to_rgb
    rgb, pixels = superpixels.rgb, superpixels.pixels[:, None]
    light = np.mean(np.exp(fit.log_shading.T)[..., None] * (fit.shapes.tint @ to_rgb).clip(0.05), 0)
    # The picture also has any light that was subtracted from the lightings.
    fitted = np.mean([view.superpixels.rgb for view in scene.views], axis=0)
    light *= (rgb.clip(0) + _BLACK) / (fitted.clip(0) + _BLACK)
    # The broad bands give nearly all of the colour, and the photograph has the rest.
    albedo = without_sheen(fit.spectrum, fit.response.finish.coated[fit.paint]) @ to_rgb
    albedo += (rgb - superpixels.spectrum @ to_rgb) / light

    along = rgb / (np.linalg.norm(rgb, axis=1, keepdims=True) + 1e-9)
    scatter = _scatter(scene.image, superpixels.label, rgb, along) / np.maximum(pixels - 1, 1)
    noise = superpixels.variance * pixels @ to_rgb**2 + 1e-12
    expected = noise.sum(axis=1, keepdims=True) * [1 / 3, 2 / 3]
    detail = 1 - expected / np.maximum(scatter, expected)
    texture = _texture_share(rgb, albedo, near) * detail[:, 0]
    texture /= np.linalg.norm(rgb, axis=1) + np.sqrt(expected[:, 0])
    slope = (texture[:, None] * albedo)[:, :, None] * along[:, None]
    slope += (detail[:, 1:] / light)[:, :, None] * (np.eye(3) - along[:, :, None] * along[:, None])
    palette = _unmixed(scene, Palette(albedo, rgb, slope), expected[:, :1])
    return palette, np.einsum("ijk,ik->ij", palette.slope**2, noise)


def _unmixed(scene: Scene, palette: Palette, noise: Array) -> Palette:
    """The blur along an edge is a mix of its two sides, in the albedo as in the photograph."""
    superpixels, visible = scene.superpixels, scene.bands.centre_nm < VISIBLE_NM[1] + 40
    spectrum, contrast = superpixels.spectrum[:, visible].copy(), superpixels.contrast
    error = priors.BLUR * (contrast[:, None] + 2 * priors.SAME_BRIGHTNESS) * spectrum
    weight = 1 / (visible.sum() * (2 * superpixels.variance[:, visible] + error**2))
    one, other, misfit = _sides(
        scene.near.first, scene.near.second, spectrum, weight.copy(), contrast
    )
    mixed = (contrast**2 / (contrast**2 + priors.SAME_BRIGHTNESS**2) / (1 + misfit**2))[:, None]
    albedo, rgb = palette.albedo, palette.photograph
    step, albedo_step = rgb[one] - rgb[other], albedo[one] - albedo[other]
    per_step = step / ((step**2).sum(axis=1, keepdims=True) + noise)
    share = (per_step * (rgb - rgb[other])).sum(axis=1, keepdims=True).clip(0, 1)
    return Palette(
        albedo + mixed * (albedo[other] + share * albedo_step - albedo),
        rgb,
        palette.slope
        + mixed[:, None] * (albedo_step[:, :, None] * per_step[:, None] - palette.slope),
    )


def _texture_share(rgb: Array, albedo: Array, near: Neighbours) -> Array:
    """The slope of log albedo against log brightness, towards the likest neighbours."""
    step, albedo_step = (differences(np.log(v.sum(axis=1).clip(1e-5)), near) for v in (rgb, albedo))
    weight, ends = step / (step**2 + priors.SAME_BRIGHTNESS**2) ** 2, np.r_[near.first, near.second]
    slope, total = (
        np.bincount(ends, np.tile(weight * s, 2), len(rgb)) for s in (albedo_step, step)
    )
    return np.asarray(((slope + 0.5) / (total + 1)).clip(0, 1))


@kernel
def _sides(
    first: Array, second: Array, spectrum: Array, weight: Array, contrast: Array
) -> tuple[Array, Array, Array]:
    """The two purer neighbours whose mix is most like each superpixel, and the misfit."""
    count, bands = spectrum.shape
    around, found = np.empty((count, _MOST_SIDES), np.int64), np.zeros(count, np.int64)
    for p in range(len(first)):
        blurred = contrast[first[p]] > contrast[second[p]]
        own, other = (first[p], second[p]) if blurred else (second[p], first[p])
        if found[own] < _MOST_SIDES:
            around[own, found[own]] = other
            found[own] += 1
    one, another, misfit = np.arange(count), np.arange(count), np.full(count, 1e6)
    for own in range(count):
        least = np.inf
        for i in range(found[own]):
            for j in range(i):
                a, b = around[own, i], around[own, j]
                span = along = length = 0.0
                for k in range(bands):
                    step, here = spectrum[a, k] - spectrum[b, k], spectrum[own, k] - spectrum[b, k]
                    span += weight[own, k] * step**2
                    along += weight[own, k] * step * here
                    length += weight[own, k] * here**2
                share = min(max(along / (span + 1e-9), 0), 1)
                left = length - 2 * share * along + share**2 * span
                cost = left + (contrast[a] + contrast[b]) / contrast[own]
                if cost < least:
                    least, misfit[own], one[own], another[own] = cost, left, a, b
    return one, another, misfit


@kernel
def _scatter(image: Array, label: Array, mean: Array, along: Array) -> Array:
    """(n, 2): summed squared differences from each superpixel's mean, along it and across it."""
    total = np.zeros((len(mean), 2))
    for y in range(label.shape[0]):
        for x in range(label.shape[1]):
            own = label[y, x]
            if own >= 0:
                lengthwise = squared = 0.0
                for c in range(3):
                    lengthwise += (image[y, x, c] - mean[own, c]) * along[own, c]
                    squared += (image[y, x, c] - mean[own, c]) ** 2
                total[own, 0] += lengthwise**2
                total[own, 1] += squared - lengthwise**2
    return total


def painted(palette: Palette, image: Array, label: Array) -> Array:
    """(rows, columns, 3) float32; NaN where there is no superpixel."""
    parts = image, label, palette.albedo, palette.photograph, palette.slope
    image, label, *tables = (np.require(a, requirements=["C", "W"]) for a in parts)  # one type
    albedo = np.full(image.shape, np.nan, np.float32)
    map_chunks(
        lambda rows: _paint(image[rows], label[rows], albedo[rows], *tables), len(label), 128
    )
    return albedo


@kernel
def _paint(
    image: Array, label: Array, out: Array, albedo: Array, photograph: Array, slope: Array
) -> None:
    for y in range(label.shape[0]):
        for x in range(label.shape[1]):
            own = label[y, x]
            if own >= 0:
                for c in range(3):
                    value = albedo[own, c]
                    for k in range(3):
                        value += slope[own, c, k] * (image[y, x, k] - photograph[own, k])
                    out[y, x, c] = value
