"""`compute` and `inspect`, as users call them."""

import json
import re
import shutil

import numpy as np
import pytest
from input_files import normalised, write_envi, write_iq
from measured import photograph
from simulated import small, small_folder

from hsi_lidar_albedo import progress
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.images import read_exr, read_png
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.workflow.measure import measure


def compute(scene, out, *more):
    inputs = [scene / "capture", "--lidar", scene / "lidar", "--rig", scene / "rig.yaml"]
    return main(["compute", *map(str, [*inputs, "--out", out, *more])])


def inspect(capsys, *words):
    assert main(["inspect", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_compute_gives_the_albedo_its_spectra_and_what_the_api_gives(tmp_path, capsys):
    scene, truth = small_folder(), small().truth
    before = contents(scene)
    assert compute(scene, tmp_path, "--spectra") == 0
    assert "report.html" in capsys.readouterr().out
    assert contents(scene) == before
    result = read_result(tmp_path)
    assert np.median(ciede2000(lab(result.albedo), lab(truth.albedo))[truth.interior]) < 3
    direct = measure(scene / "capture", scene / "lidar", scene / "rig.yaml")
    np.testing.assert_array_equal(result.albedo, direct.albedo)
    spectra_rgb = photograph(read_cube(tmp_path / "reflectance.hdr"))
    assert np.median(ciede2000(lab(spectra_rgb), lab(truth.albedo))[truth.interior]) < 3
    assert inspect(capsys, tmp_path)["kind"] == "result"


def test_pixels_without_data_reach_no_score_and_no_training_target(tmp_path, capsys):
    scene, out, cube = small_folder(), tmp_path / "results/wall", small().cube
    values, hole = normalised(cube), np.zeros(cube.shape[:2], bool)
    hole[20:50, 30:70] = hole[:, 100] = True
    values[hole] = np.nan
    holed = write_envi(tmp_path / "REFLECTANCE_1.dat", values, "<f4", wavelength=cube.wavelength_nm)
    inputs = [holed, "--lidar", scene / "lidar", "--rig", scene / "rig.yaml", "--out", out]
    assert main(["compute", *map(str, inputs)]) == 0
    assert np.array_equal(np.isnan(read_result(out).albedo).any(axis=2), hole)
    capsys.readouterr()
    assert main(["evaluate", str(out), str(out / "albedo.exr"), "--json"]) == 0
    row = json.loads(capsys.readouterr().out)[0]
    assert (row["ciede2000"], row["missing_pixels"]) == (pytest.approx(0, abs=1e-4), 0)
    assert row["untrusted_pixels"] >= hole.sum()
    assert 0 < row["truth_error_ciede2000"] < 10
    assert main(["export", str(out), "--out", str(tmp_path / "set")]) == 0
    assert not read_png(tmp_path / "set/mask/wall.png")[hole].any()
    for layer in ("image", "albedo", "shading", "uncertainty"):
        assert np.isfinite(read_exr(tmp_path / f"set/{layer}/wall.exr")).all()


def test_options_override_a_settings_file_whose_paths_start_beside_it(tmp_path):
    (tmp_path / "panel.csv").write_text("300,0.99\n1100,0.99\n")
    settings = tmp_path / "settings.yaml"
    settings.write_text("method: paper\nneighbours: 5\nalpha: 2\npanel_reflectance: panel.csv\n")
    assert compute(small_folder(), tmp_path / "out", "--settings", settings, "--alpha", 3) == 0
    result = read_result(tmp_path / "out")
    assert result.settings == Settings(method="paper", neighbours=5, alpha=3.0)
    assert result.inputs["panel_reflectance"] == str(tmp_path / "panel.csv")


@pytest.mark.parametrize("out", [".", "capture", "capture/result", "lidar/result", "rig.yaml"])
def test_inputs_are_never_written_to(tmp_path, capsys, out):
    scene = shutil.copytree(small_folder(), tmp_path / "scene")
    before = contents(scene)
    assert compute(scene, scene / out, "--replace") == 1
    assert "never" in capsys.readouterr().err
    assert contents(scene) == before


def test_a_capture_needs_a_lidar(tmp_path, capsys):
    scene = small_folder()
    words = [scene / "capture", "--rig", scene / "rig.yaml", "--out", tmp_path / "out"]
    assert main(["compute", *map(str, words)]) == 1
    assert "needs --lidar" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_field_check(capsys):
    scene = small_folder()
    rig = ["--rig", scene / "rig.yaml"]
    found = inspect(capsys, scene / "capture", "--lidar", scene / "lidar", *rig)
    assert (found["usable"], found["shape"], found["sweeps"]) == (True, [128, 128, 204], 4)
    assert 30 < found["exposure_percent"] < 100
    assert found["laser_band_snr"] > 15
    assert found["measured_percent"] <= inspect(capsys, scene / "lidar", *rig)["coverage_percent"]
    assert inspect(capsys, scene / "rig.yaml")["model"] == "VLS128"


def test_the_field_check_names_what_is_wrong(tmp_path, capsys):
    raw = write_iq(tmp_path) / "capture/7.raw"
    raw.write_bytes(np.full(390, 4095, "<u2").tobytes())
    assert main(["inspect", str(tmp_path)]) == 0
    assert "100 % of the pixels are saturated" in capsys.readouterr().out
    raw.write_bytes(np.full(390, 300, "<u2").tobytes())
    assert "expose for longer" in inspect(capsys, tmp_path)["problems"][0]
    raw.write_bytes(bytes(80))
    assert main(["inspect", str(tmp_path)]) == 1
    assert "700 bytes are missing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("cubes/plantcv_corn/corn-kernel-hyperspectral.raw", {"shape": [31, 43, 580]}),
        ("cubes/specim_fenix_calibration", {"shape": [1, 384, 363], "duration_s": 4}),
        ("lidar/nebula_vls128/bag", {"sweeps": 4, "usable": True}),
        ("lidar/nebula_vlp16/bag", {"sweeps": 4, "usable": True}),
        ("lidar/mrpt/sample_velodyne_vlp16_gps.pcap", {"sweeps": 5, "rings": 16}),
        ("lidar/nebula_vlp16/reference_1673400472138016708.pcd", {"points": 14831 - 99 - 89}),
        ("lidar/nebula_vls128/reference_1585897255376374245.pcd", {"points": 208680}),
    ],
)
def test_real_files_open(shared, capsys, path, expected):
    found = inspect(capsys, shared / "data" / path)
    assert {key: found[key] for key in expected} == expected


def test_progress_shows_only_on_long_work(capsys, monkeypatch):
    assert list(progress.track("abc", "letters", 3)) == ["a", "b", "c"]
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "QUIET_S", 0)
    list(progress.track("abc", "letters", 3))
    assert re.fullmatch(r"(?s).*letters: 100%.* 3/3 .*\n", capsys.readouterr().err)
