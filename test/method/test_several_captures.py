"""One albedo from several captures of a scene. The scenes are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from measured import error, measured, photograph
from relit import BALL, lit, relit, still_life

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.result import Status, each_capture, trusted
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.method.spectrum import spectrum_of
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.render import simulate


def together(*captures, **settings):
    cubes, first = [each.cube for each in captures], captures[0]
    scan = accumulate(first.sweeps, first.rig)
    return densify(cubes, fuse(cubes, scan, first.rig, Settings(**settings)))


def mean_error(result, simulated):
    return error(result.albedo, simulated)[simulated.truth.interior].mean()


def touched(scene, right_px, down_px):
    camera = scene.rig.camera
    camera = replace(camera, cx=camera.cx + right_px, cy=camera.cy + down_px)
    return simulate(replace(scene, rig=replace(scene.rig, camera=camera)))


def test_a_second_light_mends_the_first_ones_shadows():
    left, right = relit("left"), relit("right")
    alone, both, shade = measured(left), together(left, right), left.truth.shadow
    assert error(both.albedo, left)[shade].mean() < error(alone.albedo, left)[shade].mean()
    assert mean_error(both, left) < mean_error(alone, left) + 0.1
    assert (error(both.albedo, left) <= both.uncertainty)[trusted(both.status)].mean() > 0.9
    assert both.figures["lightings"] == "1, 2"
    assert both.figures["changed_percent"] < 1


def test_each_capture_keeps_its_photograph_and_has_its_shading():
    captures = relit("left"), relit("right")
    result = together(*captures)
    for own, capture in zip(each_capture(result), captures, strict=True):
        assert own.name == capture.cube.name
        np.testing.assert_allclose(own.image, photograph(capture.cube), atol=1e-5)
        grey = capture.truth.shape == 0
        np.testing.assert_allclose((own.albedo * own.shading)[grey], own.image[grey], atol=1e-5)


@pytest.mark.parametrize("order", [("led", "lamp"), ("lamp", "led")])
def test_a_lamp_on_the_rig_measures_a_room_without_infrared(order):
    with pytest.raises(InputError, match="add a halogen lamp beside the camera"):
        measured(relit("led"))
    result, lamp = together(*map(relit, order)), relit("lamp")
    assert result.figures["lightings"] == ("2 less 1" if order[0] == "led" else "1 less 2")
    assert mean_error(result, lamp) < min(1.2, mean_error(measured(lamp), lamp))
    found = spectrum_of(result, (lamp.truth.shape == 0) & lamp.truth.interior)
    inside = (found.wavelength_nm > 410) & (found.wavelength_nm < 940)
    assert found.reflectance[inside] == pytest.approx(0.35, abs=0.025)  # with no LED's peak


def test_a_light_that_was_switched_off_is_not_subtracted():
    halogen = lit(still_life(), "lamp")
    dark = replace(halogen.lamps[0], spectrum=spectra.black_body(2900))
    ambient = replace(halogen.ambient, spectrum=dark.spectrum)
    alone = simulate(replace(halogen, lamps=(dark,), ambient=ambient))
    alone = replace(alone, cube=replace(alone.cube, integration_ms=2.0))  # five times the LED
    assert together(relit("led"), alone).figures["lightings"] == "2"


@pytest.mark.parametrize("lights", [("left", "right"), ("led", "lamp")])
def test_a_camera_that_was_touched_is_put_back(lights):
    first, second = map(relit, lights)
    result = together(first, touched(lit(still_life(), lights[1]), 1.4, -1.8))
    assert result.figures["camera_moved_px"] == pytest.approx(np.hypot(1.4, 1.8), abs=0.4)
    assert mean_error(result, first) < mean_error(together(first, second), first) + 0.3
    assert np.abs(result.later[0].image - photograph(second.cube)).mean() < 0.01


@pytest.mark.parametrize("lights", [("left", "right"), ("led", "lamp")])
def test_a_thing_that_moved_between_them_is_flagged_in_both_places(lights):
    elsewhere = replace(BALL, centre_m=(2.9, 0.3, 0.5))
    first, second = relit(lights[0]), simulate(lit(still_life(thing=elsewhere), lights[1]))
    status = together(first, second).status
    for capture in (first, second):
        on_ball = (capture.truth.shape == 9) & capture.truth.interior
        assert (status[on_ball] == Status.MOVED).mean() > 0.85
        assert trusted(status)[on_ball].mean() < 0.05
    assert (status == Status.MOVED).mean() < 0.15


def test_what_is_not_one_scene_is_refused_by_name():
    first, scene = relit("left"), lit(still_life(), "right")
    other = simulate(
        replace(lit(still_life(seed=5), "right"), shapes=scene.shapes[::3], name="far")
    )
    fewer = simulate(replace(scene, imager=replace(scene.imager, bands=68)))
    for captures, cause in [
        ((first, relit("right"), other), "far shows another scene than left"),
        ((first, touched(scene, 5, 0)), "right"),
        ((first, first), "left is a copy of left"),
        ((first, fewer), "right has other bands"),
        ((first,) * 9, "1 to 8 captures"),
    ]:
        with pytest.raises(InputError, match=cause):
            together(*captures)
    with pytest.raises(InputError, match="takes one capture"):
        together(first, relit("right"), method="paper")
