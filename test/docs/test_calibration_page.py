import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
from misaligned import calibration_scene, knocked

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.images import read_png
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.simulation.files import write_simulated
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.stage import camera_pose
from hsi_lidar_albedo.simulation.variations import with_imager, with_scanner
from hsi_lidar_albedo.workflow.measure import measure

PAGE = Path(__file__).parents[2] / "docs" / "calibration.md"
GAIN, RESPONSE = 0.85, 1.06


def recorded(scene, rig, folder, names):
    scene = with_scanner(replace(scene, rig=rig), gain=GAIN, response_exponent=RESPONSE, sweeps=8)
    simulated = simulate(with_imager(scene, bands=102))
    write_simulated(simulated, folder / scene.name)
    for part, name in zip(("capture", "lidar"), names, strict=True):
        (folder / scene.name / part).rename(folder / name)
    return simulated


def test_following_the_page_comes_close_to_the_true_calibration(tmp_path, monkeypatch, capsys):
    scene = calibration_scene(512)
    as_measured = replace(scene.rig, camera_from_lidar=camera_pose((0, 0.1, 0), (1, 0, 0)))
    rig = knocked(as_measured, 3, 0.1, seed=2)
    recorded(scene, rig, tmp_path, ("scene", "scene_lidar"))
    subject = recorded(make_scene("room"), rig, tmp_path, ("capture", "lidar"))
    monkeypatch.chdir(tmp_path)

    commands = re.findall(r"```sh\nhsi-albedo (.*)\n```", PAGE.read_text())
    assert [main(shlex.split(command)) for command in commands] == [0] * 5

    said, result = capsys.readouterr().out, read_result("result")
    assert "left open: nothing" in said
    assert read_png("posed_overlay.png").shape == (1024, 2048, 3)
    assert (result.figures["scale_source"], result.figures["alignment"]) == ("calibrated", "good")
    gains = tuple(subject.sweeps.ring_gains.tolist())
    lidar = replace(rig.lidar, full_scale=100 * GAIN, response_exponent=RESPONSE, ring_gains=gains)
    true, data_sheet = (measure("capture", "lidar", r) for r in (replace(rig, lidar=lidar), rig))
    error, true_error, data_sheet_error = (
        np.mean(ciede2000(lab(each.albedo), lab(subject.truth.albedo))[subject.truth.valid])
        for each in (result, true, data_sheet)
    )
    assert error <= 1.2 * true_error < data_sheet_error
