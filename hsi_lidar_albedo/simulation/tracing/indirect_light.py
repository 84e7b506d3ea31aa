"""Ambient light with its occlusion, and one bounce of the main light.

Each pixel sends a few rays of a pattern that repeats every `TILE` pixels. Averaging over whole
tiles within one face then gives a smooth estimate from many directions.
"""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.shapes import Kind, even_directions, unit
from hsi_lidar_albedo.simulation.spectra import GRID_NM, sample
from hsi_lidar_albedo.simulation.tracing.ray_caster import Hits
from hsi_lidar_albedo.simulation.tracing.world import World, irradiance_spectrum
from hsi_lidar_albedo.threads import map_chunks

TILE, RAYS_PER_PIXEL = 8, 2
BOUNCE_NM = np.array([380, 430, 470, 510, 550, 590, 630, 680, 740, 820, 900, 1050.0])


def indirect_spectra(world: World) -> Array:
    """The spectra (k, grid) that `indirect_light` weighs."""
    ambient = irradiance_spectrum(world.scene.ambient)
    if not world.scene.interreflection:
        return ambient[None]
    tents = [np.interp(GRID_NM, BOUNCE_NM, knot) for knot in np.eye(len(BOUNCE_NM))]
    return np.vstack([ambient, tents * irradiance_spectrum(world.scene.lamps[0])])


def indirect_light(world: World, seen: Hits) -> Array:
    """Weights (pixels, k) of the indirect spectra, for one hit in each pixel."""
    camera = world.scene.rig.camera
    row, column = np.divmod(np.arange(len(seen.shape)), camera.width)
    slot = np.random.default_rng(0).permutation(TILE**2)[row % TILE * TILE + column % TILE]
    directions = even_directions(TILE**2 * RAYS_PER_PIXEL).reshape(RAYS_PER_PIXEL, -1, 3)
    bounce_reflectance = sample(world.layers, BOUNCE_NM)

    def gather(pixels: slice, on_sphere: Array) -> Array:
        # A normal plus an even point on the unit sphere is spread by the cosine law.
        direction = unit(seen.normal[pixels] + on_sphere[slot[pixels]])
        hits = world.cast(seen.xyz_m[pixels], direction, seen.progress[pixels])
        # Surfaces pass on some ambient light too, so that no corner is wholly black.
        weights = [np.where(hits.shape < 0, 1.0, 0.3)]
        if world.scene.interreflection:
            lit, _ = world.direct(hits, world.scene.lamps[0])
            weights.append(np.minimum(lit, 2)[:, None] * world.blend(hits, bounce_reflectance))
        return np.column_stack(weights).astype(np.float32)

    def mean(pixels: slice) -> Array:
        return np.asarray(np.mean([gather(pixels, each) for each in directions], axis=0))

    noisy = np.concatenate(map_chunks(mean, len(slot), 16384))
    faces = _faces(world, seen).reshape(camera.height, camera.width)
    return _smooth_within(faces, noisy.reshape(*faces.shape, -1)).reshape(noisy.shape)


def _faces(world: World, seen: Hits) -> Array:
    """A label for each smooth piece of surface."""
    is_box = np.array([shape.kind == Kind.BOX for shape in world.scene.shapes])[seen.shape]
    half_size_m = np.array([shape.half_size_m for shape in world.scene.shapes])[seen.shape]
    return np.asarray(3 * seen.shape + is_box * np.abs(seen.local_m / half_size_m).argmax(axis=1))


def _smooth_within(faces: Array, image: Array) -> Array:
    tent = np.convolve(np.ones(2 * TILE), np.ones(2 * TILE))
    smooth = np.empty_like(image)
    for face in np.unique(faces):
        left, top, width, height = cv2.boundingRect((faces == face).astype(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        inside = faces[window] == face
        masked = np.dstack([image[window] * inside[..., None], inside.astype(np.float32)])
        total = cv2.sepFilter2D(masked, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)[inside]
        smooth[window][inside] = total[:, :-1] / total[:, -1:]
    return smooth
