"""Changes to a scene. Each takes a scene and gives a new one."""

from dataclasses import replace
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.formats.rig_file import lidar_profile
from hsi_lidar_albedo.simulation.materials import Material, matte
from hsi_lidar_albedo.simulation.scene import Lamp, Scene
from hsi_lidar_albedo.simulation.shapes import Shape, sheet
from hsi_lidar_albedo.simulation.spectra import LIGHTS, grey
from hsi_lidar_albedo.simulation.stage import iq_camera

UNPUBLISHED_FULL_SCALE = 20_000.0  # for profiles whose data sheet has no scale


def with_imager(scene: Scene, **changes: Any) -> Scene:
    return replace(scene, imager=replace(scene.imager, **changes))


def with_scanner(scene: Scene, **changes: Any) -> Scene:
    return replace(scene, scanner=replace(scene.scanner, **changes))


def with_shapes(scene: Scene, *shapes: Shape) -> Scene:
    return replace(scene, shapes=(*scene.shapes, *shapes))


def with_size(scene: Scene, width: int, height: int) -> Scene:
    return replace(scene, rig=replace(scene.rig, camera=iq_camera(width, height)))


def with_lidar(scene: Scene, model: str) -> Scene:
    """Another LiDAR, with its own rings and its own response."""
    profile = lidar_profile(model)
    profile = replace(profile, full_scale=profile.full_scale or UNPUBLISHED_FULL_SCALE)
    return replace(scene, rig=replace(scene.rig, lidar=profile))


def with_light(scene: Scene, light: str | Array) -> Scene:
    """One spectrum for all the light: a name from `spectra.LIGHTS`, or values."""
    spectrum = LIGHTS[light]() if isinstance(light, str) else light
    lamps = tuple(replace(lamp, spectrum=spectrum) for lamp in scene.lamps)
    ambient = replace(scene.ambient, spectrum=spectrum)
    return replace(scene, lamps=lamps, ambient=ambient, interreflection=False)


def with_rig_lamp(scene: Scene) -> Scene:
    """A capture two minutes later, with a halogen lamp above the camera and a shorter exposure."""
    x, y, z = scene.rig.camera_from_lidar.inverse().translation
    lamps = *scene.lamps, Lamp(LIGHTS["halogen"](), (x, y, z + 0.15), added=True)
    later = replace(scene, lamps=lamps, seed=scene.seed + 1, start_ns=scene.start_ns + 120 * 10**9)
    return with_imager(later, exposure_ms=0.4 * scene.imager.exposure_ms)


def noise_free(scene: Scene) -> Scene:
    """Perfect sensors under a single light, where the paper's equations hold exactly."""
    scene = with_light(scene, scene.lamps[0].spectrum)
    return with_scanner(with_imager(scene, ideal=True), ideal=True)


def imperfect(scene: Scene) -> Scene:
    """With bounce, rough surfaces, a lens's blur and glare, and the LiDAR's light in the cube."""
    random = np.random.default_rng([scene.seed, 4])
    roughness_rad = {id(shape.material): random.uniform(0, 0.35) for shape in scene.shapes}

    def roughened(shape: Shape) -> Shape:
        slope_rad = 0.0 if shape.material.gloss else roughness_rad[id(shape.material)]
        return replace(shape, material=replace(shape.material, roughness_rad=slope_rad))

    scene = replace(scene, shapes=tuple(map(roughened, scene.shapes)), interreflection=True)
    scene = with_imager(scene, blur_px=0.6 * scene.rig.camera.width / 512, glare=0.01)
    return with_scanner(scene, glow=0.3, ring_gain_sd=max(scene.scanner.ring_gain_sd, 0.07))


def card_in_view(scene: Scene, x: float, y: float, width: float, material: Material) -> Shape:
    """A square a little nearer than the focus. Its place and width are shares of the picture."""
    camera, pose = scene.rig.camera, scene.rig.camera_from_lidar
    depth_m = 0.9 * pose.apply(np.array(scene.focus_m))[2]
    (ray,) = camera.rays(np.array([[x * camera.width, y * camera.height]]))
    side_m = width * depth_m * camera.width / camera.fx
    return sheet(pose.inverse().apply(ray * depth_m / ray[2]), (side_m, side_m), material)


def with_white_panel(scene: Scene, reflectance: float = 1.0) -> Scene:
    """At the top right, as the scene's last shape."""
    return with_shapes(scene, card_in_view(scene, 0.84, 0.14, 0.18, matte(reflectance)))


def white_panel_region(scene: Scene) -> str:
    """The `white_regions` setting for the panel of `with_white_panel`."""
    width, height = scene.rig.camera.width, scene.rig.camera.height
    side_px = 0.12 * width
    region = 0.84 * width - side_px / 2, 0.14 * height - side_px / 2, side_px, side_px
    return ",".join(str(round(value)) for value in region)


def with_retroreflector(scene: Scene) -> Scene:
    sign = Material(grey(0.5), retroreflective=True)
    return with_shapes(scene, card_in_view(scene, 0.09, 0.5, 0.13, sign))


def with_moving_object(scene: Scene) -> Scene:
    """A card that crosses a third of the picture during the capture."""
    card = card_in_view(scene, 0.3, 0.55, 0.16, matte(0.7))
    return with_shapes(scene, replace(card, travel_m=4 * card.half_size_m[0] * card.axes[0]))
