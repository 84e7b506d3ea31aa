"""Rig files, settings and CSV, as people type them and spreadsheets save them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.formats.rig_file import read_rig, write_rig
from hsi_lidar_albedo.formats.text.tables import read_spectrum, read_table
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.workflow.options import chosen_settings

RIG = Rig(
    Camera(512, 512, 923.1, 920.6, 257.5, 252.9, (-0.08, 0, 0, 0, 0)),
    PROFILES["VLS128"],
    Pose((0.11, -0.062, -0.025), (0.482, -0.504, 0.513, 0.5)),
)
RIG_TEXT = """\
camera: {width: 512, height: 512, fx: 923.1, fy: 920.6, cx: 257.5, cy: 252.9,
  distortion: [-0.08, 0, 0, 0, 0]}
lidar: {model: VLS128}  # a profile
camera_from_lidar:
  translation: [0.110, -0.062, -0.025]
  rotation_xyzw: [0.482, -0.504, 0.513, 0.500]
"""
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def saved(folder, text, name="file"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("camera:", "\ufeff---\ncamera:"),
        ("-0.08,", "-8e-2,"),
        ("-0.062", "\u2212.062"),
        ("923.1", "'923.1'"),
        ("width: 512", "width: 512.0"),
        ("width: 512", "width: 0512"),
        ("0, 0, 0, 0]", "0, 0, 0]"),
        ("VLS128", "vls-128"),
        ("{model: VLS128}", "Alpha Prime"),
    ],
)
def test_a_rig_as_typed(tmp_path, old, new):
    assert read_rig(saved(tmp_path, RIG_TEXT.replace(old, new))) == RIG


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("translation", "translaton", "unknown key 'translaton'; did you mean 'translation'"),
        ("VLS128}", "VLS128, fullscale: 100}", "did you mean 'full_scale'"),
        ("VLS128}", "VLS128, full_scale: -1}", "full_scale must be above 0"),
        ("VLS128}", "VLS128, calibrated: maybe}", "true or false"),
        ("VLS128", "VLS129", "one of VLS128"),
        ("fx: 923.1, ", "", "camera lacks fx"),
        ("fx: 923.1", "fx: .nan", "fx must be a number"),
        ("fx: 923.1", "fx: '923,1'", "decimals with a point"),
        ("fy:", "fx:", "line 1.*duplicate key"),
        ("  translation", "\ttranslation", "line 5.*spaces, not tabs"),
        ("0.110", "0,110", "list of 3 numbers"),
        ("0.110", "110", "in metres"),
        ("0.500", "90", "length 1"),
        ("width: 512", "width: 1000000", "from 1 to 65536"),
        ("camera: ", "format_version: 2\ncamera: ", "upgrade"),
        (RIG_TEXT, "", "lacks camera"),
        (RIG_TEXT, "- a", "key: value"),
        ("# a profile", "#" * 2**20, "the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_rig_names_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_rig(saved(tmp_path, RIG_TEXT.replace(old, new)))


@seeded
@given(st.sampled_from(sorted(PROFILES)), st.lists(st.floats(1e-9, 1e9), min_size=2, max_size=5))
def test_a_written_rig_reads_back_exactly(tmp_path_factory, model, values):
    gains = tuple(np.array(values))
    lidar = replace(PROFILES[model], full_scale=gains[0], ring_gains=gains, calibrated=True)
    rig = Rig(replace(RIG.camera, fx=gains[1]), lidar, RIG.camera_from_lidar.inverse())
    path = tmp_path_factory.mktemp("rig") / "rig.yaml"
    write_rig(rig, path)
    assert read_rig(path) == rig


def test_a_rig_file_is_replaced_only_on_request(tmp_path):
    path = saved(tmp_path, "mine")
    with pytest.raises(InputError, match="--replace"):
        write_rig(RIG, path)
    assert path.read_text() == "mine"
    write_rig(RIG, path, replace=True)
    assert (read_rig(path), list(tmp_path.iterdir())) == (RIG, [path])


def test_the_stored_rig_of_format_1_opens():
    lidar = replace(RIG.lidar, full_scale=104.5, ring_gains=(0.98, 1.02), calibrated=True)
    assert read_rig(Path(__file__).parent / "stored/rig_v1.yaml") == replace(RIG, lidar=lidar)


def test_a_settings_file(tmp_path):
    text = "alpha: 1e-1\nneighbours: '5'\nchart:\nrotation: 90\nwhite_regions: 1,2,3,4\n"
    method, capture, _ = chosen_settings(saved(tmp_path, text), {})
    assert method == Settings(alpha=0.1, neighbours=5, white_regions="1,2,3,4")
    assert capture == CaptureSettings(rotation="90")
    with pytest.raises(InputError, match="did you mean 'neighbours'"):
        chosen_settings(saved(tmp_path, "neighbors: 5"), {})


@seeded
@given(
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    above=st.sampled_from(["", "\ufeff", "Panel 7, measured in 2026\n\n", "# note\n"]),
    header=st.booleans(),
    quote=st.sampled_from(["", '"']),
    end=st.sampled_from(["\n", "\r\n", "\n\n", "{0}{0}\n"]),
    unit_nm=st.sampled_from([1, 1000]),
    step=st.sampled_from([1, -1]),
)
def test_a_spectrum_as_saved(tmp_path_factory, marks, above, header, quote, end, unit_nm, step):
    wavelength_nm, values = [400, 550.5, 700, 850, 1000], [0.5, 0.25, 1.125, 1e-7, 1]
    rows = [[nm / unit_nm, value] for nm, value in zip(wavelength_nm, values, strict=True)][::step]
    lines = [
        marks[0].join(quote + str(cell).replace(".", marks[1]) + quote for cell in row)
        for row in [["wavelength", "R"]] * header + rows
    ]
    text = above + "".join(line + end.format(marks[0]) for line in lines)
    read = read_spectrum(saved(tmp_path_factory.mktemp("csv"), text))
    assert [column.tolist() for column in read] == [wavelength_nm, values]


@pytest.mark.parametrize("text", [",nm,R\n0,400,0.5\n1,500,0.6\n", "R,nm\n0.5,400\n0.6,500\n"])
def test_a_spectrum_with_row_numbers_or_its_columns_swapped(tmp_path, text):
    assert np.array(read_spectrum(saved(tmp_path, text))).tolist() == [[400, 500], [0.5, 0.6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("400,1,2\n500,1,2\n", "3 columns"),
        ("400,0.5\n500,n/a\n600,0.5\n", "line 2.*'n/a'"),
        ("400,0.5\n500,\n600,0.5\n", "line 2"),
        ("400;1,234\n500;2,345\n", "line 1.*ambiguous"),
        ("400;0,5\n1.000;0,5\n", "line 2.*thousands"),
        ("400,0.5\n400,0.6\n", "two different values at 400"),
        ("wavelength,R\n", "no spectrum"),
        ("4\0000\0", "UTF-8"),
    ],
)
def test_an_ambiguous_spectrum_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_spectrum(saved(tmp_path, text))


@pytest.mark.parametrize("cell", ["1,250.25", "1.250,25", "1\u00a0250,25"])
def test_thousands_marks_beside_a_decimal_mark(tmp_path, cell):
    assert read_spectrum(saved(tmp_path, f"400;7\n500;{cell}\n"))[1].tolist() == [7, 1250.25]


def test_a_table_by_column_names(tmp_path):
    text = 'Export\n\n WEIGHT ;File Name;extra\n0,5;"a;b.png";x\n;;\n1;NA\n'
    rows = read_table(saved(tmp_path, text), ["FileName", "weight"], optional=["note"])
    assert [(row.text("FileName"), row.number("weight"), row.text("note")) for row in rows] == [
        ("a;b.png", 0.5, ""),
        ("NA", 1.0, ""),
    ]
    with pytest.raises(InputError, match="no header row with the columns darker"):
        read_table(tmp_path / "file", ["darker"])
    with pytest.raises(InputError, match="line 2 has 3 cells under 2"):
        read_table(saved(tmp_path, "a,b\n1,0,5\n"), ["a", "b"])
