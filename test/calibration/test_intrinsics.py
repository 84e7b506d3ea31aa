import numpy as np
import pytest

from hsi_lidar_albedo.calibration.intrinsics import fit_intrinsics
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import read_rig, write_rig
from hsi_lidar_albedo.simulation.props import checkerboard
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.sensors.iq_folder import write_iq_folder
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import with_imager


def test_checkerboard_captures_give_the_lens(tmp_path, capsys):
    tilts = [(0.7, 0), (-0.7, 0.1), (0.1, 0.7), (0, -0.7), (0.5, 0.5)]
    boards = [
        checkerboard((1.15, -0.06 + left / 20, -0.03 + up / 10), facing=(-1, left, up), roll_deg=5)
        for left, up in tilts
    ]
    captures = [str(tmp_path / f"board_{index}") for index in range(6)]
    for index, shapes in enumerate([*boards, ()]):
        simulated = simulate(with_imager(stage(*shapes, size=256), bands=34))
        write_iq_folder(simulated, tmp_path / f"board_{index}")
    write_rig(stage().rig, tmp_path / "rough.yaml")
    files = ["--rig", str(tmp_path / "rough.yaml"), "--out", str(tmp_path / "lens.yaml")]
    assert main(["calibrate", "intrinsics", *captures, "--corners", "9", "6", *files]) == 0
    assert f"no whole board in {captures[-1]}" in capsys.readouterr().out
    found, true = read_rig(tmp_path / "lens.yaml").camera, simulated.rig.camera
    assert (found.fx, found.fy) == pytest.approx((true.fx, true.fy), rel=0.005)
    assert (found.cx, found.cy) == pytest.approx((true.cx, true.cy), abs=2)
    assert found.distortion[0] == pytest.approx(true.distortion[0], abs=0.025)


def test_boards_that_all_face_the_camera_are_refused():
    random = np.random.default_rng(0)
    grid = np.array([(x, y) for y in range(6) for x in range(9)], float)
    boards = [grid * side + 60 + random.normal(0, 0.05, grid.shape) for side in (25, 30, 35, 40)]
    with pytest.raises(InputError, match="tilt them"):
        fit_intrinsics(boards, (9, 6), 512, 512)
    with pytest.raises(InputError, match="found in 2 captures"):
        fit_intrinsics(boards[:2], (9, 6), 512, 512)
