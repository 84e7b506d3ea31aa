from dataclasses import replace

import numpy as np
import pytest
from misaligned import box_on, calibration_scene, observed, panel, quickly

from hsi_lidar_albedo.calibration.intensity import calibrate_intensity
from hsi_lidar_albedo.calibration.panels import Panel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import rig_from_dict, rig_to_dict
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import with_imager, with_lidar, with_scanner


def calibrated(simulated, reflectance_of_shape, rig=None):
    panels = [Panel(0, box_on(simulated, at), value) for at, value in reflectance_of_shape.items()]
    return calibrate_intensity([observed(simulated)], panels, rig or simulated.rig)


def reflectance_errors(simulated, lidar, range_m=2.5, cosine=0.85):
    """Relative, for dark to light surfaces on each of the dense rings."""
    scanner, true = simulated.scene.scanner, simulated.rig.lidar
    rings = simulated.sweeps.rings
    ring, reflectance = np.meshgrid(np.arange(rings // 4, 3 * rings // 4), [0.1, 0.3, 0.8])
    echo = simulated.sweeps.ring_gains[ring] * reflectance
    echo *= cosine ** (1 + scanner.extra_incidence_exponent)
    echo /= range_m ** (true.range_exponent + scanner.extra_range_exponent)
    intensity = scanner.gain * true.full_scale * echo**scanner.response_exponent
    return lidar.reflectance(intensity, np.array(range_m), cosine, ring) / reflectance - 1


@pytest.mark.parametrize(
    ("gain", "response", "ring_gain_sd"), [(1.15, 1.08, 0.04), (0.85, 0.93, 0.2)]
)
def test_the_white_panel_and_the_scene_give_reflectance_within_two_percent(
    gain, response, ring_gain_sd
):
    scanner = {"gain": gain, "response_exponent": response, "ring_gain_sd": ring_gain_sd}
    simulated = simulate(with_scanner(with_imager(calibration_scene(384), bands=136), **scanner))
    fit = calibrated(simulated, {-1: 0.99})
    errors = reflectance_errors(simulated, fit.lidar)
    assert np.abs(errors).mean() < 0.02
    assert np.abs(errors).max() < fit.lidar.scale_uncertainty
    assert fit.assumed == ("angle response", "range response")
    assert (fit.lidar.incidence_exponent, fit.lidar.range_exponent) == (1, 0)
    assert fit.lidar.calibrated
    assert 0.02 < fit.lidar.scale_uncertainty < 0.07


@pytest.mark.parametrize("model", ["VLS128", "R_SQUARED"])
def test_panels_give_the_response_to_range_and_angle(model):
    places = [((1.5, 0.2, 0), 0.5, 0, 0.15), ((5, 0.05, 0), 0.5, 0, 0.45)]
    places += [((2, -0.25, 0), 0.5, 55, 0.25), ((2.5, -0.65, 0), 0.15, 0, 0.2)]
    scene = with_lidar(stage(*(panel(*place) for place in places), size=192, wall_m=6), model)
    errors = {"extra_range_exponent": -0.06, "extra_incidence_exponent": -0.15}
    simulated = quickly(scene, gain=1.15, response_exponent=1.05, **errors)
    fit = calibrated(simulated, {index: place[1] for index, place in enumerate(places, 1)})
    assert not fit.assumed
    saved = rig_from_dict(rig_to_dict(replace(simulated.rig, lidar=fit.lidar))).lidar
    assert saved.incidence_exponent == pytest.approx(0.85, abs=0.04)
    for range_m, cosine in [(1.5, 1.0), (5.0, 1.0), (3.0, 0.5)]:
        assert np.abs(reflectance_errors(simulated, saved, range_m, cosine)).mean() < 0.02
    with pytest.raises(InputError, match="no plausible response"):
        calibrated(simulated, {1: 0.5, 2: 0.25, 3: 0.5, 4: 0.15})


def test_one_panel_in_a_plain_scene_gives_the_scale_alone_and_says_so():
    simulated = quickly(stage(panel((2, 0, 0), 0.5, 0), size=128), gain=0.85)
    fit = calibrated(simulated, {1: 0.5})
    assert fit.lidar.full_scale == pytest.approx(0.85 * 100, rel=0.015)
    assert (fit.lidar.response_exponent, fit.assumed[0]) == (1, "non-linearity")
    assert fit.lidar.scale_uncertainty > 0.1
    for box_px, cause in [((40, 55, 30, 20), "not flat"), ((60, 64, 8, 0), "too few rings")]:
        with pytest.raises(InputError, match=cause):
            calibrate_intensity([observed(simulated)], [Panel(0, box_px, 0.5)], simulated.rig)


def test_a_panel_that_clips_is_refused():
    simulated = quickly(stage(panel((2, 0, 0), 0.99, 0), size=128), gain=1.15)
    with pytest.raises(InputError, match="turn a bright panel"):
        calibrated(simulated, {1: 0.99})


def test_rings_that_clip_on_the_panel_do_not_lower_the_scale():
    simulated = quickly(stage(panel((2, 0, 0), 0.96, 0), size=128), ring_gain_sd=0.08)
    assert 0.2 < np.mean(0.96 * simulated.sweeps.ring_gains > 1) < 0.5
    errors = reflectance_errors(simulated, calibrated(simulated, {1: 0.96}).lidar)
    assert abs(errors.mean()) < 0.005


def test_panels_as_people_type_them():
    assert Panel.parse(" 2: 1, 2, 3, 4 = .5", 2) == Panel(1, (1, 2, 3, 4), 0.5)
    for text, captures, cause in [
        ("1,2,3,4", 1, "is not"),
        ("1,2,3,4=0,99", 1, "is not"),
        ("1,2,3,4=99", 1, "such as 0.99"),
        ("1,2,3,4=0.5", 2, "with its capture"),
        ("3:1,2,3,4=0.5", 2, "with its capture"),
    ]:
        with pytest.raises(InputError, match=cause):
            Panel.parse(text, captures)
