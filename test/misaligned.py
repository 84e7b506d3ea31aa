"""Wrong poses, and scenes to calibrate on."""

from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.calibration.observation import observe
from hsi_lidar_albedo.method.alignment.edge_match import changed, reprojection_px
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.simulation.materials import matte
from hsi_lidar_albedo.simulation.props import colour_checker
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.shapes import ball, box, sheet
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import with_imager, with_scanner


def knocked(rig, degrees, metres, seed=0):
    turn, shift = (
        way / np.linalg.norm(way) for way in np.random.default_rng(seed).normal(size=(2, 3))
    )
    return changed(rig, np.r_[np.radians(degrees) * turn, metres * shift])


def error_px(simulated, rig):
    return reprojection_px(simulated.sweeps[0].xyz_m, simulated.rig, rig)


def observed(simulated, rig=None, cube=None):
    rig = rig or simulated.rig
    return observe(cube or simulated.cube, accumulate(simulated.sweeps, rig), rig)


def quickly(scene, **scanner):
    """Simulate with few bands and sweeps."""
    return simulate(with_scanner(with_imager(scene, bands=68), **{"sweeps": 4, **scanner}))


def panel(centre_m, reflectance, turn_deg, side_m=0.25):
    facing = -np.cos(np.radians(turn_deg)), -np.sin(np.radians(turn_deg)), 0
    return sheet(centre_m, (side_m, side_m), matte(reflectance), facing)


def calibration_scene(size, seed=0):
    """What docs/calibration.md asks for. The white panel is the last shape."""
    scene = stage(
        *colour_checker((2.3, -0.2, -0.05), facing=(-1, 0.2, 0), roll_deg=8, scale=1.3),
        box((3.2, 0.1, -0.35), (0.35, 0.9, 0.3), matte(0.6), facing=(-1, 0.5, 0)),
        box((2.0, -0.47, -0.4), (0.15, 0.7, 0.15), matte(0.15), facing=(-1, -0.3, 0)),
        ball((3.4, -0.55, 0.25), 0.17, matte(0.5)),
        sheet((3.95, 0.2, 0.3), (0.6, 0.3), matte(0.12), roll_deg=-12),
        panel((2.0, 0.3, 0.0), 0.99, 53, 0.3),
        size=size,
        seed=seed,
    )
    return replace(scene, focus_m=(2.0, 0.0, 0.0))


def box_on(simulated, shape, share=0.55):
    """x, y, width, height, well inside a sheet."""
    rows, columns = np.nonzero(simulated.truth.shape == shape % len(simulated.scene.shapes))
    width, height = share * np.ptp(columns), share * np.ptp(rows)
    corner = columns.mean() - width / 2, rows.mean() - height / 2
    return tuple(round(value) for value in (*corner, width, height))
