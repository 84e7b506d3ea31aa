"""One simulated scene under several lights, made once in each test process."""

import atexit
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.files import write_simulated
from hsi_lidar_albedo.simulation.materials import Material
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp
from hsi_lidar_albedo.simulation.scenes import pigments
from hsi_lidar_albedo.simulation.shapes import ball, sheet
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import (
    with_imager,
    with_light,
    with_rig_lamp,
    with_scanner,
    with_white_panel,
)

BALL = ball((2.9, 0.1, -0.25), 0.16, Material(0.05 + 0.75 * spectra.edge(600, 20)))


def still_life(seed=0, size=128, thing=BALL):
    """Cards of several paints, at several angles, with a ball and a white panel."""
    random = np.random.default_rng(seed)
    cards = [
        sheet(
            (3.3 + 0.2 * random.random(), y + 0.1 * random.random(), z + 0.1 * random.random()),
            (0.3, 0.26),
            Material(pigments.paint(random)),
            (-1, random.uniform(-0.9, 0.9), 0),
        )
        for y in (-0.65, -0.25, 0.15, 0.55)
        for z in (-0.35, 0.05)
    ]
    scene = replace(stage(*cards, thing, size=size), focus_m=(3.0, 0, 0))
    return with_white_panel(with_scanner(with_imager(scene, bands=102, blur_px=0.6), sweeps=4))


def lit(scene, light, number=0):
    """'led', 'lamp' for the same with the rig's lamp, or a sun to the 'left' or 'right'."""
    if light in ("led", "lamp"):
        scene = with_light(scene, "led")
        return replace(with_rig_lamp(scene) if light == "lamp" else scene, name=light)
    sun = Lamp(spectra.sunlight(), (-30.0, 30.0 if light == "left" else -30.0, 12.0))
    return replace(
        with_imager(scene, exposure_ms=12.0 if light == "left" else 16.0),
        name=light,
        lamps=(sun,),
        ambient=Ambient(spectra.skylight(2.0), 0.15),
        seed=number + len(light),
        start_ns=scene.start_ns + 100 * len(light) * 10**9,
    )


@cache
def relit(light):
    return simulate(lit(still_life(), light))


@cache
def relit_folder(light):
    holder = tempfile.TemporaryDirectory()
    atexit.register(holder.cleanup)
    write_simulated(relit(light), folder := Path(holder.name) / light)
    return folder
