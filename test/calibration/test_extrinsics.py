from dataclasses import replace

import numpy as np
import pytest
from misaligned import calibration_scene, error_px, knocked, observed, quickly
from simulated import small

from hsi_lidar_albedo.calibration.extrinsics import calibrate_extrinsics
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.edge_match import changed
from hsi_lidar_albedo.simulation.materials import Material, Texture, matte
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.shapes import sheet
from hsi_lidar_albedo.simulation.spectra import grey
from hsi_lidar_albedo.simulation.stage import stage


def calibrated(guess, *simulated, **options):
    return calibrate_extrinsics([observed(each, guess) for each in simulated], guess, **options)


def test_two_captures_give_the_pose_and_the_focal_length():
    near = quickly(calibration_scene(256))
    far = quickly(replace(make_scene("yard", 3), rig=near.rig))
    guess = changed(knocked(near.rig, 3, 0.1), np.r_[np.zeros(6), 0.03])
    fit = calibrated(guess, near, far, focal_length=True)
    assert max(error_px(near, fit.rig), error_px(far, fit.rig)) < 0.5  # 1 px at the IQ's size
    assert fit.rig.camera.fx == pytest.approx(near.rig.camera.fx, rel=0.005)
    assert not fit.open_directions


def test_a_capture_with_the_sweeps_of_another_scene_is_named():
    other = replace(small(), cube=replace(small("room").cube, name="second"))
    with pytest.raises(InputError, match="second does not fit the pose"):
        calibrated(small().rig, small(), other)


def test_upright_stripes_leave_height_open_and_it_stays_at_the_guess():
    places_m = np.cumsum(np.random.default_rng(0).uniform(0.1, 0.22, 12)) - 1
    stripes = [sheet((3.99, y, 0), (0.07, 6), matte(0.08)) for y in places_m]
    simulated = quickly(stage(*stripes, size=192))
    guess = changed(simulated.rig, np.array([0, np.radians(1), np.radians(1), 0, 0, 0]))
    fit = calibrated(guess, simulated)
    assert {"up-down", "sideways"} <= set(fit.open_directions)
    assert "roll" not in fit.open_directions
    moved = fit.rig.camera_from_lidar @ guess.camera_from_lidar.inverse()
    assert abs(moved.translation[1]) < 0.01
    assert np.degrees(2 * abs(moved.rotation_xyzw[0])) < 0.3


def test_a_scene_without_edges_is_refused():
    faint = Material(grey(0.4), Texture(grey(0.401), "mottle", 0.1))
    simulated = quickly(stage(sheet((3, 0, 0), (5, 5), faint), size=128))
    with pytest.raises(InputError, match="too few edges"):
        calibrated(simulated.rig, simulated)
