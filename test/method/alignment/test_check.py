from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from misaligned import calibration_scene, error_px, knocked, observed, quickly
from real_street import BAG, render_street
from simulated import small

from hsi_lidar_albedo.calibration.observation import observe
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.alignment.check import align
from hsi_lidar_albedo.method.alignment.edge_match import changed, pixel_motion
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.materials import matte
from hsi_lidar_albedo.simulation.shapes import box, sheet
from hsi_lidar_albedo.simulation.stage import stage


@cache
def furnished():
    return quickly(calibration_scene(256), full_circle=True)


def aligned(simulated, rig=None, mode="correct", image=None):
    rig = rig or simulated.rig
    seen = observed(simulated, rig)
    image = seen.image if image is None else image(seen.image)
    return align(image, seen.scan, seen.surface, rig, Settings(alignment=mode))


def test_pixel_motion_is_the_derivative_of_the_projection():
    rig = stage().rig
    rig = replace(rig, camera=replace(rig.camera, distortion=(0.0,) * 5))
    xyz_m = np.random.default_rng(0).uniform((2, -0.5, -0.5), (5, 0.5, 0.5), (20, 3))
    moved = [changed(rig, step).project(xyz_m) - rig.project(xyz_m) for step in 1e-6 * np.eye(7)]
    assert np.dstack(moved) / 1e-6 == pytest.approx(pixel_motion(xyz_m, rig, 7), abs=0.01)


@pytest.mark.parametrize(
    "name", ["chart", "room", "yard", "sixteen_rings", "one_sweep", "noisy_camera", "uneven_rings"]
)
def test_a_correct_pose_is_left_exactly_as_it_is(name):
    rig, figures = aligned(small(name))
    assert rig is small(name).rig
    assert (figures["alignment"], figures["drift_px"]) == ("good", 0)


def test_drift_is_corrected_and_reported():
    drifted = knocked(furnished().rig, 1, 0.03)
    rig, figures = aligned(furnished(), drifted)
    assert error_px(furnished(), rig) < 1
    assert figures["alignment"] == "corrected"
    assert figures["drift_deg"] == pytest.approx(1, abs=0.25)
    assert figures["drift_m"] == pytest.approx(0.03, abs=0.012)
    assert figures["drift_px"] == pytest.approx(error_px(furnished(), drifted), rel=0.1)


@pytest.mark.parametrize(
    ("mode", "degrees", "word"), [("check", 1, "drifted"), ("trust", 4, "trusted")]
)
def test_other_modes_never_change_the_pose(mode, degrees, word):
    given = knocked(furnished().rig, degrees, 0.02)
    rig, figures = aligned(furnished(), given, mode)
    assert rig is given
    assert figures["alignment"] == word


def test_more_than_drift_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"off by (2\.[89]|3\.[012]) degrees"):
        aligned(furnished(), knocked(furnished().rig, 3, 0.02, seed=1))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.rot90, "on its side: set the capture's rotation to 90"),
        (np.fliplr, "mirrored left to right"),
        (lambda _: observed(small("room", size=256)).image, "another scene"),
    ],
)
def test_a_wrong_picture_is_refused_with_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        aligned(furnished(), image=image)


def test_an_inverted_transform_is_refused_even_where_the_lidar_then_sees_a_plain_wall():
    rig = furnished().rig
    with pytest.raises(InputError, match="inverted"):
        aligned(furnished(), replace(rig, camera_from_lidar=rig.camera_from_lidar.inverse()))


def test_a_plain_wall_with_a_hard_shadow_is_undetermined():
    simulated = quickly(stage(sheet((-2, 0.5, 0.5), (0.3, 0.3), matte(0.5)), size=128))
    assert np.ptp(simulated.truth.shadow.astype(int)) == 1
    rig, figures = aligned(simulated)
    assert rig is simulated.rig
    assert figures["alignment"] == "undetermined"


def test_silhouettes_that_even_light_hides_are_no_error():
    boxes = [box((2 + i / 4, i / 5 - 0.5, 0), (0.1, 0.25, 0.1), matte(0.35)) for i in range(6)]
    simulated = quickly(stage(*boxes, size=128))
    assert aligned(simulated, image=np.ones_like)[1]["alignment"] == "undetermined"


def test_the_real_alpha_prime_recording_is_left_as_it_is(shared, tmp_path):
    render_street(shared, tmp_path, 128)
    rig = read_rig(tmp_path / "rig.yaml")
    seen = observe(read_cube(tmp_path / "capture"), accumulate(read_sweeps(shared / BAG), rig), rig)
    used, figures = align(seen.image, seen.scan, seen.surface, rig, Settings())
    assert used is rig
    assert figures["alignment"] in ("good", "undetermined")
