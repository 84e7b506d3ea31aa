import html
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from painted import painted_chart, painted_result

from hsi_lidar_albedo.chart.check import with_chart_figures
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.images import read_png, write_exr
from hsi_lidar_albedo.formats.result_folder import write_result
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import Spectra, Status
from hsi_lidar_albedo.report.pictures import error_picture, status_picture
from hsi_lidar_albedo.report.result_page import result_page

NAME = "<img src=x onerror=document.title='run'> & \"co\""
SPECTRA = Spectra(np.array([400.0, 700, 1000]), np.tile([0.0, 0.5, 1.0], (24, 1)))
RESULT = replace(with_chart_figures(painted_result(name=NAME, chart="auto")), patch_spectra=SPECTRA)

# Acts as a user would, and leaves what the page then shows in an element that the test reads.
DRIVER = """<script>addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const point = (picture, x, y) => {
    picture.scrollIntoView();
    const box = picture.getBoundingClientRect();
    const at = {clientX: box.left + box.width * (x + .5) / 128,
                clientY: box.top + box.height * (y + .5) / 128, bubbles: true};
    const under = document.elementFromPoint(at.clientX, at.clientY);
    under.dispatchEvent(new PointerEvent("pointermove", at));
    return document.getElementById("readout").innerText;
  };
  const picture = all("[data-probe]").at(-2);
  for (const slider of all("input")) {
    slider.value = 20;
    slider.dispatchEvent(new Event("input", {bubbles: true}));
  }
  const seen = {
    title: document.title, cells: all("td").map((cell) => cell.textContent),
    widths: all("img").map((image) => image.naturalWidth),
    readouts: [point(picture, 99, 14), point(picture, 2, 3)],
    clips: all(".wipe img + img").map((image) => getComputedStyle(image).clipPath),
    swatches: all(".swatch span").length, curves: all("polyline").length,
    fetched: performance.getEntriesByType("resource").length,
  };
  document.body.replaceChildren(Object.assign(document.createElement("output"),
    {textContent: JSON.stringify(seen)}));
});</script>"""


def in_chromium(text, folder):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed")
    (folder / "driven.html").write_text(text.replace("</body>", f"{DRIVER}</body>"), "utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [chromium, "--headless", "--no-sandbox", "--disable-gpu", *offline]
    command += [
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        (folder / "driven.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))


@pytest.mark.extra
def test_the_result_page_in_a_browser(tmp_path):
    seen = in_chromium(result_page(RESULT), tmp_path)
    assert seen["title"] == f"Albedo of {NAME}"
    assert seen["widths"] == [128] * 6
    wall, corner = seen["readouts"]
    assert wall == "x 99, y 14\nalbedo: 0.450 0.400 0.300\nstatus: filled\nuncertainty: 1.00"
    assert "status: saturated" in corner
    assert (seen["swatches"], seen["curves"], seen["fetched"]) == (48, 24, 0)


@pytest.mark.extra
def test_the_evaluation_page_in_a_browser(tmp_path):
    write_result(RESULT, tmp_path / "result")
    write_exr(tmp_path / f"{NAME}.exr", RESULT.albedo / 2)
    words = [tmp_path / "result", tmp_path / f"{NAME}.exr", "--report", tmp_path / "page.html"]
    assert main(["evaluate", *map(str, words)]) == 0
    seen = in_chromium((tmp_path / "page.html").read_text("utf-8"), tmp_path)
    assert seen["cells"][:2] == ["1", f"{NAME}.exr"]
    assert seen["title"] != "run"
    assert seen["widths"] == [128] * 10
    wall, corner = seen["readouts"]
    assert wall.splitlines()[1:] == [
        "truth: 0.450 0.400 0.300",
        "prediction, unscaled: 0.225 0.200 0.150",
        "CIEDE2000, scaled by 2.000: 0.00",
    ]
    assert "truth: none" in corner
    assert all("20%" in clip for clip in seen["clips"])
    assert (len(seen["clips"]), seen["swatches"], seen["curves"], seen["fetched"]) == (2, 72, 48, 0)


def test_a_page_does_not_grow_with_the_image():
    usual = painted_result(painted_chart(330)[0])
    layers = "image", "albedo", "albedo_sparse", "shading", "uncertainty", "status"
    large = replace(usual, **{k: getattr(usual, k).repeat(4, 0).repeat(4, 1) for k in layers})
    assert len(result_page(large)) < 2 * len(result_page(usual))


def test_pictures_tell_every_value_apart():
    assert len(np.unique(status_picture(np.array(list(Status))), axis=0)) == len(Status)
    *ramp, beyond, unknown = error_picture(np.array([0, 5, 10, 20, 30, np.inf, np.nan])).tolist()
    assert sorted(ramp, key=sum) == ramp
    assert (beyond, unknown) == (ramp[-1], [128] * 3)


@pytest.mark.skipif(
    not (find_spec("open3d") and shutil.which("xvfb-run")), reason="needs Open3D and Xvfb"
)
def test_the_viewer_shows_unlit_albedo(tmp_path):
    write_result(RESULT, tmp_path / "result")
    view = ["view", tmp_path / "result", "--screenshot", tmp_path / "view.png"]
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1000x1000x24"]
    subprocess.run(
        [*screen, sys.executable, "-m", "hsi_lidar_albedo", *view], check=True, timeout=120
    )
    shown = read_png(tmp_path / "view.png").reshape(-1, 3).astype(int)
    for colour in srgb_bytes(RESULT.albedo[[14, 57, 72], [99, 29, 57]]):
        assert (np.abs(shown - colour).max(axis=1) <= 1).sum() > 20


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_viewer_does_not_wait_without_a_display(tmp_path, monkeypatch, capsys):
    write_result(RESULT, tmp_path / "result")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main(["view", str(tmp_path / "result")]) == 1
    assert "no display" in capsys.readouterr().err
