"""Several captures of one scene, through the commands."""

import json
import shutil

import numpy as np
import pytest
from relit import relit_folder

from hsi_lidar_albedo import api
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.images import read_exr, write_exr

LIGHTS = "left", "right"


def captures():
    return [relit_folder(light) / "capture" for light in LIGHTS]


def run(*words):
    return main([*map(str, words)])


def compute(out, *paths, lidar="left", more=()):
    folder = relit_folder(lidar)
    inputs = "--lidar", folder / "lidar", "--rig", folder / "rig.yaml"
    return run("compute", *paths, *inputs, "--out", out, *more)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    assert compute(folder / "desk", *captures(), more=["--spectra"]) == 0
    return folder


def test_the_stored_result_is_the_apis(results):
    folder, stored = relit_folder("left"), api.read_result(results / "desk")
    direct = api.measure(captures(), folder / "lidar", folder / "rig.yaml")
    assert len({own.name for own in stored.captures}) == 2
    for one, other in zip(stored.captures, direct.captures, strict=True):
        for layer in ("albedo", "image", "shading"):
            np.testing.assert_array_equal(getattr(one, layer), getattr(other, layer))
    assert stored.inputs["capture_2"] == str(captures()[1])
    assert "Further captures" in (results / "desk/report.html").read_text()


@pytest.mark.parametrize("lidar", ["right", "lamp"])  # during the second, and just before both
def test_the_lidar_may_be_recorded_at_any_time_around_them(tmp_path, lidar, caplog):
    assert compute(tmp_path / "out", *captures(), lidar=lidar) == 0
    assert api.read_result(tmp_path / "out").figures["sweeps"] >= 3
    assert "clocks disagree" not in caplog.text


def test_replacing_drops_the_old_captures_files_and_never_the_users(results, tmp_path, capsys):
    out = shutil.copytree(results / "desk", tmp_path / "out")
    assert compute(out, captures()[0], more=["--replace"]) == 0
    assert not list(out.glob("*_2.*"))
    (out / "image_2.png").write_text("mine")
    assert compute(out, *captures(), more=["--replace"]) == 1
    assert "would be lost" in capsys.readouterr().err
    assert (out / "image_2.png").read_text() == "mine"


def test_one_white_for_several_lights_is_refused(tmp_path, capsys):
    assert compute(tmp_path / "out", *captures(), more=["--white", captures()[0]]) == 1
    assert "each capture has its own" in capsys.readouterr().err


def test_each_lighting_is_a_training_pair_and_a_test_image(results, tmp_path):
    assert run("export", results, "--out", tmp_path / "set") == 0
    names, truth = ("desk", "desk__2"), api.read_result(results / "desk")
    for name, own in zip(names, truth.captures, strict=True):
        np.testing.assert_array_equal(read_exr(tmp_path / f"set/image/{name}.exr"), own.image)
    scenes = json.loads((tmp_path / "set/export.json").read_text())["scenes"]
    assert [scenes[name]["scene"] for name in names] == ["desk", "desk"]

    (tmp_path / "steady").mkdir()
    for name in names:
        write_exr(tmp_path / f"steady/{name}.exr", 0.8 * truth.albedo)
    methods = {"nothing": tmp_path / "set/image/{scene}.exr", "steady": tmp_path / "steady"}
    rows = {r["prediction"]: r for r in api.evaluate(results, methods).rows if r["scale"] == 1}
    each = [api.score(own, own.image)["ciede2000"] for own in truth.captures]
    assert rows["nothing"]["ciede2000"] == pytest.approx(np.mean(each))
    assert rows["nothing"]["scenes"] == 1
    assert rows["nothing"]["light_change"] > 3
    assert rows["steady"]["light_change"] == 0

    (tmp_path / "steady/desk__2.exr").unlink()
    with pytest.raises(api.InputError, match="desk__2"):
        api.evaluate(results, methods)
    first_only = api.evaluate(results, tmp_path / "steady")
    assert "light_change" not in first_only.rows[0]
    assert "first capture" in first_only.notes[-1]


def test_a_campaign_takes_a_marked_folder_as_one_scene(results, tmp_path, capsys):
    field, out = tmp_path / "field", tmp_path / "out"
    for light in (*LIGHTS, "led", "lamp"):
        place = "desk" if light in LIGHTS else "room"
        shutil.copytree(relit_folder(light) / "capture", field / place / light)
        (field / place / "scene.yaml").touch()
    for light in ("left", "lamp"):
        shutil.copytree(relit_folder(light) / "lidar", field / "bags" / light)
    words = "campaign", field, "--rig", relit_folder("left") / "rig.yaml", "--out", out
    assert run(*words, "--workers", 1) == 0
    np.testing.assert_allclose(
        api.read_result(out / "desk").albedo, api.read_result(results / "desk").albedo, atol=1e-5
    )
    room = api.read_result(out / "room")
    assert room.inputs["capture"].endswith("led")  # the earlier, though not by its name
    assert run(*words) == 0
    assert "2 already done" in capsys.readouterr().out
    shutil.rmtree(field / "desk/right")
    assert run(*words) == 1
