import colour
import numpy as np
import pytest
from hypothesis import example, given, settings, strategies
from painted import flawed_pair, painted_chart, shadow_band
from skimage import metrics

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.maw import maw_scores, uniform_regions
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS, METRICS
from hsi_lidar_albedo.evaluation.scores import error_map, score

TRUTH = painted_chart(96)[0]
PHOTOGRAPH = TRUTH * shadow_band(96)


def test_scores_match_colour_science_and_scikit_image():
    truth, prediction, _, _ = flawed_pair()
    xyz = [colour.sRGB_to_XYZ(rgb, apply_cctf_decoding=False) for rgb in (truth, prediction)]
    labs = [colour.XYZ_to_Lab(each) for each in xyz]
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1}
    scale = np.linalg.lstsq(prediction.reshape(-1, 1), truth.ravel(), rcond=None)[0]
    expected = {
        "ciede2000": colour.delta_E(*labs, method="CIE 2000").mean(),
        "cie76": colour.delta_E(*labs, method="CIE 1976").mean(),
        "luminance_correlation": np.corrcoef([each[..., 1].ravel() for each in xyz])[0, 1],
        "mse": metrics.mean_squared_error(truth, prediction),
        "si_mse": metrics.mean_squared_error(truth, scale * prediction),
        "psnr": metrics.peak_signal_noise_ratio(truth, prediction, data_range=1),
        "ssim": metrics.structural_similarity(truth, prediction, channel_axis=2, **wang),
    }
    scores = score(truth, prediction)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert error_map(truth, prediction).mean() == pytest.approx(expected["ciede2000"], rel=1e-4)


def test_lmse_matches_its_authors_code():
    """The numbers are from `local_error` and `score_image` in seanbell/intrinsic's lmse.py."""
    truth, prediction, mask, _ = flawed_pair()
    scores = score(truth, prediction, mask, image=truth * shadow_band(320)[40:280])
    assert scores["lmse"] == pytest.approx(0.0276629448, rel=1e-5)
    assert scores["mit_lmse"] == pytest.approx(0.0256309063, rel=1e-5)


def test_maw_scores_match_their_authors_code():
    """The numbers are from `AlbedoEvaluator` in MeasuredAlbedo/code: si/mean and per_si/deltae."""
    truth, prediction, _, patches = flawed_pair()
    expected = 0.00432654714, 3.40395377
    assert maw_scores(truth, prediction, patches) == pytest.approx(expected, rel=2e-4)


def test_uniform_regions_are_the_patches_and_the_wall():
    albedo, patch = painted_chart(200)
    regions = uniform_regions(albedo)
    assert all(albedo[regions == n].std(axis=0).max() < 0.005 for n in range(regions.max() + 1))
    assert set(patch[regions >= 0]) == set(range(-1, 24))


def test_half_the_truth_is_right_only_when_scaled():
    absolute, scaled = (score(TRUTH, TRUTH / 2, None, way, PHOTOGRAPH) for way in ALIGNMENTS)
    assert absolute["ciede2000"] > 10
    assert absolute["lightness_error"] > 10 * absolute["hue_error"]
    assert scaled["scale"] == pytest.approx(2)
    best = {"luminance_correlation": 1, "ssim": 1, "psnr": 120}
    for name in METRICS.keys() - {"whdr", "light_change"}:
        assert scaled[name] == pytest.approx(best.get(name, 0), abs=1e-4), name


def test_scaling_does_not_hide_a_colour_cast():
    scores = score(TRUTH, TRUTH * np.float32([0.6, 0.5, 0.3]), alignment="scaled")
    assert scores["chroma_error"] > 3
    assert scores["maw_chromaticity"] > 3


def test_the_photograph_leaves_its_shadow_in_the_shading_score():
    assert score(TRUTH, PHOTOGRAPH, image=PHOTOGRAPH)["shading_lmse"] > 0.03


def test_a_constant_prediction_has_no_correlation():
    for level in (0.0, 0.3):
        scores = score(TRUTH, np.full_like(TRUTH, level), None, "scaled", PHOTOGRAPH)
        assert scores["luminance_correlation"] == 0
        assert METRICS.keys() - scores.keys() == {"whdr", "light_change"}


def test_pixels_outside_the_mask_have_no_effect():
    mask = np.indices(TRUTH.shape[:2]).sum(axis=0) < 110
    spoilt = np.where(mask[..., None], PHOTOGRAPH, np.inf)
    clean = score(TRUTH, PHOTOGRAPH, mask, "scaled", PHOTOGRAPH)
    assert score(TRUTH, spoilt, mask, "scaled", PHOTOGRAPH) == clean
    assert clean["pixels"] == mask.sum()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    share=strategies.sampled_from([0.001, 0.02, 0.25, 0.9]),
    gain=strategies.floats(0.1, 1.1),
    hole=strategies.sampled_from([np.nan, np.inf, -np.inf, 1e30]),
    alignment=strategies.sampled_from(ALIGNMENTS),
)
@example(share=0.001, gain=1.0, hole=np.nan, alignment="absolute")
def test_blanking_the_worst_pixels_improves_no_score(share, gain, hole, alignment):
    prediction = PHOTOGRAPH * np.float32(gain)
    error = error_map(TRUTH, prediction)
    blanked = prediction.copy()
    blanked.reshape(-1, 3)[np.argsort(-error.ravel())[: int(share * error.size)], 1] = hole
    whole, holed = (score(TRUTH, p, None, alignment, PHOTOGRAPH) for p in (prediction, blanked))
    assert holed["missing_pixels"] > 0
    for name in METRICS.keys() - {"whdr", "light_change"}:
        sign = -1 if METRICS[name].higher_is_better else 1
        assert sign * holed[name] >= sign * whole[name], name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((TRUTH, TRUTH[30:]), "not in proportion"),
        ((TRUTH, np.stack([TRUTH, TRUTH])), "not one image"),
        ((TRUTH, (255 * TRUTH).astype(np.uint8)), "linear floats"),
        ((TRUTH, TRUTH * np.nan), "no finite value"),
        ((TRUTH, TRUTH, np.zeros((96, 96), bool)), "no trusted pixel"),
        ((TRUTH, TRUTH, np.ones((9, 9), bool)), "mask"),
        ((TRUTH, TRUTH, None, "best"), "alignment"),
    ],
)
def test_bad_arrays_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        score(*arguments)
