"""Each term of the model, on a simulated scene that has little else."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from measured import error, measured
from simulated import small_scene

from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.result import trusted
from hsi_lidar_albedo.method.spectrum import spectrum_of
from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.materials import Material, matte
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp
from hsi_lidar_albedo.simulation.scenes import make_scene, pigments
from hsi_lidar_albedo.simulation.shapes import ball, sheet
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import (
    card_in_view,
    imperfect,
    with_imager,
    with_scanner,
    with_shapes,
    with_white_panel,
)

RED = Material(0.05 + 0.75 * spectra.edge(600, 20))
LAMP_ABOVE = Lamp(spectra.solar_lamp(), (-1.0, 1.5, 4.0))


def mean_error(simulated, where=None, **settings):
    where = simulated.truth.valid if where is None else where
    return error(measured(simulated, **settings).albedo, simulated)[where].mean()


def mean_error_without(monkeypatch, names, simulated, where=None):
    for name in names.split():
        monkeypatch.setattr(priors, name, 1e-6)
    return mean_error(simulated, where)


def test_the_lidars_own_light_changes_neither_the_albedo_nor_the_spectrum():
    dark, glowing = (simulate(with_scanner(small_scene(), glow=glow)) for glow in (0, 1))
    shadow = dark.truth.shadow
    assert mean_error(glowing, shadow, method="paper") > 2 + mean_error(
        dark, shadow, method="paper"
    )
    assert mean_error(glowing) == pytest.approx(mean_error(dark), abs=0.2)
    found = spectrum_of(measured(glowing), shadow & (dark.truth.shape == 0))
    assert found.reflectance[np.abs(found.wavelength_nm - 903) < 20] == pytest.approx(
        0.42, abs=0.03
    )


@pytest.mark.parametrize("roughness_rad", [0, 0.2, 0.45])
def test_a_surface_seen_over_a_range_of_angles_gives_its_roughness(roughness_rad):
    material = replace(matte(0.3), roughness_rad=roughness_rad)
    simulated = simulate(stage(sheet((2.5, 0, 0), (3, 3), material, (-0.45, 1, 0)), size=192))
    wall = (simulated.truth.shape == 1) & simulated.truth.interior
    assert np.median(measured(simulated).albedo[wall]) == pytest.approx(0.3, rel=0.06)
    if roughness_rad:
        assert np.median(measured(simulated, method="paper").albedo[wall]) > 0.33


def test_bounce_from_a_red_floor_is_taken_out_of_a_ball(monkeypatch):
    shapes = sheet((3, 0, -0.4), (5, 5), RED, (0, 0, 1)), ball((2.6, 0, -0.1), 0.3, matte(0.5))
    simulated = simulate(
        replace(stage(*shapes, size=192), lamps=(LAMP_ABOVE,), interreflection=True)
    )
    on_ball = (simulated.truth.shape == 2) & simulated.truth.interior
    ours = mean_error(simulated, on_ball)
    assert ours < mean_error(simulated, on_ball, method="paper") / 1.5
    assert ours < mean_error_without(monkeypatch, "BOUNCE BOUNCE_SPREAD", simulated, on_ball)


def test_oxygens_line_tells_daylight_from_a_lamp(monkeypatch):
    sun, lamp = (
        Lamp(spectra.sunlight(), (-6, 6, 2)),
        Lamp(spectra.black_body(2800), (2, -1.5, 0), 0.3),
    )
    random, places = np.random.default_rng(0), np.linspace(-0.8, 0.8, 6)
    cards = [sheet((3.9, y, -0.4), (0.2, 0.4), Material(pigments.paint(random))) for y in places]
    scene = stage(sheet((1.0, 3.3, 0), (1.2, 8), matte(0.05)), *cards, size=192)
    scene = replace(
        scene, lamps=(sun, lamp), ambient=Ambient(sun.spectrum, 0.1), focus_m=(3.9, 0, 0)
    )
    simulated = simulate(with_imager(scene, exposure_ms=10.0))
    on_cards = (simulated.truth.shape > 1) & simulated.truth.interior
    ours = mean_error(simulated, on_cards)
    assert ours < mean_error(simulated, on_cards, method="paper") / 3
    assert ours < mean_error_without(monkeypatch, "DAYLIGHT", simulated, on_cards)


def test_glare_is_found_from_the_picture():
    clear, veiled = (simulate(with_imager(small_scene(size=256), glare=g)) for g in (0, 0.02))
    found = [measured(each).figures["glare_percent"] for each in (clear, veiled)]
    assert found[0] < 0.35
    assert 2 * found[0] < found[1] < 2.5  # its width differs from the model's


def with_card_at_the_focus(material):
    """Lit just as the white reference was."""
    scene = replace(stage(size=128), lamps=(Lamp(spectra.solar_lamp(), (-60.0, 0, 0)),))
    return simulate(with_shapes(scene, card_in_view(scene, 0.5, 0.5, 0.15, material)))


@pytest.mark.parametrize(
    ("material", "verdict"),
    [(matte(1.0), "in view"), (Material(0.4 + 0.58 * spectra.edge(410, 12)), "not in view")],
)
def test_the_panel_is_found_and_a_white_paint_is_not_taken_for_it(material, verdict):
    assert measured(with_card_at_the_focus(material)).figures["white_panel"] == verdict


def test_with_every_effect_it_has_under_half_of_the_papers_error_and_an_honest_bound():
    scenes = [
        with_white_panel(small_scene(n, seed, 256, 10))
        for seed, n in enumerate(["room", "yard"], 60)
    ]
    for simulated in map(simulate, map(imperfect, scenes)):
        result = measured(simulated)
        ours, kept = error(result.albedo, simulated), trusted(result.status) & simulated.truth.valid
        assert ours[simulated.truth.valid].mean() < mean_error(simulated, method="paper") / 2
        assert (ours <= result.uncertainty)[kept].mean() > 0.8


def test_a_ring_that_an_outline_cuts_leaves_no_dark_strip_behind_it():
    simulated = simulate(imperfect(make_scene("chart")))
    wall = cv2.erode((simulated.truth.shape == 0).astype(np.uint8), np.ones((7, 7))) > 0
    assert (error(measured(simulated).albedo, simulated)[wall] > 5).sum() < 20


def test_a_black_rug_that_no_ring_falls_on_is_not_trusted_to_be_the_white_wall():
    floor = sheet((3, 0, -0.95), (12, 12), Material(0.3 + 0.3 * spectra.edge(600, 80)), (0, 0, 1))
    rug = sheet((3.75, 0, -0.945), (0.5, 1.4), matte(0.04), (0, 0, 1))
    wall = sheet((3.99, 0, 0), (8, 8), matte(0.8))
    simulated = simulate(replace(stage(floor, rug, wall, size=256), lamps=(LAMP_ABOVE,)))
    result, on_rug = measured(simulated), (simulated.truth.shape == 2) & simulated.truth.interior
    assert on_rug.sum() > 300
    assert np.median(result.albedo[on_rug]) < 0.3
    assert (error(result.albedo, simulated) <= result.uncertainty)[
        on_rug & trusted(result.status)
    ].all()
