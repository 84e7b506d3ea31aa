"""The fit, which takes the paints, the light, the LiDAR's response and the levels in turn."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import scan_axis
from hsi_lidar_albedo.method.estimate import Lighting, Observations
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
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief, find_relief
from hsi_lidar_albedo.method.pooled.lighting.light import (
    Light,
    Sources,
    light_sources,
    unveiled,
    usual_light,
)
from hsi_lidar_albedo.method.pooled.lighting.light_fit import fit_lights
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings, survey
from hsi_lidar_albedo.method.pooled.paints import find_paints
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR, Bands
from hsi_lidar_albedo.method.pooled.picture.neighbours import (
    Neighbours,
    differences,
    find_neighbours,
)
from hsi_lidar_albedo.method.pooled.picture.noise import camera_noise
from hsi_lidar_albedo.method.pooled.picture.superpixels import (
    Superpixels,
    find_superpixels,
    under_light,
)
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
    image: Array  # (rows, columns, 3) the mean of the captures' photographs
    superpixels: Superpixels  # of that mean
    near: Neighbours
    relief: Relief
    views: list[Surroundings]  # one for each lighting
    readings: Readings


@dataclass(frozen=True, eq=False)
class Guess:
    """What one round hands to the next."""

    lights: list[Light]
    response: Response
    echoes: Echoes
    log_shading: Array  # (n, lightings) at the anchor
    log_radiance: Array  # (n,) of their mean, with little noise; only steps within a paint count


@dataclass(frozen=True, eq=False)
class Fit(Guess):
    paint: Array  # (n,)
    shapes: Shapes
    pooled: Pooled
    levels: Levels
    spectrum: Array  # (n, k) reflectance, with any sheen


def gather(seen: Observations, bands: Bands) -> tuple[Scene, Guess]:
    camera, (image, superpixels, lit) = seen.rig.camera, _pictures(seen)

    def of_camera() -> tuple[Neighbours, list[Surroundings]]:
        near = find_neighbours(superpixels)
        relief = find_relief(superpixels, near, seen.returns, seen.ground, camera)
        pairs = zip(lit, seen.lightings, strict=True)
        return near, [survey(own, near, relief, lighting.panels) for own, lighting in pairs]

    def of_lidar() -> tuple[Readings, Response]:
        readings = pool_returns(
            seen.returns, superpixels, max(1, round(BEAM_RADIUS_RAD * camera.fx))
        )
        return readings, first_response(readings)

    (near, views), (readings, response) = side_by_side(of_camera, of_lidar)
    echoes = echoes_of(readings, response, len(superpixels.pixels))
    anchors = [unveiled(own.spectrum[:, ANCHOR], own.variance[:, ANCHOR], 0) for own in lit]
    return Scene(bands, image, superpixels, near, views[0].relief, views, readings), Guess(
        [usual_light(len(bands.centre_nm))] * len(views),
        response,
        echoes,
        (np.log(anchors) - first_levels(echoes, near)).T,
        np.log(superpixels.brightness),
    )


def _pictures(seen: Observations) -> tuple[Array, Superpixels, list[Superpixels]]:
    """The mean photograph and its superpixels, and those under each lighting."""
    usable, sound = seen.status != Status.NO_DATA, seen.status == Status.FILLED
    noise = camera_noise(seen.picture[..., 3:], sound, scan_axis(seen.lightings[0].cube))
    superpixels = find_superpixels(seen.picture, usable, noise)

    def under(lighting: Lighting) -> Superpixels:
        if (own := lighting.channels).values is seen.picture:
            return superpixels
        noise = camera_noise(own.values[..., 3:], sound & ~own.saturated, scan_axis(lighting.cube))
        return under_light(superpixels, own.values, own.saturated, noise)

    return seen.picture[..., :3].copy(), superpixels, [*map(under, seen.lightings)]


def fit_scene(scene: Scene, guess: Guess) -> tuple[Fit, Fit]:
    """The fits of the last two rounds."""
    likely, sources = _likely_paints(scene, guess), _sources(scene, guess)
    lights = fit_lights(scene.views, sources, likely, scene.bands.centre_nm, guess.lights)
    first = _round(scene, replace(guess, lights=lights), priors.FIRST_LIGHT)
    second = _round(scene, first, priors.FIRST_LIGHT)
    return second, _round(scene, second, 1.0)


def _likely_paints(scene: Scene, guess: Guess) -> Array:
    """What the LiDAR sees as one level on one plane, however unlike the light makes its parts."""
    plane, echoes = scene.relief.plane, guess.echoes
    level = np.rint(echoes.log_reflectance / _LEVEL_BIN).astype(int)
    known = (plane >= 0) & (echoes.precision > (_LEVEL_BIN / 2) ** -2)
    key = np.where(known, (level - level.min()) * (plane.max() + 1) + plane, ~np.arange(len(plane)))
    return np.unique(key, return_inverse=True)[1]


def _sources(scene: Scene, guess: Guess) -> list[Sources]:
    pairs = zip(scene.views, np.exp(guess.log_shading.T), strict=True)
    return [light_sources(view, shading, guess.lights[0].bounce) for view, shading in pairs]


def _paints(scene: Scene, guess: Guess, sources: list[Sources], light_factor: float) -> Array:
    relief, near = scene.relief, scene.near
    shapes = spectral_shapes(scene.views, sources, guess.lights, scene.bands.centre_nm)
    light_error = shapes.light_error * np.hypot(1, priors.TANGLED_LIGHT / 2 * relief.tangled)
    shapes = replace(shapes, light_error=light_factor * light_error)
    shadow = np.abs(differences(guess.log_shading, near)).mean(axis=1)
    change = np.minimum(priors.BORDER_LIGHT + shadow + relief.turn, 1)
    return find_paints(shapes, guess.echoes, scene.superpixels.pixels, relief, near, change)


def _round(scene: Scene, guess: Guess, light_factor: float) -> Fit:
    relief, near, sources = scene.relief, scene.near, _sources(scene, guess)
    paint = _paints(scene, guess, sources, light_factor)

    def of_camera() -> tuple[list[Light], Shapes, Pooled]:
        views, centre_nm, pixels = scene.views, scene.bands.centre_nm, scene.superpixels.pixels
        lights = fit_lights(views, sources, paint, centre_nm, guess.lights)
        shapes = spectral_shapes(views, sources, lights, centre_nm)
        return lights, shapes, pool_shapes(shapes, paint, near, pixels, relief.tangled)

    def of_lidar() -> tuple[Array, Response, Echoes]:
        grain = grain_of(guess.echoes, guess.log_radiance, paint, near)
        response = fit_response(
            scene.readings, paint, relief, guess.log_radiance, grain, guess.response
        )
        return grain, response, echoes_of(scene.readings, response, len(paint))

    (lights, shapes, pooled), (grain, response, echoes) = side_by_side(of_camera, of_lidar)
    log_shape = pooled.place @ shapes.axes
    errors = np.hypot([v.superpixels.brightness_error for v in scene.views], shapes.blur_error)
    seen = Seen((shapes.brightness + log_shape[:, ANCHOR]).T, errors.T**2)
    levels = fit_levels(echoes, seen, paint, grain, response.finish.variance, near, relief)
    level = levels.log_reflectance[:, None]
    return Fit(
        lights,
        response,
        echoes,
        seen.log_radiance - level,
        np.log(np.exp(seen.log_radiance).mean(axis=1)),
        paint,
        shapes,
        pooled,
        levels,
        np.exp(log_shape - log_shape[:, [ANCHOR]] + level),
    )
