"""Every form of a capture gives the reflectance that went into it."""

import re
import shutil

import numpy as np
import pytest
from input_files import (
    DARK,
    LIGHT,
    REFLECTANCE,
    START_NS,
    WAVELENGTH_NM,
    normalised,
    write_envi,
    write_iq,
)

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import missing_from_capture, read_cube
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.method.camera.bands import project_cube

IQ = {"sensor_type": "SPECIM IQ"}


@pytest.fixture
def iq(tmp_path):
    return write_iq(tmp_path / "renamed by hand [1]")


def assert_reads(path, expected=REFLECTANCE, **settings):
    cube = read_cube(path, CaptureSettings(**{key: str(v) for key, v in settings.items()}))
    np.testing.assert_allclose(normalised(cube), expected, atol=1e-5)
    return cube


def write_reflectance(folder):
    return write_envi(folder / "results/REFLECTANCE_7.dat", np.rot90(REFLECTANCE), "<f4", **IQ)


@pytest.mark.parametrize("part", ["", "capture", "capture/7.hdr", "capture/7.raw", "metadata"])
def test_any_part_names_the_capture(iq, part):
    write_reflectance(iq)
    (iq / "capture" / "._7.hdr").write_bytes(bytes(10))
    cube = assert_reads(iq / part)
    assert (cube.name, cube.saturation) == ("7", 4080)
    assert (cube.start_ns, cube.end_ns) == (START_NS, START_NS + 5 * 20 * 10**6)


def test_from_inside_the_folder(iq, monkeypatch):
    monkeypatch.chdir(iq / "capture")
    assert {assert_reads(path).start_ns for path in (".", "7.hdr", "..")} == {START_NS}


def test_the_counts_are_the_file_itself_and_read_only(iq):
    counts = read_cube(iq).counts
    assert not counts.flags.writeable
    while not isinstance(counts, np.memmap):
        counts = counts.base
    assert str(counts.filename).endswith("7.raw")


def test_a_custom_white_has_its_own_dark_and_exposure(tmp_path):
    assert_reads(write_iq(tmp_path, "Custom", white_tint=10))


def test_a_simultaneous_white_shares_the_scenes_dark(iq):
    write_envi(iq / "capture/WHITEDARKREF_7.raw", np.rot90(DARK + 50))
    assert_reads(iq)


def test_a_reference_without_data_marks_its_element(iq):
    dark = DARK.copy()
    dark[2, 0, 3] = 0
    write_envi(iq / "capture/DARKREF_7.raw", np.rot90(dark), data_ignore_value=0)
    projected = project_cube(read_cube(iq), None)
    assert projected.no_data.all(axis=1).tolist() == [False, False, True, False, False, False]
    np.testing.assert_allclose(projected.values[3:], REFLECTANCE[3:], atol=1e-5)


def test_only_the_cameras_reflectance(iq):
    header = write_reflectance(iq)
    assert assert_reads(header).counts.dtype == "f4"
    shutil.rmtree(iq / "capture")
    assert assert_reads(iq).start_ns == START_NS
    assert_reads(iq / "results")


def test_unsorted_and_bad_bands(tmp_path):
    shuffled = np.random.default_rng(1).permutation(13)
    assert_reads(write_iq(tmp_path / "a", bands=shuffled))
    good = WAVELENGTH_NM != 700
    write_iq(tmp_path / "b")
    with (tmp_path / "b/capture/7.hdr").open("a") as header:
        header.write(f"bbl = {{{', '.join(map(str, good.astype(int)))}}}\n")
    cube = assert_reads(tmp_path / "b", REFLECTANCE[..., good])
    assert np.array_equal(cube.wavelength_nm, WAVELENGTH_NM[good])


def test_lumo_is_not_turned_and_its_references_are_averaged(tmp_path):
    keys = {
        "sensor_type": "FX10 , Lumo - Recorder v2018-512",
        "acquisition_date": "DATE(yyyy-mm-dd): 2027-01-01",
        "Start_Time": "UTC TIME: 12:00:00",
        "Stop_Time": "UTC TIME: 12:00:03",
    }
    flicker = np.array([-3, 3])[:, None, None] + np.zeros((5, 1))
    write_envi(tmp_path / "capture/leaf.raw", 200 + REFLECTANCE * LIGHT[0], **keys)
    write_envi(tmp_path / "capture/DARKREF_leaf.raw", 200 + flicker + np.zeros(13), **keys)
    write_envi(tmp_path / "capture/WHITEREF_leaf.raw", 200 + flicker + LIGHT[0], **keys)
    cube = assert_reads(tmp_path)
    assert (cube.start_ns, cube.end_ns, cube.saturation) == (START_NS, START_NS + 4 * 10**9, 4080)


def test_scale_factor_gains_and_ignore_value(tmp_path):
    keys = {"reflectance_scale_factor": 10000, "data_ignore_value": -9999}
    assert (
        assert_reads(write_envi(tmp_path / "a.img", REFLECTANCE * 1e4, "<i2", **keys)).no_data
        == -9999
    )
    keys = {"data_gain_values": [0.001] * 13, "data_offset_values": [-1] * 13}
    assert_reads(write_envi(tmp_path / "REFLECTANCE_b.img", (REFLECTANCE + 1) * 1000, **keys))
    keys = {"reflectance_scale_factor": 1, "data_ignore_value": -3.40282e38}
    cube = assert_reads(write_envi(tmp_path / "c.img", REFLECTANCE, "<f4", **keys))
    assert cube.no_data == float(np.float32(-3.40282e38))


def test_what_a_bare_cube_holds_is_never_guessed(tmp_path):
    floats = write_envi(tmp_path / "a.img", REFLECTANCE, "<f4")
    assert read_cube(floats).white is None
    cube = read_cube(floats, CaptureSettings(reflectance_scale=1, rotation="180"))
    np.testing.assert_allclose(normalised(cube), REFLECTANCE[::-1, ::-1], atol=1e-6)
    with pytest.raises(InputError, match="no dark reference"):
        read_cube(write_envi(tmp_path / "b.img", REFLECTANCE * 1000))
    with pytest.raises(InputError, match="--reflectance-scale"):
        read_cube(write_envi(tmp_path / "REFLECTANCE_c.img", REFLECTANCE * 1000))
    with pytest.raises(InputError, match="several cubes"):
        read_cube(tmp_path)


def test_a_dark_from_elsewhere(iq, tmp_path):
    for file in iq.glob("capture/DARKREF*"):
        file.rename(tmp_path / file.name)
    with pytest.raises(InputError, match="DARKREF_7"):
        read_cube(iq)
    assert_reads(iq, dark=tmp_path / "DARKREF_7.raw")
    assert_reads(iq, (REFLECTANCE * LIGHT + DARK - 230) / (LIGHT + DARK - 230), dark=230)


def test_a_saturated_white_is_refused_unless_a_panel_replaces_it(iq):
    clipped = np.rot90(np.minimum(DARK + LIGHT * 1.25, 4095))
    write_envi(iq / "capture/WHITEREF_7.raw", clipped, tint=25, **IQ)
    with pytest.raises(InputError, match=r"WHITEREF_7\.hdr is saturated from 950 to 1000 nm"):
        read_cube(iq)
    assert read_cube(iq, with_white=False).white is None


def test_the_predefined_white_is_refused(tmp_path):
    folder = write_iq(tmp_path / "a", "Pre-defined")
    with pytest.raises(InputError, match="pre-defined white"):
        read_cube(folder)
    assert_reads(folder, white=write_iq(tmp_path / "b"))
    with pytest.raises(InputError, match="no measured white"):
        read_cube(tmp_path / "b", CaptureSettings(white=str(folder)))


@pytest.mark.parametrize("part", ["", "capture/WHITEREF_7.hdr", "capture/WHITEREF_7.raw"])
def test_white_from_another_capture_at_another_exposure(iq, tmp_path, part):
    write_envi(iq / "capture/WHITEREF_7.raw", np.rot90(DARK + LIGHT / 2), tint=20)
    assert_reads(iq, white=write_iq(tmp_path / "other", "Custom", white_tint=10) / part)


def test_white_from_a_cube_of_the_panel_or_a_region_of_one(iq, tmp_path):
    panel = np.rot90(DARK + LIGHT / 2 + np.zeros((5, 1)))
    assert_reads(iq, white=write_envi(tmp_path / "panel.raw", panel, tint=10, **IQ))
    scene = np.full((6, 5, 13), 300.0)
    scene[1:3, 2:4] = 200 + LIGHT[0] / 2
    header = write_envi(tmp_path / "other/capture/8.raw", np.rot90(scene), tint=10, **IQ)
    write_envi(header.with_name("DARKREF_8.raw"), np.full((1, 6, 13), 200))
    expected = REFLECTANCE * LIGHT / LIGHT[0]
    assert_reads(iq, expected, white=header, white_capture_regions="2,1,2,2")
    with pytest.raises(InputError, match="--white-capture-regions"):
        assert_reads(iq, white=header)


@pytest.mark.parametrize(
    ("keys", "samples", "message"),
    [
        ({}, 6, "integration time"),
        ({"tint": 20}, 4, "4 samples"),
        ({"tint": 20, "data_gain_values": [2] * 13}, 6, "same units"),
        ({"tint": 20, "wavelength": WAVELENGTH_NM + 3}, 6, "other bands"),
    ],
)
def test_a_white_that_does_not_fit(iq, tmp_path, keys, samples, message):
    white = write_envi(tmp_path / "WHITEREF_x.raw", np.full((1, samples, 13), 2000), **keys)
    with pytest.raises(InputError, match=message):
        assert_reads(iq, white=white)


def test_white_and_panel_reflectance_from_csv(iq, tmp_path):
    white, panel = tmp_path / "white.csv", tmp_path / "panel.csv"
    np.savetxt(white, np.c_[WAVELENGTH_NM, LIGHT[0, 0]], delimiter=",")
    assert_reads(iq, REFLECTANCE * LIGHT / LIGHT[0], white=white)
    panel.write_text("nm;%R\n400;90,0\n1000;96,0\n")
    assert_reads(iq, REFLECTANCE * np.linspace(0.9, 0.96, 13), panel_reflectance=panel)
    for typed in ("0.5", "50", "50 %"):
        assert_reads(iq, REFLECTANCE / 2, panel_reflectance=typed)
    panel.write_text("400,0.99\n700,0.99\n")
    with pytest.raises(InputError, match="covers 400 to 700 nm"):
        assert_reads(iq, panel_reflectance=panel)
    with pytest.raises(InputError, match="names no file"):
        assert_reads(iq, panel_reflectance="pannel.csv")


def test_a_capture_is_whole_only_when_every_file_is(tmp_path):
    folder = write_iq(tmp_path, "Custom", white_tint=10)
    write_reflectance(folder)
    assert not missing_from_capture(folder)
    for file in [*folder.glob("capture/*"), folder / "metadata/7.xml"]:
        content = file.read_bytes()
        file.write_bytes(content[: len(content) // 2])
        assert missing_from_capture(folder), f"half of {file.name}"
        file.unlink()
        assert missing_from_capture(folder), f"without {file.name}"
        file.write_bytes(content)
    (folder / "capture/7.raw").write_bytes(bytes(80))
    assert "700 bytes are missing" in missing_from_capture(folder)


def test_only_a_folder_that_was_named_is_closed_to_outputs(iq):
    assert iq in find_capture(iq).inputs()
    assert set(find_capture(iq / "capture").inputs()) == {iq / "capture", iq / "metadata/7.xml"}


def start_ns_of(iq, text):
    (iq / "metadata/7.xml").write_text(
        f'<properties><key field="datetime">{text}</key></properties>'
    )
    return read_cube(iq).start_ns


def test_the_usual_spellings_of_a_time(iq):
    spellings = """02 Jan 2027 15:00:00 +0200; Sat, 2 Jan 2027 13:00:00 GMT; 2027-01-02T13:00:00
        2027-01-02T13:00:00.000Z; 2027-01-02 14:00:00+01:00; 2027/01/02 13:00; 2027:01:02 13:00:00
        2027-01-02_13-00-00; 20270102T130000; 02-01-2027 13:00:00; 2.1.2027 13:00:00
        Jan 2, 2027 1:00:00 PM; Sat Jan  2 13:00:00 2027; 02-Jan-2027 15:00:00 UTC+2
        2. 1. 2027 13:00:00; 02 Jan 2027 14:00:00 CET; 02 Jan 2027 08:00:00 EST"""
    for text in re.split(r"[;\n]\s*", spellings):
        assert start_ns_of(iq, text) == START_NS + 25 * 3600 * 10**9, text
    for text in ("1/13/2027 12:00:00 PM", "13/01/2027 12:00:00"):
        assert start_ns_of(iq, text) == START_NS + 12 * 86400 * 10**9, text


def test_a_time_that_is_not_certain_is_absent(iq, caplog):
    unclear = ["01/02/2027 12:00:00", "01-02-27 12:00:00", "2027-01-01", "12:00:00", "soon"]
    unclear += ["01 02 2027 12:00:00", "2027-01-01T12:00:00+99:00"]
    for text in [*unclear, "2027-01-01 12:00:00 XYZT", "2027-13-41 12:00:00", "9" * 40]:
        assert start_ns_of(iq, text) is None, text
        assert text in caplog.text


@pytest.mark.parametrize(("header", "days"), [("01-02-2027", 31), ("02-01-2027", 1)])
def test_the_headers_date_settles_which_number_is_the_day(tmp_path, header, days):
    iq = write_iq(tmp_path / "iq", acquisition_date=header)
    assert start_ns_of(iq, "01/02/2027 12:00:00") == START_NS + days * 86400 * 10**9


@pytest.mark.parametrize("mask", [np.nan, -9999])
def test_a_band_without_any_data_is_left_out(tmp_path, mask):
    values = REFLECTANCE.copy()
    values[..., [4, 12]] = mask
    path = write_envi(tmp_path / "REFLECTANCE_7.dat", values, "<f4", data_ignore_value=mask)
    cube = assert_reads(path, np.delete(REFLECTANCE, [4, 12], axis=2))
    np.testing.assert_array_equal(cube.wavelength_nm, np.delete(WAVELENGTH_NM, [4, 12]))
    write_envi(tmp_path / "REFLECTANCE_7.dat", values * np.nan, "<f4")
    with pytest.raises(InputError, match="holds no data"):
        read_cube(path)


def test_reflectance_in_percent_needs_its_scale(tmp_path):
    path = write_envi(tmp_path / "REFLECTANCE.dat", 100 * REFLECTANCE, "<f4")
    with pytest.raises(InputError, match="100 for percent"):
        read_cube(path)
    cube = read_cube(path, CaptureSettings(reflectance_scale=100))
    np.testing.assert_allclose(normalised(cube), REFLECTANCE, atol=1e-5)
    assert cube.name == tmp_path.name


def test_a_number_is_not_taken_for_the_capture_of_that_number(tmp_path):
    for name in ("1", "240"):
        write_iq(tmp_path / name)
    assert CaptureSettings(dark="240").paths(tmp_path) == {}
    assert CaptureSettings(white="240").paths(tmp_path) == {"white": tmp_path / "240"}
