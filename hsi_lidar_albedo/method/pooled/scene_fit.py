"""Every step of the default method, from the broad bands to each superpixel's albedo."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import scan_axis
from hsi_lidar_albedo.method.estimate import Observations
from hsi_lidar_albedo.method.pooled.channels import Bands
from hsi_lidar_albedo.method.pooled.glints import Glints, find_glints
from hsi_lidar_albedo.method.pooled.light_mix import solve_mix, tint_of
from hsi_lidar_albedo.method.pooled.links import Links, link
from hsi_lidar_albedo.method.pooled.materials import Materials, find_materials
from hsi_lidar_albedo.method.pooled.noise import camera_noise
from hsi_lidar_albedo.method.pooled.palette import ColourNoise, Palette, mix_palette
from hsi_lidar_albedo.method.pooled.panels import lights_from_panels, reference_panel
from hsi_lidar_albedo.method.pooled.readings import Measured, measured_alone, pool_returns
from hsi_lidar_albedo.method.pooled.relief import Relief, find_relief
from hsi_lidar_albedo.method.pooled.ring_gains import Gains, first_gains
from hsi_lidar_albedo.method.pooled.second_light import Lights, lights_from_shadows
from hsi_lidar_albedo.method.pooled.shading import Shading, solve_shading
from hsi_lidar_albedo.method.pooled.superpixels import (
    Superpixels,
    find_superpixels,
    neighbouring_pairs,
)
from hsi_lidar_albedo.method.pooled.texture import surfaces_of
from hsi_lidar_albedo.method.result import Status
from hsi_lidar_albedo.method.scan.surface import BEAM_RADIUS_RAD
from hsi_lidar_albedo.threads import map_chunks


@dataclass(frozen=True, eq=False)
class SceneFit:
    superpixels: Superpixels
    relief: Relief
    lights: Lights
    materials: Materials
    surface: Array  # (n,) see `surfaces_of`
    links: Links
    glints: Glints
    gains: Gains
    measured: Measured
    shading: Shading
    hidden: Array  # (n,) bool: one in seven squares of two by two blocks
    blind: Shading  # fitted without the readings of those
    mix: Array
    palette: Palette
    colour_noise: ColourNoise

    @property
    def log_reflectance(self) -> Array:
        """(n,) at the laser's wavelength."""
        return np.asarray(np.log(self.materials.laser_value) - self.shading.log_shading)

    @property
    def area_px(self) -> Array:
        """(n,): a weight that is next to nothing along edges."""
        return np.asarray(self.superpixels.pixels * self.superpixels.solid + 1e-9)


def fit_scene(seen: Observations, bands: Bands, image: Array) -> SceneFit:
    cube, values, camera = seen.cube, seen.channels.values, seen.rig.camera
    noise = camera_noise(values[..., 3:], seen.status == Status.FILLED, scan_axis(cube))
    superpixels = find_superpixels(values, seen.status != Status.NO_DATA, noise)
    count, pairs = len(superpixels.pixels), neighbouring_pairs(superpixels)
    relief = find_relief(superpixels, pairs, seen.returns, camera)
    readings = pool_returns(seen.returns, superpixels, max(1, round(BEAM_RADIUS_RAD * camera.fx)))
    gains = first_gains(readings, count)

    lights = lights_from_panels(cube, seen.settings, bands.weights, superpixels)
    if lights is None:
        measured = measured_alone(readings, gains.log_gain, count)
        panel = reference_panel(cube, seen.settings, superpixels)
        lights = lights_from_shadows(superpixels, relief, measured, bands.offset_nm, panel)
    materials = find_materials(superpixels, lights.cast)
    surface = surfaces_of(materials, relief)
    links = link(superpixels, pairs, relief, lights.cast)
    glints = find_glints(readings, materials, surface)
    if glints.removed.any():
        gains = first_gains(glints.matte, count)

    row, column = superpixels.block.T // 2
    hidden = (3 * row + column) % 7 == 3
    trials = [glints.matte, glints.matte.subset(~hidden[readings.superpixel])]
    known = gains, materials, links, lights.strength, surface
    shading, blind = map_chunks(lambda i: solve_shading(superpixels, trials[i.start], *known), 2, 1)
    mix = solve_mix(lights, materials, links, relief, shading)
    palette, colour_noise = mix_palette(
        superpixels, materials, links, noise, bands.to_rgb, image,
        np.exp(shading.log_shading), tint_of(mix, lights.cast),
    )  # fmt: skip
    measured = measured_alone(glints.matte, shading.log_gain, count)
    return SceneFit(
        superpixels, relief, lights, materials, surface, links, glints, gains, measured,
        shading, hidden, blind, mix, palette, colour_noise,
    )  # fmt: skip
