"""The manual's Python, the API's docstrings and the walkthrough, run as they are printed."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

from hsi_lidar_albedo import api

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    api.simulate("chart", folder / "scene", size=256, sweeps=4)
    api.simulate("room", room := folder / "room", size=256, sweeps=4)
    api.measure(room / "capture", room / "lidar", room / "rig.yaml", out=folder / "results/room")
    return folder


@pytest.fixture
def _beside_the_inputs(inputs, tmp_path, monkeypatch):
    for name in ("scene", "results"):
        (tmp_path / name).symlink_to(inputs / name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_beside_the_inputs")
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_of_the_manual_prints_its_result(name, capsys):
    exec(EXAMPLES[name], {})
    said = capsys.readouterr().out
    assert re.search(r"\d", said)
    assert not re.search(r"\bnan\b", said)


@pytest.mark.usefixtures("_beside_the_inputs")
@pytest.mark.parametrize("name", sorted({*api.__all__} - {"InputError", "measure_bag"}))
def test_a_docstrings_example_gives_what_it_shows(name):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(api, name), globs=vars(api)):
        runner.run(example)
    assert (runner.failures, runner.tries > 0) == (0, True)


def test_the_walkthrough(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    found = runpy.run_path(str(ROOT / "examples/walkthrough.py"))
    assert 3 < found["scores"]["ciede2000"] < 40
    assert (tmp_path / "spectra.png").stat().st_size > 10_000
    assert "Retinex" in (tmp_path / "scores.html").read_text()
