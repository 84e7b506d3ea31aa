import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hsi_lidar_albedo.evaluation.scores import score
from hsi_lidar_albedo.experiments.bell import bell_2014
from hsi_lidar_albedo.experiments.dense_crf import GaussianKernel, best_labels
from hsi_lidar_albedo.experiments.densification import nearest_fill
from hsi_lidar_albedo.experiments.retinex import colour_retinex, integrate


def mondrian(tiles=(4, 5), side=12):
    colours = np.random.default_rng(3).uniform(0.1, 0.9, (*tiles, 3)).astype(np.float32)
    return colours.repeat(side, axis=0).repeat(side, axis=1)


def soft_shadow(shape):
    row, column = np.indices(shape[:2])
    dip = np.exp(-((row - 20) ** 2 + (column - 35) ** 2) / 400)
    return (1 - 0.7 * dip)[..., None].astype(np.float32)


def test_integration_recovers_an_image_from_its_steps():
    image = np.random.default_rng(0).normal(size=(17, 23))
    recovered = integrate(np.diff(image, axis=0), np.diff(image, axis=1))
    np.testing.assert_allclose(recovered, image - image.mean(), atol=1e-9)


@pytest.mark.parametrize("method", [colour_retinex, bell_2014])
def test_a_soft_shadow_is_taken_off_a_mondrian(method):
    albedo = mondrian()
    image = albedo * soft_shadow(albedo.shape)
    estimate = method(image)
    before, after = (
        np.log(each).reshape(4, 12, 5, 12, 3).std((1, 3)) for each in (image, estimate)
    )
    assert after.mean() < before.mean() / 5
    # Bell's CRF may give two touching tiles one intensity, so the whole gains less than each tile.
    before, after = (score(albedo, each, alignment="scaled") for each in (image, estimate))
    assert after["si_mse"] < before["si_mse"] / 1.5


@pytest.mark.parametrize("method", [colour_retinex, bell_2014])
@pytest.mark.parametrize("level", [0.0, 0.4])
def test_a_blank_image_stays_flat(method, level):
    assert np.ptp(method(np.full((20, 30, 3), level, np.float32))) < 1e-5


def test_retinex_takes_a_sharp_grey_step_for_paint_and_a_weak_one_for_light():
    image = np.repeat([0.1, 0.6, 0.8], 10)[None, :, None] * np.ones((8, 1, 3))
    albedo = colour_retinex(image)[4, [5, 15, 25], 0]
    assert albedo[1:] / albedo[0] == pytest.approx([6, 6])


def test_the_gaussian_kernel_is_near_the_exact_one():
    random = np.random.default_rng(0)
    features = random.uniform(0, [6, 6, 3, 1, 1], (1500, 5))
    values = (features[:, :2] > 3).astype(np.float32)
    exact = np.exp(-0.5 * cdist(features, features, "sqeuclidean"))
    exact /= np.sqrt(np.outer(exact.sum(axis=0), exact.sum(axis=0)))
    kernel = GaussianKernel(features)
    assert np.abs(kernel.filter_to_cells(values)[kernel.cell] - exact @ values).mean() < 0.02


def test_the_crf_overrules_noisy_labels():
    random = np.random.default_rng(0)
    truth = np.arange(600) // 200
    unary = (np.arange(3) != truth[:, None]) + random.normal(0, 0.7, (600, 3))
    kernel = GaussianKernel(np.column_stack([np.arange(600) / 100, 5 * truth]))
    assert np.mean(unary.argmin(axis=1) == truth) < 0.85
    assert np.array_equal(best_labels(unary, 20 * (1 - np.eye(3)), kernel, 10), truth)


def test_nearest_fill_copies_the_nearest_pixel():
    sparse = np.full((3, 8, 3), np.nan)
    sparse[1, 0], sparse[1, 7] = 0.2, 0.9
    assert nearest_fill(sparse)[2, :, 1].tolist() == [0.2] * 4 + [0.9] * 4


@pytest.mark.extra
def test_the_deep_image_prior_fills_holes_and_the_photograph_guides_it():
    torch = pytest.importorskip("torch", reason="the deep image prior needs the 'dip' extra")
    from hsi_lidar_albedo.experiments.deep_image_prior import deep_image_prior

    torch.set_num_threads(1)
    albedo = mondrian(tiles=(2, 2), side=16)
    within_tiles, past_an_edge = np.s_[4:7], np.s_[16:26]
    sparse = albedo.copy()
    sparse[within_tiles] = sparse[past_an_edge] = np.nan
    plain, guided = (deep_image_prior(sparse, guide, 150, 32) for guide in (None, 0.7 * albedo))

    def error(filled, rows):
        return score(albedo[rows], filled[rows])["ciede2000"]

    assert np.array_equal(plain[:4], albedo[:4])
    assert max(error(plain, within_tiles), error(guided, within_tiles)) < 2
    assert error(guided, past_an_edge) < error(plain, past_an_edge)
