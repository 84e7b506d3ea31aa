import re
from pathlib import Path

import numpy as np
import pytest

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.simulation.options import SimulationSettings
from hsi_lidar_albedo.simulation.scenes import SCENES, configured_scene
from hsi_lidar_albedo.simulation.spectra import LIGHTS


def test_the_demo_runs_twice_and_keeps_both(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("demo", "demo-2"):
        assert main(["demo", "--size", "128"]) == 0
        error, report = re.fullmatch(
            r"Chart error \(simulated\): (\S+) CIEDE2000\nReport: (.+)\n", capsys.readouterr().out
        ).groups()
        assert float(error) < 3
        assert Path(report) == tmp_path / folder / "result/report.html"
        assert "simulated_chart" in Path(report).read_text()
    assert main(["demo", "--out", "demo"]) == 1
    assert "--replace" in capsys.readouterr().err


def test_simulate_writes_what_was_asked_for(tmp_path):
    options = "--size 32 --bands 60 --sweeps 2 --lidar ouster_reflectivity --white-mode custom"
    assert main(["simulate", "yard", "--out", str(tmp_path), *options.split()]) == 0
    rig, cube = read_rig(tmp_path / "rig.yaml"), read_cube(tmp_path / "capture")
    assert (cube.name, cube.shape) == ("simulated_yard", (32, 32, 60))
    assert (tmp_path / "capture/capture/WHITEDARKREF_simulated_yard.raw").exists()
    assert rig.lidar.field == "reflectivity"
    assert len(list(read_sweeps(tmp_path / "lidar", rig.lidar))) == 2
    assert np.load(tmp_path / "truth.npz")["albedo"].shape == (32, 32, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("garden", "no scene 'garden'"),
        ("--size 100000", "size must be from"),
        ("--size 2048 --bands 1000", "at most"),
        ("--lidar VLS129", "VLS128"),
    ],
)
def test_simulate_refuses_with_the_cause(tmp_path, capsys, words, cause):
    assert main(["simulate", "--out", str(tmp_path / "scene"), *words.split()]) == 1
    assert cause in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_the_help_offers_every_scene_and_light(capsys):
    with pytest.raises(SystemExit):
        main(["simulate", "--help"])
    assert {*SCENES, *LIGHTS} <= set(re.findall(r"\w+", capsys.readouterr().out))
    led = configured_scene("room", SimulationSettings(light="led"))
    assert np.array_equal(led.ambient.spectrum, LIGHTS["led"]())
