"""A result is stored exactly, appears whole or not at all, and is replaced only on request."""

import json
import os
import resource
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import Image

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats import atomic
from hsi_lidar_albedo.formats.result_folder import read_result, write_result
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.result import Points, Result, Spectra, Status
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.settings import Settings

STORED = Path(__file__).parent / "stored/result_v1"


def tiny_result(name="tiny"):
    ramp = np.arange(36, dtype=np.float32).reshape(3, 4, 3) / 64
    status = np.arange(12, dtype=np.uint8).reshape(3, 4) % 9
    return Result(
        name,
        image=ramp / 2,
        albedo=ramp,
        albedo_sparse=np.where(status[..., None] == 0, ramp, np.float32(np.nan)),
        shading=np.full_like(ramp, 0.5),
        uncertainty=ramp[..., 0] + 1,
        status=status,
        points=Points(ramp[0] + 1, ramp[1], ramp[2, :, 0], ramp[2]),
        rig=Rig(Camera(4, 3, 7, 7, 1.5, 1), PROFILES["VLP16"], Pose((0, 0.1, 0), (0, 0, 0, 1))),
        settings=Settings(alpha=0.5),
        figures={"sweeps": np.int64(4), "measured_percent": np.float32(16.5), "scale_source": "x"},
        inputs={"capture": "caf\u00e9/7"},
        patch_spectra=Spectra(np.array([400.0, 500.5]), np.resize(ramp, (24, 2))),
    )


def assert_is_tiny(read):
    expected = tiny_result(read.name)
    for name in ("image", "albedo", "albedo_sparse", "shading", "uncertainty", "status"):
        np.testing.assert_array_equal(getattr(read, name), getattr(expected, name), strict=True)
    np.testing.assert_equal(vars(read.points), vars(expected.points))
    np.testing.assert_equal(vars(read.patch_spectra), vars(expected.patch_spectra))
    for name in ("rig", "settings", "figures", "inputs"):
        assert getattr(read, name) == getattr(expected, name)


def test_a_result_reads_back_exactly(tmp_path):
    write_result(tiny_result(), tmp_path / "new/result")
    assert_is_tiny(read_result(tmp_path / "new/result"))


def test_the_stored_result_of_format_1_opens():
    assert_is_tiny(read_result(STORED))


def test_an_alpha_prime_result_keeps_the_scale_that_it_was_measured_with(tmp_path):
    old = shutil.copytree(STORED, tmp_path / "old")
    (old / "result.json").write_text((old / "result.json").read_text().replace("VLP16", "VLS128"))
    assert read_result(old).rig.lidar == replace(
        PROFILES["VLS128"], full_scale=110, retro_above=110
    )
    result = tiny_result()
    write_result(replace(result, rig=replace(result.rig, lidar=PROFILES["VLS128"])), tmp_path / "a")
    assert read_result(tmp_path / "a").rig.lidar == PROFILES["VLS128"]


def test_other_programs_can_read_it(tmp_path):
    result = tiny_result()
    write_result(result, tmp_path)
    with OpenEXR.File(str(tmp_path / "albedo.exr"), separate_channels=True) as file:
        assert np.array_equal(file.channels()["R"].pixels, result.albedo[..., 0])
    legend = json.loads((tmp_path / "result.json").read_text())["status"]
    with Image.open(tmp_path / "status.png") as picture:
        values, colours = np.array(picture), np.array(picture.convert("RGB"))
    for status in Status:
        entry, where = legend[status.name.lower()], result.status == status
        assert np.array_equal(values == entry["value"], where)
        assert np.array_equal((colours == entry["rgb"]).all(axis=2), where)


def test_a_newer_or_damaged_result_is_refused(tmp_path):
    write_result(tiny_result(), tmp_path)
    (tmp_path / "uncertainty.exr").unlink()
    with pytest.raises(InputError, match=r"uncertainty\.exr"):
        read_result(tmp_path)
    summary = json.loads((tmp_path / "result.json").read_text())
    (tmp_path / "result.json").write_text(json.dumps(summary | {"format_version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        read_result(tmp_path)


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_replacing_keeps_the_users_files_and_no_old_layer(tmp_path, platform, monkeypatch):
    out = tmp_path / "result"
    write_result(tiny_result(), out)
    (out / "notes").mkdir()
    (out / "notes/day 1.txt").write_text("mine")
    with pytest.raises(InputError, match="--replace"):
        write_result(tiny_result("second"), out)
    monkeypatch.setattr(atomic.sys, "platform", platform)
    write_result(replace(tiny_result("second"), uncertainty=None), out, replace=True)
    assert (read_result(out).name, (out / "notes/day 1.txt").read_text()) == ("second", "mine")
    assert not (out / "uncertainty.exr").exists()
    assert list(tmp_path.iterdir()) == [out]


def test_what_is_not_a_result_is_never_replaced(tmp_path):
    (tmp_path / "result.json").write_text('{"format_version": 1}')
    for out in (tmp_path, tmp_path / "result.json"):
        with pytest.raises(InputError, match="not a result"):
            write_result(tiny_result(), out, replace=True)
    assert [file.name for file in tmp_path.iterdir()] == ["result.json"]


def in_child(work):
    if (pid := os.fork()) == 0:
        try:
            os._exit(work())
        finally:
            os._exit(99)
    return pid


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("room_bytes", [100, 2000])
def test_a_disk_without_room_leaves_the_old_result(tmp_path, room_bytes):
    write_result(tiny_result("old"), tmp_path / "result")

    def write():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes))
        with pytest.raises(OSError, match="no room on the disk"):
            write_result(tiny_result("new"), tmp_path / "result", replace=True)
        return 0

    assert os.waitpid(in_child(write), 0)[1] == 0
    assert read_result(tmp_path / "result").name == "old"
    assert list(tmp_path.iterdir()) == [tmp_path / "result"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kills_leave_a_whole_result(tmp_path):
    out = tmp_path / "result"
    write_result(tiny_result(), out)

    def write_for_ever():
        while True:
            write_result(tiny_result(), out, replace=True)

    for delay_s in np.random.default_rng(0).uniform(0, 0.1, 12):
        pid = in_child(write_for_ever)
        time.sleep(delay_s)
        os.kill(pid, signal.SIGKILL)
        assert os.waitpid(pid, 0)[1] == signal.SIGKILL
        assert_is_tiny(read_result(out))
        assert (out / "report.html").read_text().endswith("</html>")
    write_result(tiny_result(), out, replace=True)
    assert list(tmp_path.iterdir()) == [out]
