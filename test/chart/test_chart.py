from dataclasses import replace

import colour
import numpy as np
import pytest
from painted import painted_chart, painted_result, shadow_band
from simulated import small

from hsi_lidar_albedo.chart.check import recorded_chart, with_chart_figures
from hsi_lidar_albedo.chart.finder import find_chart
from hsi_lidar_albedo.chart.layout import CORNERS, OUTWARD, parse_corners, reference_rgb
from hsi_lidar_albedo.chart.match import chart_at
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings


def photographed(albedo):
    noise = np.random.default_rng(0).normal(0, 0.001, albedo.shape)
    return (albedo * shadow_band(len(albedo)) + noise).astype(np.float32)


def assert_on_patches(chart, patch):
    labels = chart.labels(patch.shape)
    assert set(labels.ravel()) == set(range(-1, 24))
    assert (labels == patch)[labels >= 0].all()


@pytest.mark.parametrize("edition", ["After", "Before"])
def test_references_match_colour_science(edition):
    published = colour.CCS_COLOURCHECKERS[f"ColorChecker24 - {edition} November 2014"]
    xyz = colour.xyY_to_XYZ([*published.data.values()])
    expected = colour.XYZ_to_sRGB(xyz, published.illuminant, "Bradford", apply_cctf_encoding=False)
    np.testing.assert_allclose(reference_rgb(f"{edition.lower()}-2014"), expected, atol=5e-4)


@pytest.mark.parametrize(
    ("turn_deg", "pitch", "tilt"),
    [(0, 22, 0), (37, 20, 0.04), (90, 22, 0), (135, 12, 0), (180, 9, 0), (250, 18, -0.05)],
)
def test_a_chart_is_found_at_any_rotation_across_a_shadow(turn_deg, pitch, tilt):
    albedo, patch = painted_chart(200, turn_deg, pitch, tilt)
    assert_on_patches(find_chart(photographed(albedo)), patch)


def test_nothing_else_passes_for_a_chart():
    generator, colours = np.random.default_rng(1), reference_rgb()
    albedo = painted_chart()[0]
    others = [
        painted_chart(colours=generator.permutation(colours))[0],
        painted_chart(colours=generator.uniform(0.05, 0.8, (24, 3)))[0],
        albedo.mean(axis=2, keepdims=True).repeat(3, axis=2),
        albedo[..., ::-1],
        albedo[:, 64:],
        generator.random((64, 64, 3)),
        np.zeros((64, 64, 3)),
        np.full((3, 3, 3), np.nan),
    ]
    assert [find_chart(image) for image in others] == [None] * len(others)


@pytest.mark.parametrize("margin", [0.0, 0.3, -0.435])
def test_corners_may_be_rough_and_in_any_order(margin):
    albedo, patch = painted_chart(200, 20)
    corners = find_chart(albedo).to_pixels(CORNERS + margin * OUTWARD)
    rough = corners + np.random.default_rng(0).uniform(-2, 2, (4, 2))
    for order in ([0, 1, 2, 3], [1, 2, 3, 0], [2, 1, 0, 3]):
        assert_on_patches(chart_at(photographed(albedo), rough[order]), patch)


@pytest.mark.parametrize("text", ["yes", "1,2;3,4", "0,0;9,9;9,0;0,9", "0,0;9,0;9,nan;0,9"])
def test_mistyped_corners_are_refused(text):
    with pytest.raises(InputError, match="corners"):
        parse_corners(text)


@pytest.mark.parametrize("request_", ["auto", "10,10;100,10;100,70;10,70"])
def test_a_missing_chart_is_said_and_not_scored(request_):
    figures = with_chart_figures(painted_result(shadow_band(), chart=request_)).figures
    assert "no ColorChecker" in figures["chart"]
    assert "chart_ciede2000" not in figures


def test_the_figures_show_a_wrong_scale_and_a_wrong_edition():
    result = painted_result(chart="auto")
    assert with_chart_figures(result).figures["chart_ciede2000"] < 0.01
    dark = with_chart_figures(replace(result, albedo=0.8 * result.albedo)).figures
    assert dark["chart_brightness_ratio"] == pytest.approx(0.8, rel=1e-3)
    assert dark["chart_ciede2000"] > 4
    older = replace(result, settings=Settings(chart="auto", chart_edition="before-2014"))
    assert 0.5 < with_chart_figures(older).figures["chart_ciede2000"] < 1.2


def test_a_patch_behind_something_of_its_own_colour_is_left_out():
    result, patch = painted_result(chart="auto"), painted_chart()[1]
    nearer = np.where(patch[result.status == 0] == 20, 0.8, 1)[:, None]
    points = replace(result.points, xyz_m=result.points.xyz_m * nearer)
    checked = with_chart_figures(replace(result, points=points))
    assert checked.figures["chart_patches"] == 23
    assert recorded_chart(checked).hidden == (20,)


def test_a_measured_chart_keeps_spectra_that_give_its_colours():
    simulated = small("chart", size=192)
    settings = Settings(method="paper", chart="auto", alignment="trust")
    scan = accumulate(simulated.sweeps, simulated.rig)
    fusion = fuse(simulated.cube, scan, simulated.rig, settings)
    result = with_chart_figures(densify(simulated.cube, fusion), simulated.cube, fusion)
    chart, spectra = recorded_chart(result), result.patch_spectra
    labels = chart.labels(result.albedo.shape)
    assert (labels == simulated.truth.patch)[labels >= 0].mean() > 0.98
    colours = spectra.reflectance @ rgb_weights(spectra.wavelength_nm)
    np.testing.assert_allclose(colours, chart.patch_means(result.albedo), atol=0.05)
