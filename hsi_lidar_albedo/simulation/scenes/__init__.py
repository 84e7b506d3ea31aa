"""The scenes that come with the package, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.simulation.options import SimulationSettings
from hsi_lidar_albedo.simulation.scene import Scene
from hsi_lidar_albedo.simulation.scenes.chart import chart_scene
from hsi_lidar_albedo.simulation.scenes.family import room, yard
from hsi_lidar_albedo.simulation.scenes.furnishing import Style
from hsi_lidar_albedo.simulation.variations import (
    imperfect,
    noise_free,
    with_imager,
    with_lidar,
    with_light,
    with_rig_lamp,
    with_scanner,
    with_white_panel,
)

ORDINARY = Style()


def _either(seed: int, size: int, style: Style = ORDINARY) -> Scene:
    """A room for an even seed and a yard for an odd one."""
    return (yard if seed % 2 else room)(seed, size, style)


SCENES: dict[str, Callable[[int, int], Scene]] = {
    "chart": chart_scene,
    "room": partial(room, style=ORDINARY),
    "yard": partial(yard, style=ORDINARY),
    "grey_walls": partial(room, style=Style(grey=True)),
    "fine_texture": partial(_either, style=Style(textured_share=1, texture_cell_rad=(2e-3, 6e-3))),
    "thin_objects": partial(_either, style=Style(thin_objects=16)),
    "gloss": partial(_either, style=Style(glossy_share=0.7)),
    "interreflection": partial(room, style=Style(interreflection=True)),
    "sixteen_rings": lambda seed, size: with_lidar(_either(seed, size), "VLP16"),
    "one_sweep": lambda seed, size: with_scanner(_either(seed, size), sweeps=1),
    # As the Alpha Prime of a public recording shows on a concrete pillar.
    "uneven_rings": lambda seed, size: with_scanner(
        _either(seed, size), ring_gain_sd=0.22, ring_range_sd_m=0.014, range_sd_m=0.007
    ),
    "noisy_camera": lambda seed, size: with_imager(
        _either(seed, size), counts_per_electron=0.8, read_noise_counts=7.0
    ),
}
FAMILY = tuple(name for name in SCENES if name != "chart")


def make_scene(name: str, seed: int = 0, size: int = 512) -> Scene:
    """A square picture of `size` pixels. `variations` has ways to change the scene."""
    if name not in SCENES:
        raise InputError(f"there is no scene {name!r}: choose one of {', '.join(SCENES)}")
    return replace(SCENES[name](seed, size), name=name)


def configured_scene(name: str, settings: SimulationSettings) -> Scene:
    """Its name says that it is simulated, and so does every result that is made from it."""
    scene = with_imager(
        make_scene(name, settings.seed, settings.size),
        bands=settings.bands,
        exposure_ms=settings.exposure_ms,
        white_mode=settings.white_mode,
    )
    sweeps, gain = settings.sweeps or scene.scanner.sweeps, settings.lidar_gain
    scene = with_scanner(scene, sweeps=sweeps, full_circle=settings.full_circle, gain=gain)
    if settings.lidar:
        scene = with_lidar(scene, settings.lidar)
    if settings.imperfect:
        scene = imperfect(scene)
    if settings.light:
        scene = with_light(scene, settings.light)
    if settings.white_panel:
        scene = with_white_panel(scene)
    if settings.noise_free:
        scene = noise_free(scene)
    if settings.rig_lamp:
        scene, name = with_rig_lamp(scene), f"{name}_with_lamp"
    return replace(scene, name=f"simulated_{name}")
