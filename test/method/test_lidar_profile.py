"""The profiles against their data sheets, and against what real units recorded."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.method.lidar_profile import PROFILES

real_units = pytest.mark.parametrize("model", ["VLS128", "VLP16"])


def recorded(shared, model):
    sweeps = list(read_sweeps(shared / f"data/lidar/nebula_{model.lower()}/bag", PROFILES[model]))
    return np.vstack([s.xyz_m for s in sweeps]), np.concatenate([s.intensity for s in sweeps])


@pytest.mark.parametrize(
    ("model", "intensity", "expected"),
    [("VLS128", 50, 1.0), ("VLP16", 25, 0.5), ("LIVOX", 15, 0.2), ("HESAI", 10, 0.2)],
)
def test_a_range_compensated_byte_is_not_corrected_for_range_again(model, intensity, expected):
    range_m, ring = np.array([1.0, 30.0]), np.zeros(2, int)
    assert PROFILES[model].reflectance(intensity, range_m, 0.5, ring) == pytest.approx(expected)


@real_units
def test_real_units_pile_up_where_their_profiles_say(shared, model):
    profile, (_, intensity) = PROFILES[model], recorded(shared, model)
    counts, end = np.bincount(intensity.astype(int)), int(profile.full_scale)
    assert counts[end] > 5 * counts[end - 5 : end].max()
    assert counts[end + 2 : end + 20].sum() < counts[end - 5 : end].max()
    piled = intensity[(intensity == end) | (intensity == end + 1)]
    assert profile.is_clipped(piled).all()
    assert not profile.is_retroreflective(piled).any()


@real_units
def test_real_walls_read_alike_near_and_far_and_as_building_materials_do(shared, model):
    xyz_m, intensity = recorded(shared, model)
    some = slice(None, None, len(xyz_m) // 20_000)
    around_m = xyz_m[KDTree(xyz_m).query(xyz_m[some], 100)[1]].astype(float)
    around_m -= around_m.mean(axis=1, keepdims=True)
    spread, axes = np.linalg.eigh(around_m.transpose(0, 2, 1) @ around_m / 100)
    range_m = np.linalg.norm(xyz_m[some], axis=1)
    cos = np.abs((axes[..., 0] * xyz_m[some]).sum(axis=1)) / range_m
    wall = (spread[:, 0] < 0.03**2) & (spread[:, 1] > 4 * spread[:, 0]) & (cos > 0.7)
    wall &= ~PROFILES[model].is_clipped(intensity[some])
    range_m = range_m[wall]
    reflectance = PROFILES[model].reflectance(intensity[some][wall], range_m, cos[wall], None)

    near, far = range_m < np.quantile(range_m, 0.3), range_m > np.quantile(range_m, 0.7)
    levels = [np.median(reflectance[each]) for each in (near, far)]
    power = np.log(levels[0] / levels[1]) / np.log(
        np.median(range_m[far]) / np.median(range_m[near])
    )
    assert abs(power) < 0.75  # a raw signal gives 2, and one that is corrected twice gives -2
    assert 0.15 < min(levels) < max(levels) < 1
