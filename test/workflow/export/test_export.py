import csv

import colour
import numpy as np
import pytest
from painted import painted_chart, painted_result
from PIL import Image

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.images import read_exr, read_png
from hsi_lidar_albedo.formats.result_folder import write_result

RESULT = painted_result(painted_chart(160)[0])


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    write_result(RESULT, folder / "wall")
    return lambda out, *words: main(["export", str(folder), "--out", str(out), *words])


def test_a_training_set_has_targets_only_where_they_are_trusted(export, tmp_path):
    assert export(tmp_path) == 0
    mask = read_png(tmp_path / "mask/wall.png") > 0
    assert (mask == (RESULT.status <= 1)).all()
    image, albedo, shading = (
        read_exr(tmp_path / k / "wall.exr") for k in ("image", "albedo", "shading")
    )
    np.testing.assert_allclose(albedo * shading, image * mask[..., None], atol=1e-6)


def test_lidar_images_hold_depth_and_reflectance_and_no_truth(export, tmp_path):
    assert export(tmp_path, "--layout", "lidar") == 0
    measured = RESULT.status == 0
    assert (read_png(tmp_path / "depth/wall.png") == 2 * 256 * measured).all()
    intensity = read_exr(tmp_path / "intensity/wall.exr")
    np.testing.assert_allclose(intensity, RESULT.albedo_sparse.mean(axis=2), atol=1e-6)
    assert not (tmp_path / "albedo").exists()


def test_maws_colours_stay_with_their_labels_through_its_resizing(export, tmp_path):
    assert export(tmp_path, "--layout", "maw") == 0
    (row,) = csv.reader((tmp_path / "meta.csv").read_text().splitlines(), delimiter="\t")
    colours, mask, _, name, picture, judgements = row
    assert name == "wall"
    assert all((tmp_path / "labels" / path).is_file() for path in (picture, f"{judgements}.json"))
    labels = read_png(tmp_path / "labels" / mask)
    survivors = np.unique(Image.fromarray(labels).resize((320, 240), Image.Resampling.NEAREST))
    srgb = colour.RGB_to_RGB(
        np.load(tmp_path / "labels" / colours), "Adobe RGB (1998)", "sRGB", None
    )
    assert len(srgb) >= 20
    expected = [RESULT.albedo[labels == label].mean(axis=0, dtype=float) for label in survivors[1:]]
    np.testing.assert_allclose(srgb, expected, atol=5e-4)


def test_replacing_never_removes_a_users_file(export, tmp_path, capsys):
    assert [export(tmp_path), export(tmp_path), export(tmp_path, "--replace")] == [0, 1, 0]
    (tmp_path / "image/mine.txt").write_text("mine")
    assert export(tmp_path, "--replace") == 1
    assert "image/mine.txt" in capsys.readouterr().err
    assert (tmp_path / "image/mine.txt").read_text() == "mine"
