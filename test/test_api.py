import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from simulated import small, small_folder

from hsi_lidar_albedo import api
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.simulation.spectra import sample


def inputs(scene):
    return scene / "capture", scene / "lidar", scene / "rig.yaml"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A result of the chart, whose capture is gone."""
    folder = tmp_path_factory.mktemp("api")
    scene = shutil.copytree(small_folder(size=256), folder / "scene")
    api.measure(*inputs(scene), out=folder / "chart")
    shutil.rmtree(scene)
    return folder / "chart"


@pytest.fixture(scope="module")
def result(stored):
    return api.read_result(stored)


def true_spectrum(patch):
    simulated = small(size=256)
    shape = simulated.truth.shape[simulated.truth.patch == patch][0]
    return sample(simulated.scene.shapes[shape].material.layers[0], simulated.cube.wavelength_nm)


def test_measure_gives_what_the_command_writes(tmp_path):
    capture, lidar, rig = inputs(small_folder())
    options = [f"--lidar={lidar}", f"--rig={rig}", f"--out={tmp_path / 'a'}", "--method=paper"]
    assert main(["compute", str(capture), *options, "--neighbours=5"]) == 0
    api.measure(capture, lidar, rig, method="paper", neighbours=5).save(tmp_path / "b")
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes(), file.name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": 5}, "did you mean 'neighbours'"),
        ({"neighbours": True}, "neighbours must be a whole number"),
        ({"method": "best"}, "method must be one of"),
        ({"spectra": True}, "needs out"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(api.InputError, match=message):
        api.measure(*inputs(small_folder()), **options)


def test_a_path_that_is_not_utf8_is_measured_saved_and_read(tmp_path):
    scene = shutil.copytree(small_folder(), tmp_path / os.fsdecode(b"caf\xe9"))
    made = api.measure(*inputs(scene), out=scene / "result", white=scene / "capture")
    read = api.read_result(scene / "result")
    np.testing.assert_array_equal(read.albedo, made.albedo)
    assert read.inputs == made.inputs


def test_score_gives_the_commands_row(stored, result, capsys):
    half = stored.parent / "half.npy"
    np.save(half, result.image[::2, ::2].transpose(2, 0, 1))
    assert main(["evaluate", str(stored), str(half), "--encoding=linear", "--format=json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["alignment"] for row in rows] == ["absolute", "scaled"]
    for row in rows:
        scores = api.score(stored, np.load(half), alignment=row["alignment"])
        assert {"ciede2000", "lmse", "ssim", "pixels"} < scores.keys()
        assert scores == pytest.approx({key: row[key] for key in scores}, rel=1e-5)


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "form",
    [
        lambda rgb: rgb.transpose(2, 0, 1),
        lambda rgb: Tensor(rgb.transpose(2, 0, 1)[None]),
        lambda rgb: rgb.astype(float).tolist(),
    ],
)
def test_any_form_of_a_prediction_scores_alike(result, form):
    assert api.score(result, form(result.image)) == api.score(result, result.image)


def test_other_sizes_and_plain_arrays_as_truth(result):
    larger = result.albedo.repeat(2, axis=0).repeat(2, axis=1)
    assert api.score(result, larger)["ciede2000"] < 0.3
    plain = api.score(result.albedo, result.image, result.trusted)
    assert plain["ciede2000"] == pytest.approx(api.score(result, result.image)["ciede2000"])
    with pytest.raises(api.InputError, match="proportion"):
        api.score(result, result.albedo[:100])
    with pytest.raises(api.InputError, match="encoding"):
        api.score(result, np.uint8(255 * result.albedo))


@pytest.mark.parametrize("patch", [2, 12, 14, 15, 18, 23])
def test_a_stored_result_gives_a_patchs_spectrum_within_its_error(result, patch):
    truth = small(size=256).truth
    inside = (truth.patch == patch) & truth.patches
    y, x = np.median(np.argwhere(inside), axis=0).astype(int)
    expected = true_spectrum(patch)
    for found in (result.spectrum(x, y), result.spectrum(x, y, 3, 2), result.spectrum(mask=inside)):
        miss = np.abs(found.reflectance - expected)
        assert miss.mean() < 0.015
        assert np.mean(miss <= found.error) > 0.85
        assert np.median(found.error / found.reflectance) < 0.5


def test_a_spectrum_that_cannot_be_given_says_why(result):
    y, x = np.argwhere(~result.trusted)[0]
    for place, message in [
        ((x, y), "no pixel there has a trusted spectrum"),
        ((256, 0), "not in the 256 x 256 image"),
        ((-1, 0), "not in the 256 x 256 image"),
        ((3,), "whole number"),
        ((), "either x and y, or a mask"),
    ]:
        with pytest.raises(api.InputError, match=message):
            result.spectrum(*place)
    with pytest.raises(api.InputError, match="measure it again"):
        api.read_result(Path(__file__).parent / "formats/stored/result_v1").spectrum(0, 0)


def test_the_papers_method_has_spectra_but_claims_no_error():
    found = api.measure(*inputs(small_folder()), method="paper").spectrum(0, 0, 128, 128)
    assert 0.1 < found.reflectance.mean() < 0.6
    assert np.isnan(found.error).all()


def test_a_notebook_shows_pictures_and_the_name_as_text(result):
    html = replace(result, name="<script>x")._repr_html_()
    assert (html.count("<img"), "<script" in html, "&lt;script&gt;x" in html) == (4, False, True)
    assert len(repr(result)) < 300
