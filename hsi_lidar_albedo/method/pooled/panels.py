"""The second light from white panels in several parts of the scene (the paper's section 3.5)."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.light import Region, panel_light, white_regions
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pooled.channels import LASER
from hsi_lidar_albedo.method.pooled.second_light import Lights
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.settings import Settings

_MIN_TINT = 0.01  # root mean square; under this, the panels show one light
_SHADOW = 0.6


def reference_panel(cube: Cube, settings: Settings, superpixels: Superpixels) -> Array:
    """The superpixels of the brightest white region; none if the white was taken out of view."""
    panels = [_inside(region, superpixels) for region in white_regions(cube, settings)]
    return max(
        panels, key=lambda own: superpixels.brightness[own].max(initial=0), default=np.zeros(0, int)
    )


def _inside(region: Region, superpixels: Superpixels) -> Array:
    labels = np.unique(superpixels.label[region])
    return np.asarray(labels[superpixels.solid[labels]])


def lights_from_panels(
    cube: Cube, settings: Settings, bands: Array, superpixels: Superpixels
) -> Lights | None:
    """None unless the panels differ in colour. `cube` is balanced on the brightest of them."""
    regions = white_regions(cube, settings)
    if len(regions) < 2:
        return None
    light = np.array([panel_light(cube, region) for region in regions]) @ bands
    shading = light[:, LASER]
    tint = light / shading[:, None] - 1
    if np.sqrt((tint**2).mean(axis=1)).max() < _MIN_TINT:
        return None
    cast = np.linalg.svd(tint)[2][0]
    strongest = np.abs(tint @ cast).argmax()
    # A panel in shadow says that the second light fills shadows; a lit one, only where it falls.
    in_shadow = bool(shading[strongest] < _SHADOW)
    cast *= tint[strongest] @ cast / (1 / shading[strongest] - 1 if in_shadow else 1)
    mix = tint @ cast / (cast @ cast)
    centres_px = np.array([[(s.start + s.stop - 1) / 2 for s in region] for region in regions])
    apart = superpixels.centre[:, None] - centres_px / superpixels.block_px
    nearness = 1 / ((apart**2).sum(axis=2) + 1)
    surplus = (1 + mix) * shading if in_shadow else mix
    local = nearness @ surplus / nearness.sum(axis=1)
    panel = np.full(len(local), np.nan)
    for region, value in zip(regions, mix, strict=True):
        panel[_inside(region, superpixels)] = value
    if in_shadow:
        return Lights(cast, local, 1.5 * float(mix.max()), panel_mix=panel)
    return Lights(cast, 1.0, float(mix.max()), even_mix=local, panel_mix=panel)
