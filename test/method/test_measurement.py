"""What both methods must get right."""

from dataclasses import replace

import colour
import numpy as np
import pytest
from measured import error, fused, measured, photograph
from scipy.ndimage import binary_erosion, maximum_filter, minimum_filter
from simulated import small, small_scene

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.pipeline import densify, warm_up
from hsi_lidar_albedo.method.result import Status, trusted
from hsi_lidar_albedo.method.spectra import reflectance_spectra
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation import variations
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes.chart import chart_scene
from hsi_lidar_albedo.simulation.spectra import GRID_NM
from hsi_lidar_albedo.simulation.stage import camera_pose

both_methods = pytest.mark.parametrize("method", ["paper", "pooled"])


def away_from_edges(simulated, window_px=5):
    """Of paint and of shadows."""
    image, size = photograph(simulated.cube), (window_px, window_px, 1)
    return (maximum_filter(image, size) - minimum_filter(image, size)).max(
        axis=2
    ) < 0.02 * image.max(axis=2)


@pytest.mark.parametrize("range_m", [1.2, 2.4])
@pytest.mark.parametrize("exposure_ms", [6.0, 15.0])
def test_a_noise_free_scene_is_recovered_at_any_range_and_exposure(range_m, exposure_ms):
    scene = variations.noise_free(chart_scene(0, 256, range_m=range_m))
    scene = variations.with_imager(scene, exposure_ms=exposure_ms, bands=102)
    simulated = simulate(variations.with_scanner(scene, sweeps=2))
    inner = away_from_edges(simulated)
    # The default method cannot know that a patch which faces the LiDAR is smooth and matte.
    for method, most in (("paper", 0.1), ("pooled", 1.0)):
        result = measured(simulated, method=method)
        patches = inner & simulated.truth.patches
        assert np.nanmean(error(result.albedo_sparse, simulated)[patches]) < most, method
        assert error(result.albedo, simulated)[inner].mean() < most, method


@pytest.mark.parametrize("model", ["VLP16", "OUSTER_SIGNAL", "LIVOX"])
def test_other_beam_patterns_and_a_raw_signal_give_the_level_near_and_far(model):
    scene = variations.noise_free(variations.with_lidar(small_scene("room", sweeps=1), model))
    simulated = simulate(variations.with_imager(scene, bands=68))
    points, rig = fused(simulated, method="paper", alignment="trust").points, simulated.rig
    pixel = rig.camera.pixel_index(rig.project(points.xyz_m))
    ratio = points.reflectance / simulated.truth.reflectance.ravel()[pixel]
    near = points.xyz_m[:, 0] < np.median(points.xyz_m[:, 0])
    assert [np.median(ratio[near]), np.median(ratio[~near])] == pytest.approx([1, 1], abs=0.02)


@both_methods
def test_the_result_does_not_depend_on_the_thread_count(method, monkeypatch):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(measured(small("room"), method=method))
    np.testing.assert_array_equal(results[0].albedo, results[1].albedo)
    assert results[0].figures == results[1].figures


@both_methods
def test_exposure_does_not_change_the_answer(method):
    simulated = small()
    cube = simulated.cube
    doubled = replace(
        cube, counts=2 * cube.counts, dark=2 * cube.dark, white=2 * cube.white, saturation=None
    )
    brighter = measured(replace(simulated, cube=doubled), method=method)
    np.testing.assert_allclose(
        brighter.albedo, measured(simulated, method=method).albedo, atol=1e-5
    )


@both_methods
def test_the_spectra_have_the_albedos_colour_and_the_lidars_reflectance(method):
    simulated = small(size=256)
    fusion = fused(simulated, method=method)
    result = densify(simulated.cube, fusion)
    spectra = reflectance_spectra(simulated.cube, fusion, result, slice(None))
    wavelength_nm = simulated.cube.wavelength_nm
    assert np.median(np.abs(spectra @ rgb_weights(wavelength_nm) - result.albedo)) < 0.003
    at_laser = spectra[..., np.abs(wavelength_nm - 903) < 15].mean(axis=2)
    assert np.median(at_laser / simulated.truth.reflectance) == pytest.approx(1, abs=0.03)


@both_methods
@pytest.mark.parametrize("lamp", ["LED-B3", "FL2"])
def test_light_with_no_infrared_is_refused(method, lamp):
    table = colour.SDS_ILLUMINANTS[lamp]
    light = np.interp(GRID_NM, table.wavelengths, table.values / table[550], right=1e-4)
    with pytest.raises(InputError, match="too weak at the laser's 903 nm"):
        fused(simulate(variations.with_light(small_scene(size=48), light)), method=method)


def test_a_laser_outside_the_cube_is_refused():
    rig = replace(small().rig, lidar=replace(small().rig.lidar, wavelength_nm=1550.0))
    with pytest.raises(InputError, match="1550 nm is outside"):
        fused(replace(small(), rig=rig))


def test_a_camera_that_looks_away_is_refused():
    rig = replace(small().rig, camera_from_lidar=camera_pose((0, 0, 0), (-1, 0, 0)))
    with pytest.raises(InputError, match="no LiDAR point is in the camera's view"):
        fused(replace(small(), rig=rig))


def test_clouds_in_millimetres_are_refused():
    sweeps = [replace(sweep, xyz_m=1000 * sweep.xyz_m) for sweep in small().sweeps]
    with pytest.raises(InputError, match="must be in metres"):
        fused(replace(small(), sweeps=sweeps))


def test_a_white_region_on_a_grey_wall_is_refused():
    with pytest.raises(InputError, match=r"reflects 0\.4\d of the laser"):
        fused(small(), white_regions="5,50,10,10")


@pytest.mark.parametrize("wrong", [{"alpha": -1.0}, {"neighbours": 2.5}, {"method": "best"}])
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Settings(**wrong)


@both_methods
@pytest.mark.parametrize(
    ("variation", "truth", "status"),
    [
        (variations.with_retroreflector, "retroreflective", Status.RETROREFLECTIVE),
        (variations.with_moving_object, "moving", Status.MOVED),
    ],
)
def test_what_the_lidar_cannot_measure_is_flagged(method, variation, truth, status):
    simulated = simulate(variation(small_scene(sweeps=12)))
    result, there = measured(simulated, method=method), getattr(simulated.truth, truth)
    assert (result.status[binary_erosion(there)] == status).mean() > 0.9
    assert np.isnan(result.albedo_sparse[result.status == status]).all()
    assert trusted(result.status).mean() > 0.75


@both_methods
def test_saturated_and_missing_pixels_are_flagged_and_harm_no_others(method):
    simulated = small()
    counts = simulated.cube.counts.copy()
    counts[60:70, 5:15, 50], counts[60:70, 110:120] = 4095, 0
    result = measured(
        replace(simulated, cube=replace(simulated.cube, counts=counts, no_data=0)), method=method
    )
    assert (result.status[60:70, 5:15] == Status.SATURATED).all()
    assert (result.status[60:70, 110:120] == Status.NO_DATA).all()
    np.testing.assert_array_equal(np.isnan(result.albedo[..., 0]), result.status == Status.NO_DATA)
    good, clean = trusted(result.status), measured(simulated, method=method)
    assert (
        error(result.albedo, simulated)[good].mean()
        < error(clean.albedo, simulated)[good].mean() + 0.1
    )


def test_the_rehearsal_leaves_nothing_to_compile():
    import gc

    from numba.core.registry import CPUDispatcher

    def compiled():
        kernels = [k for k in gc.get_objects() if type(k) is CPUDispatcher]
        return {(k.__module__, k.__name__, str(s)) for k in kernels for s in k.signatures}

    simulated = small("yard", 1)
    sweeps = list(simulated.sweeps)
    warm_up()
    before = compiled()
    measured(replace(simulated, sweeps=sweeps))
    assert compiled() == before
