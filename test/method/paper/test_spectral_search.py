import numpy as np
import pytest
from simulated import small

from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.paper.spectral_search import nearest_spectra


def eq_5(queries, entries, alpha):
    q, e = queries.astype(float), entries.astype(float)
    lengths = np.outer(np.linalg.norm(q, axis=1), np.linalg.norm(e, axis=1))
    cosine = np.divide(q @ e.T, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return np.array([np.linalg.norm(e - one, axis=1) for one in q]) - alpha * cosine


def assert_exact(spectra, entries, queries, alpha, neighbours):
    found = nearest_spectra(spectra, entries, queries, alpha, neighbours)
    cost = eq_5(spectra[queries], spectra[entries], alpha)
    best = np.sort(cost, axis=1)[:, :neighbours]
    np.testing.assert_allclose(np.take_along_axis(cost, found, 1), best, rtol=0, atol=1e-9)
    assert all(len(set(row)) == len(row) for row in found)


@pytest.mark.parametrize(("alpha", "neighbours"), [(0, 1), (1, 3), (30, 7)])
def test_it_finds_what_a_plain_float64_search_finds_on_a_scene(alpha, neighbours):
    spectra = project_cube(small("room").cube, None).values.reshape(128 * 128, -1)
    order = np.random.default_rng(0).permutation(len(spectra))
    assert_exact(spectra, order[:2500], order[-400:], alpha, neighbours)


@pytest.mark.parametrize("seed", range(12))
def test_it_is_exact_on_awkward_spectra(seed):
    """Any scale, few bands, twins, near twins, zeros and negative values."""
    random = np.random.default_rng(seed)
    bands, known = random.choice([1, 5, 60]), random.choice([2, 300, 900])
    spectra = random.normal(random.choice([0, 5]), 1, (20, bands))[
        random.integers(0, 20, known + 300)
    ]
    spectra += random.normal(size=spectra.shape) * random.choice([0, 1e-5, 0.3], (len(spectra), 1))
    spectra *= 10.0 ** random.integers(-3, 4) * (random.random((len(spectra), 1)) > 0.02)
    rows = np.arange(len(spectra))
    assert_exact(spectra.astype("f4"), rows[:known], rows[known:], random.choice([0.5, 10]), 3)
