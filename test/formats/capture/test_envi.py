"""ENVI headers and data, against Spectral Python and against files built here."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from input_files import ENVI_TYPES, WAVELENGTH_NM, write_envi

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import envi
from hsi_lidar_albedo.formats.capture.stored_cube import StoredCube

VALUES = np.arange(3 * 4 * 13).reshape(3, 4, 13)
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.mark.parametrize("interleave", ["BIL", "bip", "bsq"])
@pytest.mark.parametrize("order", "<>")
def test_every_type_reads_as_spectral_python_reads_it(tmp_path, interleave, order):
    from spectral.io import envi as peer

    for code in ENVI_TYPES:
        header = write_envi(tmp_path / f"{code}.raw", VALUES, order + code, interleave, offset=16)
        counts = StoredCube.open(header).counts
        assert counts.dtype.isnative
        assert np.array_equal(counts, VALUES)
        assert np.array_equal(counts, peer.open(header).open_memmap(interleave="bip"))


def test_spectral_python_reads_what_is_written_in_blocks(tmp_path):
    from spectral.io import envi as peer

    values = VALUES.astype("f4")
    envi.write_envi(tmp_path / "a.dat", [values[:2], values[2:]], WAVELENGTH_NM)
    image = peer.open(tmp_path / "a.hdr")
    assert np.array_equal(image.open_memmap(interleave="bip"), values)
    assert image.bands.centers == WAVELENGTH_NM.tolist()


RESPELLINGS = [
    str.upper,
    str.title,
    lambda text: "\ufeff" + text.lstrip("\ufeff"),
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "  \n\n"),
    lambda text: text.replace(" = ", "="),
    lambda text: text.replace(" = ", "\t=   "),
    lambda text: text.replace("\nbands", "\n  ; bands = 9\nbands").replace("{\n", "{\n; }\n"),
    lambda text: text.replace(",\n", ", "),
    lambda text: text.replace("= {", "=\n{"),
    lambda text: text.replace("lines = 3", "lines = 3 ; scanned"),
    lambda text: text + "\ndescription = {two lines; with\nsamples = 99}",
    lambda text: text.rstrip(),
]


@seeded
@given(st.lists(st.sampled_from(RESPELLINGS), max_size=4))
def test_a_header_means_the_same_however_it_is_typed(tmp_path_factory, changes):
    header = write_envi(tmp_path_factory.mktemp("typed") / "a.raw", VALUES)
    text = header.read_text()
    for change in changes:
        text = change(text)
    header.write_bytes(text.encode())
    cube = StoredCube.open(header)
    assert np.array_equal(cube.counts, VALUES)
    assert np.array_equal(cube.wavelength_nm, WAVELENGTH_NM)


@seeded
@given(st.integers(0, 260), st.integers(0, 6), st.binary(max_size=4))
def test_a_damaged_header_opens_or_is_refused_by_name(tmp_path_factory, at, cut, inserted):
    header = write_envi(tmp_path_factory.mktemp("damaged") / "a.raw", VALUES)
    text = header.read_bytes()
    header.write_bytes(text[:at] + inserted + text[at + cut :])
    try:
        named = StoredCube.open(header).header.path.name
    except InputError as error:
        named = str(error)
    assert "a.hdr" in named or "a.raw" in named


@pytest.mark.parametrize("unit", ["Micrometers", "um", "\u00b5m", "microns", "Unknown", None])
def test_micrometres(tmp_path, unit):
    keys = {"wavelength": WAVELENGTH_NM / 1000, "wavelength_units": unit}
    cube = StoredCube.open(write_envi(tmp_path / "a.raw", VALUES, **keys))
    assert np.array_equal(cube.wavelength_nm, WAVELENGTH_NM)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lines": 10**9}, "the limits are"),
        ({"bands": 10**6}, "the limits are"),
        ({"lines": 4096, "samples": 4096, "bands": 4096}, "the limit is"),
        ({"samples": -4}, "the limits are"),
        ({"lines": 4}, "104 bytes are missing"),
        ({"lines": 2}, "its header describes 208"),
        ({"lines": None}, "lacks 'lines'"),
        ({"LINES": 2}, "'lines' twice"),
        ({"data_type": 6}, "real numbers"),
        ({"byte_order": 2}, "byte order"),
        ({"major_frame_offsets": [2, 0]}, "frame offsets"),
        ({"wavelength": None}, "lacks 'wavelength'"),
        ({"wavelength": WAVELENGTH_NM[1:]}, "12 values for 13 bands"),
        ({"wavelength": [f"{nm:.0f},5" for nm in WAVELENGTH_NM]}, "26 values for 13 bands"),
        ({"wavelength": np.arange(13)}, "not wavelengths"),
        ({"wavelength": [500] * 13}, "two bands at 500"),
        ({"wavelength_units": "Wavenumber"}, "do not fit"),
        ({"wavelength_units": "Micrometers"}, "do not fit"),
        ({"bbl": [0] * 13}, "every band"),
        ({"fwhm": "{1, 2"}, "never close"),
    ],
)
def test_refusals_name_the_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        StoredCube.open(write_envi(tmp_path / "a.raw", VALUES, **keys))


@pytest.mark.parametrize(("data", "header"), [("A.RAW", "a.HDR"), ("a.bil", "a.bil.hdr")])
def test_the_data_file_and_the_header_find_each_other(tmp_path, data, header):
    write_envi(tmp_path / data, VALUES).rename(tmp_path / header)
    assert envi.header_of(tmp_path / data) == tmp_path / header
    assert envi.open_envi(tmp_path / header).data_path == tmp_path / data


@pytest.mark.parametrize(
    ("highest", "keys", "expected"),
    [
        (4095, {}, 4080),
        (1023, {}, 1020),
        (3000, {}, 65280),
        (3000, {"bit_depth": 14}, 16320),
        (3000, {"sensor_type": "FX10e , Lumo - Recorder"}, 4080),
    ],
)
def test_saturation_of_other_cameras(tmp_path, highest, keys, expected):
    header = write_envi(tmp_path / "a.raw", np.minimum(VALUES * 100, highest), **keys)
    assert StoredCube.open(header).saturation(twelve_bit=False) == expected
