import csv
import io
from contextlib import redirect_stdout
from xml.etree import ElementTree

import numpy as np
import pytest
from simulated import small, small_folder

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.experiments.ratio_plot import log_ratios

ODD_NAME = "<b>net_1&2"


def rows_of(path, **wanted):
    with path.open() as file:
        return {row["method"]: row for row in csv.DictReader(file) if wanted.items() <= row.items()}


def capture_words(name="chart"):
    folder = small_folder(name)
    return [f"{folder}/capture", f"--lidar={folder}/lidar", f"--rig={folder}/rig.yaml"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The experiments on a capture on disk, with half the true albedo as another method's."""
    folder = tmp_path_factory.mktemp("experiments")
    np.save(folder / "half.npy", 0.5 * small().truth.albedo)
    prediction = ["--prediction", f"{ODD_NAME}={folder / 'half.npy'}", "--encoding", "linear"]
    words = [*capture_words(), *prediction, "--dip-steps=0", f"--out={folder / 'out'}"]
    with redirect_stdout(io.StringIO()):
        assert main(["experiments", *words]) == 0
    return folder / "out"


def test_table_1_ranks_measurement_over_the_baselines_over_doing_nothing(out):
    rows = rows_of(out / "table1.csv", alignment="absolute")
    error = {name: float(row["ciede2000"]) for name, row in rows.items()}
    baselines = error["colour Retinex"], error["Bell et al. 2014"]
    assert error["pooled, dense"] < error["paper, dense"] < min(baselines)
    assert max(baselines) < error["photograph"] < error["constant grey"]
    assert rows["paper, dense"]["pixels"] == rows["photograph"]["pixels"]


def test_a_prediction_is_scored_as_it_is_and_at_its_best_scale(out):
    absolute, scaled = (
        rows_of(out / "table1.csv", alignment=alignment)[f"{ODD_NAME} (file)"]
        for alignment in ("absolute", "scaled")
    )
    assert float(absolute["ciede2000"]) > 10
    assert float(scaled["ciede2000"]) < 1
    assert float(scaled["scale"]) == pytest.approx(2, rel=0.02)


def test_fills_are_scored_on_withheld_pixels(out):
    rows = rows_of(out / "densification.csv")
    assert list(rows) == ["nearest neighbour", "spectral similarity (paper)", "pooled"]
    for row in rows.values():
        assert int(row["held_out_pixels"]) > 200
        assert float(row["held_out_vs_measured"]) > 0.5  # a leak would copy them exactly
    assert float(rows["pooled"]["filled_vs_chart"]) < float(
        rows["nearest neighbour"]["filled_vs_chart"]
    )


def test_the_page_keeps_names_as_text_and_the_published_rows_apart(out):
    ours, published = (out / "report.html").read_text().split("own Table 1")
    assert ODD_NAME not in ours
    assert "&lt;b&gt;net_1&amp;2" in ours
    assert "measured on other data" in published
    assert "<td>IID-LI</td>" in published
    assert "<td>IID-LI</td>" not in ours
    assert r"net\_1\&2" in (out / "table1.tex").read_text()
    groups = ElementTree.parse(out / "figure5.svg").iterfind(".//{*}g")
    assert [len(group.findall("{*}use")) for group in groups].count(300) == 3
    assert len(list(out.glob("figure6_*.png"))) == 10


def test_ratios_ignore_a_scale_and_show_a_shadow():
    truth = small().truth
    albedo = np.where(truth.patches[..., None], truth.albedo, np.nan)
    shaded = albedo * np.where(truth.shadow, 0.1, 1)[..., None]
    true_ratio, ratios = log_ratios(albedo, {"half": albedo / 2, "shaded": shaded})
    np.testing.assert_allclose(ratios["half"], true_ratio, atol=1e-5)
    assert set(np.round(ratios["shaded"] - true_ratio, 3)) == {-1, 0, 1}


@pytest.mark.extra
def test_the_simulated_chart_is_marked_and_gets_both_priors(tmp_path, capsys):
    pytest.importorskip("torch", reason="the deep image prior needs the 'dip' extra")
    options = ["--size=112", "--dip-steps=3", "--dip-channels=4", f"--out={tmp_path}"]
    assert main(["experiments", *options]) == 0
    assert "is simulated" in capsys.readouterr().out
    assert "is simulated" in (tmp_path / "report.html").read_text()
    assert {"deep image prior", "deep image prior with RGB"} < set(
        rows_of(tmp_path / "densification.csv")
    )


def test_refusals_name_the_cause_and_lose_nothing(out, tmp_path, capsys):
    (tmp_path / "thesis.tex").write_text("mine")
    new = f"--out={tmp_path / 'new'}"
    cases = {
        "--replace": [f"--out={out}"],
        "thesis.tex": [f"--out={tmp_path}", "--replace"],
        "together": [capture_words()[0], new],
        "--encoding": [*capture_words(), f"--prediction={out / 'image.png'}", new],
        "overlaps": [
            *capture_words(),
            f"--prediction={out / 'image.exr'}",
            f"--out={out}",
            "--replace",
        ],
        "no ColorChecker": [*capture_words("room"), new],
    }
    for cause, words in cases.items():
        assert main(["experiments", *words]) == 1
        assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
