import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from painted import painted_chart, painted_result
from scipy import stats

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.images import write_exr, write_png
from hsi_lidar_albedo.formats.result_folder import write_result
from hsi_lidar_albedo.report.tables import format_table

RESULTS = {
    name: painted_result(painted_chart(96, turn)[0])
    for name, turn in {"a": 0, "b": 30, "c": 90}.items()
}
TRUTH = RESULTS["a"].albedo


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for name, result in RESULTS.items():
        write_result(result, folder / name)
    return folder


@pytest.fixture
def evaluate(results, tmp_path, monkeypatch, capsys):
    """Runs the command beside `results/`, and gives its rows or its refusal."""
    monkeypatch.chdir(tmp_path)
    Path("results").symlink_to(results)

    def run(words):
        status = main(["evaluate", "--json", *words.split()])
        printed = capsys.readouterr()
        run.notes = printed.err
        return printed.err if status else json.loads(printed.out)

    return run


def test_one_prediction_has_an_absolute_and_a_scaled_row(evaluate):
    write_exr("half.exr", TRUTH / 2)
    absolute, scaled = evaluate("results/a half.exr")
    assert [absolute[key] for key in ("prediction", "alignment")] == ["half.exr", "absolute"]
    assert absolute["ciede2000"] > 10
    assert absolute["mse"] == pytest.approx(np.mean(TRUTH**2) / 4, rel=0.01)
    assert (scaled["alignment"], scaled["scale"], scaled["cie76"]) == ("scaled", 2, 0)


def test_untrusted_pixels_are_left_out_and_counted(evaluate):
    write_exr("p.exr", np.where(RESULTS["a"].status[..., None] > 1, 9, TRUTH))
    row = evaluate("results/a p.exr")[0]
    assert (row["ciede2000"], row["untrusted_pixels"], row["pixels"]) == (0, 64, 96 * 96 - 64)


def test_regions_and_kinds_of_truth(evaluate):
    lit = RESULTS["a"].shading[..., 0] > 0.89
    write_png("lit.png", 255 * lit.astype(np.uint8))
    rows = evaluate(
        "results/a results/a/image.exr --mask lit.png --region image shadow mask "
        "--against dense measured chart"
    )
    scaled = {(r["against"], r["region"]): r for r in rows if r["alignment"] == "scaled"}
    assert len(scaled) == 9
    for against in ("dense", "measured", "chart"):
        image, shadow, mask = (scaled[against, region] for region in ("image", "shadow", "mask"))
        assert mask["ciede2000"] < 0.05
        assert shadow["ciede2000"] > 2 * image["ciede2000"]
        assert shadow["scale"] == image["scale"]
    assert scaled["measured", "image"]["pixels"] == (RESULTS["a"].status == 0).sum()
    assert scaled["dense", "shadow"]["pixels"] == pytest.approx(0.22 * 96 * 96, rel=0.05)


def test_a_difference_within_the_truths_error_is_a_tie(evaluate):
    for name, blue in {"x": 1.10, "y": 1.12, "z": 1.6}.items():
        write_exr(f"{name}.exr", TRUTH * [1, 1, blue])
    rows = [row for row in evaluate("results/a z.exr y.exr x.exr") if row["alignment"] == "scaled"]
    assert [(row["rank"], row["tied_with"]) for row in rows] == [
        (3, []),
        (2, ["x.exr"]),
        (1, ["y.exr"]),
    ]
    assert "x.exr and y.exr differ by" in evaluate.notes


def test_the_lidars_scale_widens_only_the_absolute_tie(evaluate):
    absolute, scaled = (row["truth_error_ciede2000"] for row in evaluate("results/a results/a"))
    assert scaled == 1
    assert 3 < absolute < 4.5  # 15 % in scale is about 4 in L* at mid grey


def test_an_unknown_truth_error_is_said(evaluate):
    write_result(replace(RESULTS["a"], uncertainty=None), "plain")
    assert "truth_error_ciede2000" not in evaluate("plain results/a")[0]
    assert "own error is not known" in evaluate.notes


def test_a_method_with_holes_ranks_last(evaluate):
    holed = TRUTH.copy()
    holed[50, 50] = np.nan
    write_exr("holed.exr", holed)
    row = evaluate("results/a holed.exr results/a/image.exr")[0]
    assert (row["rank"], row["missing_pixels"]) == (2, 1)
    assert "no finite value on 1 pixels" in evaluate.notes


def test_many_scenes_give_means_with_students_intervals(evaluate, monkeypatch):
    Path("net").mkdir()
    for power, (name, result) in enumerate(RESULTS.items(), 1):
        np.save(f"net/{name}_albedo.npy", result.albedo * 0.7**power)
    words = "results net photo=results/{scene}/image.png --encoding srgb --encoding net=linear"
    rows, each = evaluate(words), evaluate(f"{words} --per-scene")
    errors = [
        r["ciede2000"] for r in each if (r["prediction"], r["alignment"]) == ("net", "absolute")
    ]
    low, high = stats.t.interval(0.95, 2, np.mean(errors), stats.sem(errors))
    assert errors == sorted(set(errors))
    assert rows[0]["ciede2000"] == pytest.approx((low + high) / 2)
    assert rows[0]["ciede2000_ci95"] == pytest.approx((high - low) / 2)
    assert [row["not_separated_from"] for row in rows[:2]] == [["photo"], []]
    assert [row["encoding"] for row in rows[::2]] == ["linear", "srgb"]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert evaluate(words) == rows


def test_whdr_comes_from_each_scenes_own_rows(evaluate):
    Path("j.csv").write_text(
        "FileName,Ax,Ay,Bx,By,darker,weight\n"
        "a.png,9,9,90,9,E,1\nb.png,9,9,90,9,E,3\nb.png,9,9,90,9,A,1\nc.png,9,9,90,9,B,1\n"
    )
    rows = evaluate("results results --judgements j.csv --per-scene")
    assert [row["whdr"] for row in rows[::2]] == [0, 0.25, 1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("results/a results/a/image.png", "add --encoding"),
        ("results/a results/a/image.exr --encoding srgb", "EXR is linear"),
        ("results/a results/a --encoding other=srgb", "the methods are a"),
        ("results/a absent.exr", "absent.exr does not exist"),
        ("absent results/a", "not a result"),
        ("results results/a/image.exr", "there are 3 scenes"),
        ("results results/a/", "there are 3 scenes"),
        ("results .", "no file for the scene a"),
        ("results/a x=results/a x=results/b", "two methods are named x"),
        ("results/a results/a --region mask", "go together"),
        ("results/a results/a --chart 1,1;20,1;20,9;1,9", "no ColorChecker"),
        ("results/a results/a --report results/a/report.html --replace", "never written"),
    ],
)
def test_refusals_name_their_cause(evaluate, words, cause):
    assert cause in evaluate(words)


def test_text_shows_the_papers_figures(results, capsys):
    assert main(["evaluate", str(results / "a"), f"same={results / 'a'}"]) == 0
    header, absolute, *_ = capsys.readouterr().out.splitlines()
    assert header.split()[-5:] == ["CIEDE2000", "CIE76", "Luminance", "r", "MSE"]
    assert " ".join(absolute.split()) == "same dense image absolute 1 1.000 0.00 0.00 1.000 0.00000"


def test_names_stay_text_in_every_table():
    name = "=a_b|<i>\\x 5%\n"
    rows = [{"prediction": name, "luminance_correlation": -0.5, "luminance_correlation_ci95": 0.25}]
    assert json.loads(format_table(rows, "json")) == rows
    cells = list(csv.reader(format_table(rows, "csv").splitlines()))[1]
    assert cells == ["'=a_b|<i>\\x 5%\\n", "-0.5", "0.25"]
    assert r"| =a\_b\|\<i\>\\x 5%\\n | -0.500 ± 0.250 |" in format_table(rows, "markdown")
    latex = r"=a\_b\textbar{}\textless{}i\textgreater{}\textbackslash{}x 5\%\textbackslash{}n"
    assert rf"{latex} & -0.500 $\pm$ 0.250 \\" in format_table(rows, "latex")
