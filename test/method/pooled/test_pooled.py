"""What the default method adds. The scenes are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from measured import error, measured
from simulated import small, small_scene

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.result_folder import read_result, write_result
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.result import Status, trusted
from hsi_lidar_albedo.simulation import spectra, variations
from hsi_lidar_albedo.simulation.materials import Material, Texture, matte
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp
from hsi_lidar_albedo.simulation.scenes import pigments
from hsi_lidar_albedo.simulation.shapes import ball, sheet
from hsi_lidar_albedo.simulation.stage import stage

SKY = Ambient(spectra.skylight(2.0), 0.2)
PAINT = pigments.paint(np.random.default_rng(3))


def shadowed(*shapes):
    """A screen beside the picture shades one side of the wall, and the sky fills the shadow."""
    screen = sheet((1.0, 1.7, 0), (1.6, 8), matte(0.05))
    return replace(stage(screen, *shapes, size=192), ambient=SKY)


def test_on_the_chart_it_has_under_a_third_of_the_papers_error():
    simulated = small(seed=40, size=256, sweeps=10)
    ours, paper = (
        error(measured(simulated, method=m).albedo, simulated) for m in ("pooled", "paper")
    )
    for region in (simulated.truth.valid, simulated.truth.shadow):
        assert ours[region].mean() < paper[region].mean() / 3


def test_the_bound_holds_for_most_pixels_of_varied_scenes():
    inside = []
    for seed, name in enumerate(["room", "yard", "grey_walls", "one_sweep"], 40):
        simulated = small(name, seed, 256)
        result = measured(simulated)
        inside.append(
            (error(result.albedo, simulated) <= result.uncertainty)[simulated.truth.valid].mean()
        )
    assert 0.9 < np.mean(inside) < 0.99


def test_a_shadow_lit_by_the_sky_does_not_turn_blue():
    simulated = simulate(shadowed())
    shadow, result = simulated.truth.shadow, measured(simulated)
    assert 0.15 < shadow.mean() < 0.85
    assert error(measured(simulated, method="paper").albedo, simulated)[shadow].mean() > 8
    assert error(result.albedo, simulated)[shadow].mean() < 1.5


def test_under_one_light_no_second_is_invented():
    simulated = simulate(variations.with_light(shadowed(), "sun"))
    result = measured(simulated)
    assert error(result.albedo, simulated).mean() < 0.5


def test_panels_reveal_two_lamps_that_cast_no_shadow():
    panels = [sheet((3.9, y, 0.6), (0.3, 0.3), matte(1.0)) for y in (0.95, -0.75)]
    lamps = (
        Lamp(spectra.black_body(3000), (2.0, 2.5, 0)),
        Lamp(spectra.black_body(5500), (2.0, -2.5, 0)),
    )
    scene = replace(stage(*panels, size=128), lamps=lamps, focus_m=(3.9, 0, 0))
    simulated = simulate(variations.with_imager(scene, exposure_ms=6.0))
    camera, pose = scene.rig.camera, scene.rig.camera_from_lidar
    centres = camera.project(pose.apply(np.array([panel.centre_m for panel in panels])))
    regions = [f"{x - 4:.0f},{y - 4:.0f},8,8" for x, y in centres]
    one, two = (
        error(measured(simulated, white_regions=r).albedo, simulated).mean()
        for r in (regions[0], ";".join(regions))
    )
    assert two < min(2.0, one)
    with pytest.raises(InputError, match="one white region"):
        measured(simulated, method="paper", white_regions=";".join(regions))


def test_mottling_partly_survives_where_no_ring_falls_and_the_bound_covers_the_rest():
    mottled = Material(PAINT, Texture(0.55 * PAINT, "mottle", 0.12))
    simulated = simulate(stage(sheet((3, 0, 0), (4, 4), mottled), size=192))
    result, truth = measured(simulated), simulated.truth.albedo
    top = np.s_[:30, :, 1]
    assert (result.status[:30] == Status.MEASURED).mean() < 0.15
    assert np.corrcoef(result.albedo[top].ravel(), truth[top].ravel())[0, 1] > 0.8
    assert (error(result.albedo, simulated) <= result.uncertainty).mean() > 0.9


def test_grey_in_light_is_told_from_white_in_shadow():
    cards = (
        sheet((3.95, 0.6, 0), (0.5, 1.6), matte(0.8)),
        sheet((3.95, -0.6, 0), (0.5, 1.6), matte(0.15)),
    )
    simulated = simulate(variations.with_light(shadowed(*cards), "sun"))
    result = measured(simulated)
    for reflectance in (0.8, 0.15):
        card = np.abs(simulated.truth.reflectance - reflectance) < 0.01
        assert np.percentile(result.albedo[card], [10, 90]) == pytest.approx(reflectance, rel=0.06)


def test_ring_gains_as_wide_as_a_real_sensors_leave_no_stripes():
    simulated = simulate(variations.with_scanner(stage(size=192), ring_gain_sd=0.22))
    result = measured(simulated)
    assert result.figures["ring_gain_spread_percent"] == pytest.approx(22, abs=5)
    assert result.albedo[..., 1].std() < 0.01 * 0.35
    assert result.points.reflectance.std() < 0.05 * 0.35


def test_a_highlight_is_taken_off_and_its_peak_is_flagged():
    simulated = simulate(stage(ball((2, 0, 0), 0.3, Material(PAINT, gloss=0.4)), size=192))
    result, shine = measured(simulated), simulated.truth.glossy
    ours, paper = (
        error(r.albedo, simulated) for r in (result, measured(simulated, method="paper"))
    )
    assert ours[shine].mean() < paper[shine].mean()
    assert (ours <= result.uncertainty)[shine].mean() > 0.95
    assert not trusted(result.status).flat[result.image[..., 1].argmax()]
    assert (result.status[shine] == Status.GLOSSY).sum() > 20
    assert (result.status[~shine] == Status.GLOSSY).mean() < 0.02


@pytest.mark.parametrize("shininess", [15, 60])
def test_a_glint_of_another_law_than_the_models_is_lessened_and_within_the_bound(shininess):
    wall = sheet((3, 0, 0), (4, 4), Material(spectra.grey(0.3), gloss=0.3, shininess=shininess))
    simulated, centre = simulate(stage(wall, size=192)), np.s_[76:116, 76:116]
    result, paper = measured(simulated), measured(simulated, method="paper")
    ours = error(result.albedo, simulated)
    assert ours[centre].mean() < 0.5 * error(paper.albedo, simulated)[centre].mean()
    assert (ours <= result.uncertainty).mean() > 0.9


def test_a_pale_patch_that_looks_like_a_glint_to_the_lidar_is_within_its_bound():
    rings = [
        sheet((3 - 0.001 * n, 0, 0), (2 - 0.3 * n,) * 2, matte(0.3 + 0.05 * n)) for n in range(7)
    ]
    simulated = simulate(stage(*rings, size=192))
    result = measured(simulated)
    outside, kept = error(result.albedo, simulated) > result.uncertainty, trusted(result.status)
    assert outside[kept].sum() <= 0.1 * kept.sum()
    assert outside.mean() < 0.1


def test_a_thing_between_the_rings_is_flagged_as_far():
    scene = stage(sheet((3, 0.1, 0.705), (0.3, 0.09), Material(PAINT)), size=192)
    simulated = simulate(scene)
    card = (simulated.truth.shape == 1) & simulated.truth.interior
    result = measured(simulated)
    assert (result.status[card] == Status.FAR).mean() > 0.9
    assert np.median(result.uncertainty[card]) > 8


def test_a_shadow_with_no_light_in_it_is_flagged_as_dark():
    simulated = simulate(replace(shadowed(), ambient=Ambient(spectra.skylight(), 0.0)))
    status = measured(simulated).status
    assert (~trusted(status))[simulated.truth.shadow].mean() > 0.9
    assert (status[simulated.truth.shadow] == Status.DARK).mean() > 0.8


def test_the_expected_error_grows_with_the_lidars_noise():
    quiet, loud = (
        measured(simulate(variations.with_scanner(small_scene(), intensity_sd=sd))).figures
        for sd in (0.01, 0.3)
    )
    assert 0 < quiet["expected_ciede2000"] < loud["expected_ciede2000"]
    assert quiet["expected_trusted_ciede2000"] < quiet["expected_ciede2000"]


def test_no_pixel_with_a_bound_over_seven_is_trusted():
    result = measured(small("yard", 1))
    assert result.uncertainty[trusted(result.status)].max() <= 7
    assert result.uncertainty[~trusted(result.status)].min() > 7


def test_a_result_with_nothing_to_trust_is_still_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(priors, "BOUND", 1e3)
    write_result(measured(small()), tmp_path / "result")
    assert read_result(tmp_path / "result").figures["trusted_percent"] == 0


def test_the_sparse_albedo_is_each_returns_own():
    simulated = simulate(variations.with_scanner(stage(size=128), intensity_sd=0.1, sweeps=1))
    result = measured(simulated)
    assert np.nanstd(result.albedo_sparse[..., 1]) == pytest.approx(0.035, rel=0.3)
    assert result.albedo[..., 1].std() < 0.005


def test_a_floor_that_only_outer_rings_see_keeps_its_own_level_beside_a_darker_wall():
    floor = sheet((3, 0, -0.55), (8, 8), matte(0.6), (0, 0, 1))
    levels = []
    for seed in range(4):  # six rings see it, so each draw of their gains moves it by a tenth
        scene = stage(floor, size=192, seed=seed)
        simulated = simulate(variations.with_scanner(scene, ring_gain_sd=0.22))
        result, on_floor = measured(simulated), simulated.truth.shape == 1
        assert np.median((result.uncertainty - error(result.albedo, simulated))[on_floor]) > 0
        levels.append(np.median(result.albedo[on_floor]))
    assert np.mean(levels) == pytest.approx(0.6, rel=0.15)  # they cannot show that it is smooth
