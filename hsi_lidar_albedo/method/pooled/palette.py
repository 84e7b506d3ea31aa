"""Each superpixel's albedo, and how the detail inside it becomes albedo."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled.links import Links
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.noise import CameraNoise
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.threads import map_chunks


@dataclass(frozen=True, eq=False)
class Palette:
    """A pixel's albedo is its superpixel's, plus the part of its difference that is not shading."""

    albedo: Array  # (n, 3)
    photograph: Array  # (n, 3) the mean
    light: Array  # (n, 3)
    texture: Array  # (n,) the share of a difference in brightness that is albedo
    colour_detail: Array  # (n,) the share of a difference in colour that is not noise


class ColourNoise(NamedTuple):
    """Variances (n, 3) of albedo, from the camera."""

    of_mean: Array
    of_pixel: Array  # as much of it as is kept for detail


def mix_palette(
    superpixels: Superpixels,
    materials: Materials,
    links: Links,
    noise: CameraNoise,
    rgb_from_bands: Array,
    image: Array,
    shading: Array,
    tint: Array,
) -> tuple[Palette, ColourNoise]:
    """`tint` (n, k) is the light's colour."""
    # The broad bands give the tint's small correction; the photograph keeps full precision.
    untinted = superpixels.rgb + (superpixels.spectrum * (1 / tint - 1)) @ rgb_from_bands
    variance = superpixels.variance / tint**2 @ rgb_from_bands**2
    doubt = 0.1 * np.abs(untinted - superpixels.rgb)
    untinted, variance = _pool_colours(superpixels, materials, untinted, variance + doubt**2)
    albedo = untinted / shading[:, None]
    light = shading[:, None] * (tint @ rgb_from_bands).clip(0.05)
    pixel_variance = noise.variance(superpixels.spectrum) @ rgb_from_bands**2
    scatter = (
        _scatter(image, superpixels.label, superpixels.rgb)
        / np.maximum(superpixels.pixels - 1, 1)[:, None]
    )
    expected = pixel_variance.sum(axis=1, keepdims=True) * [0.6, 1.0]
    detail = 1 - expected / np.maximum(scatter, expected)
    texture = _texture_share(superpixels, links, albedo) * detail[:, 0]
    kept = ColourNoise(
        variance / shading[:, None] ** 2, pixel_variance * (detail[:, 1:] / light) ** 2
    )
    return Palette(albedo, superpixels.rgb, light, texture, detail[:, 1]), kept


def _pool_colours(
    superpixels: Superpixels, materials: Materials, rgb: Array, variance: Array
) -> tuple[Array, Array]:
    """Draw noisy colours towards their material's, as far as its members really agree."""
    material, groups = materials.of % (materials.count + 1), materials.count + 1
    level = materials.laser_value[:, None]
    colour, colour_variance = rgb / level, variance / level**2
    weight = (materials.sure * superpixels.solid)[:, None] / (colour_variance + 0.003**2) + 1e-9
    total = sum_by(material, weight, groups) + 1e-12
    mean = (sum_by(material, weight * colour, groups) / total)[material]
    excess = sum_by(material, weight * ((colour - mean) ** 2 - colour_variance), groups) / total
    spread = np.maximum(excess[material], 0) + 1 / total[material].clip(1e-6)
    spread += (colour - mean) ** 2 * (1.01 - materials.sure * superpixels.solid)[:, None]
    share = (materials.of >= 0)[:, None] * colour_variance / (colour_variance + spread)
    return rgb + share * (mean - colour) * level, variance * (1 - share)


def _texture_share(superpixels: Superpixels, links: Links, albedo: Array) -> Array:
    """The slope of log albedo against log brightness, towards the likest neighbours."""
    seen, solved = (np.log(rgb.sum(axis=1).clip(1e-5)) for rgb in (superpixels.rgb, albedo))
    step, albedo_step = (v[links.first] - v[links.second] for v in (seen, solved))
    weight, ends = step / (step**2 + 0.1**2) ** 2, np.r_[links.first, links.second]
    slope, total = (
        np.bincount(ends, np.tile(weight * s, 2), len(seen)) for s in (albedo_step, step)
    )
    return np.asarray(((slope + 0.5) / (total + 1)).clip(0, 1))


@kernel
def _scatter(image: Array, label: Array, mean: Array) -> Array:
    """(n, 2): summed squared differences from each superpixel's mean, along it and across it."""
    total = np.zeros((len(mean), 2))
    for y in range(label.shape[0]):
        for x in range(label.shape[1]):
            own = label[y, x]
            if own >= 0:
                along = _brightness_step(image[y, x], mean[own])
                for c in range(3):
                    total[own, 0] += (along * mean[own, c]) ** 2
                    total[own, 1] += (image[y, x, c] - (1 + along) * mean[own, c]) ** 2
    return total


@kernel
def _brightness_step(rgb: Array, mean: Array) -> float:
    product = rgb[0] * mean[0] + rgb[1] * mean[1] + rgb[2] * mean[2]
    return float(product / (mean[0] ** 2 + mean[1] ** 2 + mean[2] ** 2 + 1e-12) - 1)


def paint(palette: Palette, image: Array, label: Array, pixels: Array, albedo: Array) -> None:
    """Write the albedo of these row-major pixels."""
    image, label = (
        np.require(a, requirements=["C", "W"]) for a in (image, label)
    )  # one compiled type
    flat = image.reshape(-1, 3), label.ravel(), albedo.reshape(-1, 3)
    parts = (
        palette.albedo,
        palette.photograph,
        palette.light,
        palette.texture,
        palette.colour_detail,
    )
    tables = [np.array(part, order="C") for part in parts]
    map_chunks(lambda part: _paint(pixels[part], *flat, *tables), len(pixels), 65536)


@kernel
def _paint(
    pixels: Array,
    image: Array,
    label: Array,
    painted: Array,
    albedo: Array,
    photograph: Array,
    light: Array,
    texture: Array,
    colour_detail: Array,
) -> None:
    for p in pixels:
        own = label[p]
        along = _brightness_step(image[p], photograph[own])
        # What is not texture is shading, and dims the difference in colour too.
        shade = max(1 + along, 0.2) / max(1 + texture[own] * along, 0.2)
        for c in range(3):
            across = (image[p, c] - (1 + along) * photograph[own, c]) / (light[own, c] * shade)
            painted[p, c] = (
                albedo[own, c] * (1 + texture[own] * along) + colour_detail[own] * across
            )
