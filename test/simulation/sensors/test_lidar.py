from dataclasses import replace

import numpy as np
import pytest
from simulated import small_scene

from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.simulation.materials import matte
from hsi_lidar_albedo.simulation.sensors.lidar import Sweeps
from hsi_lidar_albedo.simulation.shapes import sheet
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.tracing.world import World
from hsi_lidar_albedo.simulation.variations import (
    noise_free,
    with_lidar,
    with_moving_object,
    with_retroreflector,
    with_scanner,
)


def returns(scene, index=0):
    sweep = Sweeps(World(scene))[index]
    there = np.isfinite(sweep.intensity)
    return sweep.xyz_m[there], sweep.intensity[there], sweep.ring[there]


@pytest.mark.parametrize(("model", "near_to_far"), [("VLS128", 1.0), ("R_SQUARED", 6.25)])
def test_intensity_follows_the_cosine_and_only_a_raw_signal_falls_with_range(model, near_to_far):
    near, far = (returns(noise_free(with_lidar(stage(wall_m=m), model))) for m in (2.0, 5.0))
    assert near[1].max() / far[1].max() == pytest.approx(near_to_far, rel=1e-3)
    cos = 5 / np.linalg.norm(far[0], axis=1)
    power = 1 if near_to_far == 1 else 3  # a wall's range grows as its cosine falls
    np.testing.assert_allclose(far[1] / far[1].max(), (cos / cos.max()) ** power, rtol=1e-4)


def test_a_wrong_gain_and_response_are_hidden_from_the_rig():
    scene = with_scanner(noise_free(stage()), gain=1.15, response_exponent=0.9)
    assert returns(scene)[1].max() == pytest.approx(1.15 * 100 * 0.35**0.9, rel=1e-3)
    assert scene.rig.lidar == PROFILES["VLS128"]


def test_bytes_carry_ring_gains_and_ranges_carry_noise():
    scene = stage()
    xyz_m, intensity, ring = returns(scene)
    face_on = intensity * np.linalg.norm(xyz_m, axis=1) / xyz_m[:, 0]
    gains = np.bincount(ring, face_on) / np.bincount(ring) / (100 * 0.35)
    np.testing.assert_allclose(gains, Sweeps(World(scene)).ring_gains, atol=0.01)
    assert gains.std() == pytest.approx(0.04, abs=0.01)
    assert np.array_equal(intensity, np.rint(intensity))
    assert xyz_m[:, 0].std() == pytest.approx(0.015, rel=0.1)


def test_the_footprint_mixes_near_surfaces_but_not_far_ones():
    def share_between(gap_m):
        scene = stage(sheet((4 - gap_m, 0, 0), (0.5, 0.5), matte(0.35), roll_deg=20))
        depth_m = returns(with_scanner(scene, range_sd_m=0.0))[0][:, 0]
        return np.mean((depth_m > 4 - gap_m + 0.03) & (depth_m < 3.97))

    assert share_between(0.2) > 0 == share_between(1.0)


def test_any_number_of_full_sweeps_costs_nothing_until_read():
    scene = replace(with_scanner(stage(), sweeps=10**6, full_circle=True), start_ns=5 * 10**9)
    sweeps = Sweeps(World(scene))
    assert np.isfinite(sweeps[-1].xyz_m).all(axis=1).sum() == 240_000
    assert [sweep.stamp_ns for sweep in sweeps[:2]] == [5_100_000_000, 5_200_000_000]
    assert np.array_equal(sweeps[8].intensity, sweeps[8].intensity)
    assert not np.array_equal(sweeps[8].intensity, sweeps[0].intensity)


def test_only_a_retroreflector_passes_the_diffuse_scale():
    assert (returns(stage())[1] <= 100).all()
    assert (returns(with_retroreflector(stage()))[1] > 150).sum() > 100


def test_a_moving_card_crosses_the_view():
    scene = with_moving_object(noise_free(small_scene()))
    first, last = (
        xyz_m[xyz_m[:, 0] < 1.3, 1].mean() for xyz_m, *_ in (returns(scene, i) for i in (0, 3))
    )
    assert last - first == pytest.approx(0.75 * scene.shapes[-1].travel_m[1], rel=0.1)
