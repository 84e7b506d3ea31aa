"""Many captures in one command."""

import json
import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from input_files import write_envi, write_iq
from simulated import small_folder, small_scene

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.files import write_simulated
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.timing.pairing import Pairing
from hsi_lidar_albedo.workflow.campaign.run import Campaign
from hsi_lidar_albedo.workflow.campaign.search import find_captures, recording_during
from hsi_lidar_albedo.workflow.campaign.workers import DIED, attempt, run_here
from hsi_lidar_albedo.workflow.measure import measure

ODD_NAME = "<b>50% #2"


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Two captures an hour apart, whose recordings only their times tell apart."""
    root, later = tmp_path_factory.mktemp("field"), tmp_path_factory.mktemp("later") / "scene"
    scene = small_scene(seed=1)
    write_simulated(simulate(replace(scene, start_ns=scene.start_ns + 3600 * 10**9)), later)
    for source, capture, bag in ((small_folder(), "first", "z"), (later, ODD_NAME, "a")):
        shutil.copytree(source / "capture", root / "card" / capture)
        shutil.copytree(source / "lidar", root / "bags" / bag)
    return root


def campaign(folder, out, *more):
    words = [folder, "--rig", small_folder() / "rig.yaml", "--out", out, *more]
    return main(["campaign", *map(str, words)])


def assert_measured(field, out):
    for name, bag in (("first", "z"), (ODD_NAME, "a")):
        direct = measure(field / "card" / name, field / "bags" / bag, small_folder() / "rig.yaml")
        np.testing.assert_allclose(
            read_result(out / f"card__{name}").albedo, direct.albedo, atol=1e-5
        )


def test_a_campaign_survives_bad_captures_and_resumes(field, tmp_path, capsys):
    field = shutil.copytree(field, tmp_path / "field")
    out = field / "results"
    (write_iq(field / "card/half") / "capture/7.raw").write_bytes(bytes(80))
    xml = write_iq(field / "card/lonely") / "metadata/7.xml"
    xml.write_text(xml.read_text().replace("2027", "2031"))
    assert campaign(field, out) == 1
    assert "2 measured, 0 already done, 2 failed" in capsys.readouterr().out
    assert_measured(field, out)
    page = (out / "index.html").read_text()
    assert "700 bytes are missing" in page
    assert "no recording overlaps" in page
    assert ODD_NAME not in page
    assert 'href="card__%3Cb%3E50%25%20%232/report.html"' in page

    for name in ("half", "lonely"):
        shutil.rmtree(field / "card" / name)
    written = (out / "card__first/result.json").stat().st_mtime_ns
    assert campaign(field, out) == 0
    assert "0 measured, 2 already done, 0 failed" in capsys.readouterr().out
    assert campaign(field, out, "--method", "paper") == 1
    assert "made with another method" in (out / "index.html").read_text()
    assert (out / "card__first/result.json").stat().st_mtime_ns == written
    summary = json.loads((out / "card__first/result.json").read_text())
    summary["rig"]["lidar"] = {"model": "VLS128"}  # as release 0.2.0 wrote it, meaning 110
    (out / "card__first/result.json").write_text(json.dumps(summary))
    assert campaign(field, out) == 1
    assert "made with another LiDAR profile" in (out / "index.html").read_text()


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ("card/first/capture/chart.raw", "capture"),
        ("card/first/capture/WHITEREF_chart.raw", "capture"),
        ("panel.csv", "capture"),
        ("bags/z/lidar.mcap", "lidar"),
    ],
)
def test_resuming_notices_changed_files_but_not_copied_ones(field, tmp_path, changed, cause):
    def run(tasks):
        return ((name, attempt(task)) for name, task in tasks.items())

    root, panel = tmp_path / "field", tmp_path / "field/panel.csv"
    shutil.copytree(field, root, ignore=shutil.ignore_patterns(ODD_NAME))
    panel.write_text("300,0.99\n1100,0.98\n")
    settings = Settings(), CaptureSettings(panel_reflectance=str(panel)), LidarSettings()
    job = Campaign(root, root, tmp_path / "out", read_rig(small_folder() / "rig.yaml"), *settings)
    assert job.run(run).measured == ["card__first"]
    (root / changed).write_bytes(content := (root / changed).read_bytes())
    (root / "card/first/capture/chart.png").write_text("a preview")
    assert job.run(run).skipped == ["card__first"]
    middle = min(len(content) - 2, 8000)
    (root / changed).write_bytes(content[:middle] + b"7" + content[middle + 1 :])
    assert f"its {cause} files have changed" in job.run(run).failures["card__first"]


def test_on_a_dask_cluster(field, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as c:
        assert campaign(field, tmp_path, "--scheduler", c.scheduler_address) == 0
        assert sum(worker.state.executed_count for worker in c.workers.values()) == 2
    assert_measured(field, tmp_path)


def test_a_campaign_writes_over_nothing_else(field, tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    for out in (tmp_path, field, field / "card/first/out", field / "bags/a/out"):
        assert campaign(field, out, "--replace") == 1
        assert "choose another" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_worker_that_dies_takes_only_its_task():
    tasks = {"dies": partial(os._exit, 1), "fails": partial(int, "x"), "works": int}
    causes = dict(run_here(tasks, workers=1))
    assert (causes["dies"], causes["works"]) == (DIED, "")
    assert "ValueError" in causes["fails"]


def test_captures_are_found_in_every_layout(tmp_path):
    write_iq(tmp_path / "day/7")
    for name in (
        "day/7/results/REFLECTANCE_7",
        "loose/a",
        "loose/DARKREF_a",
        "WHITEREF_b",
        ".bin/c",
    ):
        write_envi(tmp_path / f"{name}.raw", np.zeros((1, 1, 13)))
    (tmp_path / "day/loop").symlink_to(tmp_path)
    expected = {"day__7": tmp_path / "day/7", "loose__a": tmp_path / "loose/a.hdr"}
    assert find_captures(tmp_path) == expected


def test_of_simultaneous_recordings_the_one_beside_the_capture_is_taken():
    spans = {Path("/a/bag"): (0, 90), Path("/b/bag"): (0, 100), Path("/c/bag"): (100, 200)}
    assert recording_during(Path("/a/capture"), (10, 100), spans, Pairing()) == Path("/a/bag")
    assert recording_during(Path("/a/capture"), (95, 150), spans, Pairing()) == Path("/c/bag")
    with pytest.raises(InputError, match="could be its recording"):
        recording_during(Path("/c/capture"), (10, 50), spans, Pairing())
