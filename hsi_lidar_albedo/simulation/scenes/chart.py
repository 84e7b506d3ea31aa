"""The paper's experiment: a ColorChecker, a solar lamp, and the shadow of a T."""

from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.simulation.materials import Material, matte
from hsi_lidar_albedo.simulation.props import colour_checker
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp, Scene
from hsi_lidar_albedo.simulation.shapes import Shape, sheet
from hsi_lidar_albedo.simulation.spectra import edge, solar_lamp
from hsi_lidar_albedo.simulation.stage import stage

CHART_SCALE = 1.7  # a large chart, so that its patches span several pixels in small pictures


def chart_scene(seed: int = 0, size: int = 512, range_m: float = 1.4) -> Scene:
    """Everything is laid out round the chart, which stands `range_m` from the LiDAR."""
    centre_m = np.array([range_m, -0.05, -0.02])
    lamp = Lamp(solar_lamp(), centre_m + np.array([-2.0, 1.6, 0.7]), radius_m=0.006)
    chart = colour_checker(centre_m, (-1.0, 0.15, 0.04), roll_deg=1.5, scale=CHART_SCALE)
    scene = stage(*chart, *_letter_t(chart[0], lamp), size=size, seed=seed, wall_m=range_m + 0.35)
    wall = replace(scene.shapes[0], material=Material(0.3 + 0.12 * edge(560, 160)))
    # The shadow is lit by the lamp's light off the room's cream walls.
    ambient = Ambient(lamp.spectrum * (0.85 + 0.15 * edge(500, 120)), 0.2)
    shapes = wall, *scene.shapes[1:]
    return replace(
        scene, name="chart", shapes=shapes, lamps=(lamp,), ambient=ambient, focus_m=centre_m
    )


def _letter_t(board: Shape, lamp: Lamp) -> list[Shape]:
    """Halfway to the lamp and out of the camera's view, so its shadow is twice its size."""
    bar, stem = ((0.0, 0.075), (0.19, 0.05)), ((0.0, -0.05), (0.05, 0.1))
    return [
        sheet((board.point(*at_m) + lamp.position_m) / 2, size_m, matte(0.1), board.axes[2])
        for at_m, size_m in (bar, stem)
    ]
