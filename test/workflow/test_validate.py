"""`hsi-albedo validate`, on simulated rigs that are sound or have one fault."""

import json
from dataclasses import replace

import colour
import numpy as np
import pytest
from measured import measured
from relit import lit, relit, still_life
from scipy.spatial.transform import Rotation
from simulated import small

from hsi_lidar_albedo.api import InputError, validate
from hsi_lidar_albedo.chart.layout import reference_rgb
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.result_folder import write_result
from hsi_lidar_albedo.formats.spots_file import read_spots
from hsi_lidar_albedo.method.colour import lab
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.verification.checks import Fault


def with_lidar(simulated, **changes):
    lidar = replace(simulated.rig.lidar, **changes)
    return replace(simulated, rig=replace(simulated.rig, lidar=lidar))


def from_the_side(scene, degrees):
    """The things and the light turn, which is the tripod walking round them."""
    turn, centre_m = Rotation.from_euler("z", degrees, degrees=True), np.array([3.3, 0, 0])

    def place(point_m):
        return tuple(turn.apply(np.array(point_m) - centre_m) + centre_m)

    return replace(
        scene,
        shapes=tuple(
            replace(shape, centre_m=place(shape.centre_m), axes=turn.apply(shape.axes))
            for shape in scene.shapes
        ),
        lamps=tuple(replace(lamp, position_m=place(lamp.position_m)) for lamp in scene.lamps),
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")

    def save(name, simulated):
        if not (folder / name).exists():
            write_result(measured(simulated), folder / name)
        return folder / name

    return save


@pytest.fixture(scope="module")
def two_views():
    scene = lit(still_life(size=256), "left")
    return simulate(scene), simulate(from_the_side(replace(scene, seed=7), -30))


@pytest.fixture
def spots(tmp_path):
    truth, lines = relit("left").truth, ["name,x,y,radius,L*,a*,b*"]
    for shape in np.flatnonzero(np.bincount(truth.shape[truth.interior]) > 20)[:8]:
        y, x = np.median(np.argwhere((truth.shape == shape) & truth.interior), axis=0)
        y, x = (10, 10) if shape == 0 else (int(y), int(x))
        lines.append(",".join(map(str, [f"<i>{shape}", x, y, 1, *lab(truth.albedo[y, x])])))
    (tmp_path / "spots.csv").write_text("\n".join(lines))
    return tmp_path / "spots.csv"


def faults(found):
    return {fault for check in found.checks for fault in check.faults}


def test_a_sound_rig_passes_and_is_told_what_is_untested(saved, spots, tmp_path, capsys):
    results = [str(saved(light, relit(light))) for light in ("left", "right")]
    words = ["validate", *results, "--spots", str(spots), "--out", str(tmp_path / "page")]
    assert main([*words, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["passed"]
    assert [check["check"] for check in found["checks"]] == ["same place", *["spectrometer"] * 2]
    assert all(c["ciede2000"] < 2 and c["within_bound_percent"] > 85 for c in found["checks"])
    assert "angle response is untested" in found["verdict"][-1]
    page = (tmp_path / "page/report.html").read_text()
    assert "cannot reveal" in page
    assert "<i>" not in page
    assert "same place" in (tmp_path / "page/table.tex").read_text()
    assert main(words) == 1
    assert "already exists" in capsys.readouterr().err


@pytest.mark.parametrize("scale", [1.1, 1 / 1.1])
def test_a_wrong_scale_shows_on_the_spots_and_nowhere_else(saved, spots, scale):
    results = [
        saved(f"{light}{scale}", with_lidar(relit(light), full_scale=100 * scale))
        for light in ("left", "right")
    ]
    assert validate(results).passed
    found = validate(results, spots=spots)
    assert faults(found) == {Fault.SCALE}
    assert found.rows[-1]["lighter_percent"] == pytest.approx(100 / scale - 100, abs=4.5)
    assert "calibrate intensity" in found.verdict[0]


def test_a_result_that_is_too_dark_under_one_light_only_is_no_wrong_scale(saved, spots):
    dark = saved("dark", with_lidar(relit("left"), full_scale=110))
    found = validate([dark, saved("right", relit("right"))], spots=spots)
    assert Fault.SCALE not in faults(found)
    assert "the cause is bounce" in found.notes[-1]


def test_a_white_of_another_hour_shows_under_a_second_light(saved, capsys):
    right = relit("right")
    white = right.cube.white * (550 / right.cube.wavelength_nm.astype("f4")) ** 0.35
    stale = saved("stale", replace(right, cube=replace(right.cube, white=white)))
    assert main(["validate", str(saved("left", relit("left"))), str(stale)]) == 1
    assert "Failed: a wrong white" in capsys.readouterr().out


@pytest.mark.parametrize("exponent", [1.0, 0.7, 0.5])
def test_two_positions_are_registered_and_show_a_wrong_angle_response(saved, two_views, exponent):
    found = validate(
        [
            saved(f"view{number}_{exponent}", with_lidar(view, incidence_exponent=exponent))
            for number, view in enumerate(two_views)
        ]
    )
    (row,) = found.rows
    assert row["turned_deg"] == pytest.approx(30, abs=0.5)
    assert row["moved_m"] == pytest.approx(2 * 3.3 * np.sin(np.radians(15)), abs=0.03)
    assert faults(found) == (set() if exponent == 1 else {Fault.ANGLE})


def test_a_chart_is_checked_against_the_users_own_values(saved, tmp_path):
    chart = small(size=256)
    own = [chart.truth.albedo[chart.truth.patches & (chart.truth.patch == k)][0] for k in range(24)]
    rows = [";".join(map(str, [k + 1, *lab(rgb)])).replace(".", ",") for k, rgb in enumerate(own)]
    (tmp_path / "chart.csv").write_text(
        "\r\n".join(["My chart", "Patch;L;a;b", *rows]), "utf-8-sig"
    )
    found = validate(saved("chart", chart), spots=tmp_path / "chart.csv")
    assert found.passed
    assert found.rows[0]["compared"] >= 22
    assert found.rows[0]["ciede2000"] < 1.5


def test_what_cannot_be_checked_is_refused(saved):
    left = saved("left", relit("left"))
    for results, cause in [
        ([left], "nothing to check"),
        ([left, left], "given twice"),
        ([left, saved("chart", small(size=256))], "no trusted surface in common"),
    ]:
        with pytest.raises(InputError, match=cause):
            validate(results)


@pytest.mark.parametrize("unit", [1, 100])
def test_spectra_and_lab_under_d50_give_the_published_colour(tmp_path, unit):
    spectrum = colour.SDS_COLOURCHECKERS["BabelColor Average"]["foliage"]
    header = ",".join(f"{nm:.0f} nm" for nm in spectrum.wavelengths)
    values = ",".join(map(str, unit * spectrum.values))
    text = f"x,y,illuminant,L,a,b,{header}\n1,2,,,,,{values}\n1,2,D50/2,43.46,-12.74,22.72"
    (tmp_path / "spots.csv").write_text(text)
    of_spectrum, of_lab = read_spots(tmp_path / "spots.csv")
    xyz = colour.sd_to_XYZ(spectrum, illuminant=colour.SDS_ILLUMINANTS["D65"]) / 100
    assert of_spectrum.rgb == pytest.approx(
        colour.XYZ_to_sRGB(xyz, apply_cctf_encoding=False), abs=1e-3
    )
    assert of_lab.rgb == pytest.approx(reference_rgb()[3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("L,a,b\n50,0,0", "no header row with the columns x and y, or patch"),
        ("x,y,L,a,b", "no spots"),
        ("x,y\n1,2", "line 2 needs L, a and b"),
        ("x,y,L,a,b\n1,2,500,0,0", "no CIELAB"),
        ("x,y,L,a,b,illuminant\n1,2,50,0,0,D65/10", "illuminant"),
        ("patch,L,a,b\n0,50,0,0", "counts from 1"),
        ("x,y,500,600\n1,2,.5,.5", "colour needs 420 to 680"),
        ("x,y,400,700\n1,2,.3,.3\n1,2,30,30", "mixes fractions and percentages"),
        ("x,y,L,a,b\n1,200,50,0,0", "not in the 128 x 128 image"),
        ("x,y,L,a,b,result\n1,2,50,0,0,lift", "no result is named 'lift'"),
    ],
)
def test_a_bad_file_of_spots_names_the_cause(saved, tmp_path, text, cause):
    (tmp_path / "spots.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        validate(saved("left", relit("left")), spots=tmp_path / "spots.csv")
