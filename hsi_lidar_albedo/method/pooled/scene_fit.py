"""The fit, which takes the paints, the light, the LiDAR's response and the levels in turn."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import scan_axis
from hsi_lidar_albedo.method.estimate import Observations
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.levels import Levels, Seen, first_levels, fit_levels, grain_of
from hsi_lidar_albedo.method.pooled.lidar.echoes import (
    Echoes,
    Response,
    echoes_of,
    first_response,
    fit_response,
)
from hsi_lidar_albedo.method.pooled.lidar.readings import Readings, pool_returns
from hsi_lidar_albedo.method.pooled.lidar.relief import find_relief
from hsi_lidar_albedo.method.pooled.lighting.light import (
    Light,
    Sources,
    light_sources,
    unveiled,
    usual_light,
)
from hsi_lidar_albedo.method.pooled.lighting.light_fit import fit_light
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings, survey
from hsi_lidar_albedo.method.pooled.paints import find_paints
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR, Bands
from hsi_lidar_albedo.method.pooled.picture.neighbours import (
    Neighbours,
    differences,
    find_neighbours,
)
from hsi_lidar_albedo.method.pooled.picture.noise import camera_noise
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels, find_superpixels
from hsi_lidar_albedo.method.pooled.pooling import Pooled, pool_shapes
from hsi_lidar_albedo.method.pooled.shapes import Shapes, spectral_shapes
from hsi_lidar_albedo.method.result import Status
from hsi_lidar_albedo.method.scan.surface import BEAM_RADIUS_RAD
from hsi_lidar_albedo.threads import side_by_side

_LEVEL_BIN = 0.2


@dataclass(frozen=True, eq=False)
class Scene:
    """The measurements, gathered by superpixel."""

    bands: Bands
    superpixels: Superpixels
    near: Neighbours
    around: Surroundings
    readings: Readings


@dataclass(frozen=True, eq=False)
class Guess:
    """What one round hands to the next."""

    light: Light
    response: Response
    echoes: Echoes
    log_shading: Array  # (n,) at the anchor
    log_radiance: Array  # (n,) likewise, with little noise; only its steps within a paint count


@dataclass(frozen=True, eq=False)
class Fit(Guess):
    paint: Array  # (n,)
    shapes: Shapes
    pooled: Pooled
    levels: Levels
    spectrum: Array  # (n, k) reflectance, with any sheen


def gather(seen: Observations, bands: Bands) -> tuple[Scene, Guess]:
    values, camera = seen.channels.values, seen.rig.camera
    noise = camera_noise(values[..., 3:], seen.status == Status.FILLED, scan_axis(seen.cube))
    superpixels = find_superpixels(values, seen.status != Status.NO_DATA, noise)

    def of_camera() -> tuple[Neighbours, Surroundings]:
        near = find_neighbours(superpixels)
        relief = find_relief(superpixels, near, seen.returns, seen.ground, camera)
        return near, survey(superpixels, near, relief, seen.panels)

    def of_lidar() -> tuple[Readings, Response]:
        readings = pool_returns(
            seen.returns, superpixels, max(1, round(BEAM_RADIUS_RAD * camera.fx))
        )
        return readings, first_response(readings)

    (near, around), (readings, response) = side_by_side(of_camera, of_lidar)
    scene, light = (
        Scene(bands, superpixels, near, around, readings),
        usual_light(len(bands.centre_nm)),
    )
    echoes = echoes_of(readings, response, len(superpixels.pixels))
    return scene, Guess(
        light,
        response,
        echoes,
        _log_anchor(scene, light) - first_levels(echoes, near),
        np.log(superpixels.brightness),
    )


def fit_scene(scene: Scene, guess: Guess) -> tuple[Fit, Fit]:
    """The fits of the last two rounds."""
    guess = replace(guess, light=_light(scene, guess, _likely_paints(scene, guess))[0])
    first = _round(scene, guess, _paints(scene, guess, priors.FIRST_LIGHT))
    second = _round(scene, first, _paints(scene, first, priors.FIRST_LIGHT))
    return second, _round(scene, second, _paints(scene, second, 1.0))


def _likely_paints(scene: Scene, guess: Guess) -> Array:
    """What the LiDAR sees as one level on one plane, however unlike the light makes its parts."""
    plane, echoes = scene.around.relief.plane, guess.echoes
    level = np.rint(echoes.log_reflectance / _LEVEL_BIN).astype(int)
    known = (plane >= 0) & (echoes.precision > (_LEVEL_BIN / 2) ** -2)
    key = np.where(known, (level - level.min()) * (plane.max() + 1) + plane, ~np.arange(len(plane)))
    return np.unique(key, return_inverse=True)[1]


def _sources(scene: Scene, guess: Guess) -> Sources:
    shading, pixels = np.exp(guess.log_shading), scene.superpixels.pixels
    return light_sources(scene.around, shading, pixels, guess.light.bounce)


def _light(scene: Scene, guess: Guess, paint: Array) -> tuple[Light, Sources]:
    sources, centre_nm = _sources(scene, guess), scene.bands.centre_nm
    light = fit_light(scene.superpixels, scene.around, sources, paint, centre_nm, guess.light)
    return light, sources


def _paints(scene: Scene, guess: Guess, light_factor: float) -> Array:
    superpixels, around, near = scene.superpixels, scene.around, scene.near
    sources = _sources(scene, guess)
    shapes = spectral_shapes(superpixels, around, sources, guess.light, scene.bands.centre_nm)
    shapes = replace(
        shapes,
        light_error=light_factor
        * shapes.light_error
        * np.hypot(1, priors.TANGLED_LIGHT / 2 * around.relief.tangled),
    )
    change = priors.BORDER_LIGHT + np.abs(differences(guess.log_shading, near)) + around.relief.turn
    return find_paints(
        shapes, guess.echoes, superpixels.pixels, around.relief, near, change.clip(max=1)
    )


def _round(scene: Scene, guess: Guess, paint: Array) -> Fit:
    superpixels, around, near = scene.superpixels, scene.around, scene.near

    def of_camera() -> tuple[Light, Shapes, Pooled]:
        light, sources = _light(scene, guess, paint)
        shapes = spectral_shapes(superpixels, around, sources, light, scene.bands.centre_nm)
        return (
            light,
            shapes,
            pool_shapes(shapes, paint, near, superpixels.pixels, around.relief.tangled),
        )

    def of_lidar() -> tuple[Array, Response, Echoes]:
        grain = grain_of(guess.echoes, guess.log_radiance, paint, near)
        response = fit_response(
            scene.readings, paint, around.relief, guess.log_radiance, grain, guess.response
        )
        return grain, response, echoes_of(scene.readings, response, len(paint))

    (light, shapes, pooled), (grain, response, echoes) = side_by_side(of_camera, of_lidar)
    log_spectrum = shapes.brightness[:, None] + pooled.place @ shapes.axes
    seen = Seen(log_spectrum[:, ANCHOR], superpixels.brightness_error**2 + shapes.blur_error**2)
    levels = fit_levels(echoes, seen, paint, grain, response.finish.variance, near, around.relief)
    log_shading = seen.log_radiance - levels.log_reflectance
    spectrum = np.exp(log_spectrum - log_shading[:, None])
    return Fit(
        light,
        response,
        echoes,
        log_shading,
        seen.log_radiance,
        paint,
        shapes,
        pooled,
        levels,
        spectrum,
    )


def _log_anchor(scene: Scene, light: Light) -> Array:
    parts = scene.superpixels.spectrum, scene.superpixels.variance, light.glare * scene.around.veil
    return np.asarray(np.log(unveiled(*(part[:, ANCHOR] for part in parts))))
