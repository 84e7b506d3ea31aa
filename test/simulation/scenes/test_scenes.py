from dataclasses import replace

import numpy as np
import pytest
from simulated import small, small_scene

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import FAMILY, make_scene
from hsi_lidar_albedo.simulation.variations import white_panel_region, with_size, with_white_panel


@pytest.mark.parametrize("name", FAMILY)
def test_family_scenes_are_physical_and_differ_by_seed(name):
    first, second = (simulate(make_scene(name, seed, size=40)) for seed in (0, 1))
    for simulated in (first, second):
        layers = np.array([shape.material.layers for shape in simulated.scene.shapes])
        assert 0.01 < layers.min() < layers.max() < 1
        assert simulated.truth.valid.mean() > 0.7
        assert 0 < simulated.truth.shadow.mean() < 0.8
        assert (simulated.cube.counts == 4095).any(axis=2).mean() < 0.1
    assert np.abs(first.truth.albedo - second.truth.albedo).mean() > 0.03


def test_a_scene_is_the_same_at_any_thread_count(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    again = simulate(small_scene())
    assert np.array_equal(again.cube.counts, small().cube.counts)
    assert np.array_equal(again.sweeps[1].xyz_m, small().sweeps[1].xyz_m, equal_nan=True)


def test_a_yards_shadows_are_blue():
    simulated = simulate(make_scene("yard", 1, size=64))
    cube, truth = simulated.cube, simulated.truth
    at_laser = ((cube.counts - cube.dark) / cube.white)[..., 160:180].mean(axis=2)
    in_blue = ((cube.counts - cube.dark) / cube.white)[..., 12:25].mean(axis=2)
    blueness = [
        in_blue[part].sum()
        / truth.albedo[part, 2].sum()
        * truth.reflectance[part].sum()
        / at_laser[part].sum()
        for part in (truth.shadow, truth.valid & ~truth.shadow)
    ]
    assert blueness[0] > 2 * blueness[1]


def test_the_white_panels_region_lies_on_the_panel():
    scene = with_white_panel(with_size(small_scene(), 80, 60))
    truth = simulate(replace(scene, seed=3)).truth
    x, y, width, height = map(int, white_panel_region(scene).split(","))
    np.testing.assert_allclose(truth.albedo[y : y + height, x : x + width], 1, atol=2e-3)
    assert not truth.shadow[y : y + height, x : x + width].any()


def test_an_unknown_scene_lists_the_known_ones():
    with pytest.raises(InputError, match="chart, room, yard"):
        make_scene("garden")
