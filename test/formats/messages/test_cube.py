"""The cube message as a stored format. None of this needs ROS."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from hypothesis.extra import numpy as arrays

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.messages.arrays import array_fields, arrays_from_messages
from hsi_lidar_albedo.formats.messages.cube import CUBE_TYPE, cube_from_message, result_names

FIXTURE = Path(__file__).parents[1] / "stored/cube_format_1.mcap"  # never write it again


def stored_message():
    with Bag(FIXTURE) as bag:
        (recorded,) = bag.messages(bag.topics_of(CUBE_TYPE))
    return recorded.message


def test_a_bag_of_format_1_always_opens():
    cube = cube_from_message(stored_message())
    lines_bands_samples = np.arange(60).reshape(3, 5, 4) + 300
    np.testing.assert_array_equal(cube.counts, np.rot90(lines_bands_samples.transpose(0, 2, 1), -1))
    assert cube.wavelength_nm.tolist() == [450, 550, 650, 850, 903]
    assert (cube.dark.shape, cube.dark.max(), cube.white.min()) == ((4, 1, 5), 239, 3000)
    assert (cube.name, cube.panel_reflectance, cube.saturation) == ("001", 0.99, 4094)
    assert (cube.start_ns, cube.end_ns) == (1_798_804_800 * 10**9, 1_798_804_810_240_000_000)
    assert cube.no_data is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    arrays.arrays(
        strategies.sampled_from(["?", "u1", "<u2", ">i4", "<i8", "<f2", "<f4", ">f8"]),
        arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4),
    ),
    strategies.randoms(use_true_random=False),
)
def test_any_view_of_any_numeric_array_comes_back_unchanged(values, random):
    steps = (slice(None, None, random.choice([1, -1, 2])) for _ in values.shape)
    view = values[(*steps, ...)].transpose(random.sample(range(values.ndim), values.ndim))
    back = arrays_from_messages([SimpleNamespace(**array_fields("a", view))])["a"]
    np.testing.assert_array_equal(back, view.astype(view.dtype.newbyteorder("=")), strict=True)


def test_a_turned_cube_keeps_its_order_in_memory():
    turned = np.rot90(np.zeros((3, 5, 4), np.uint16).transpose(0, 2, 1), -1)
    assert tuple(array_fields("counts", turned)["strides"]) == turned.strides


@pytest.mark.parametrize(
    ("array", "change", "complaint"),
    [
        ("counts", {"shape": [2**31] * 3, "strides": [0] * 3}, "but holds 120 bytes"),
        ("counts", {"offset": 2**40}, "do not fit"),
        ("counts", {"strides": [2, 2]}, "do not fit"),
        ("counts", {"dtype": "O"}, "not a number's"),
        ("counts", {"name": "radiance"}, "has no counts"),
        ("wavelength_nm", {"strides": [-8], "offset": 32}, "do not ascend"),
        ("dark", {"shape": [1, 4, 5], "strides": [80, 20, 4]}, "does not fit counts"),
    ],
)
def test_a_malformed_cube_is_refused_by_name(array, change, complaint):
    message = stored_message()
    vars(next(a for a in message.arrays if a.name == array)).update(change)
    with pytest.raises(InputError, match=f"the cube 001 is malformed.*{complaint}"):
        cube_from_message(message)


def test_a_newer_format_is_refused():
    message = stored_message()
    message.format_version = 2
    with pytest.raises(InputError, match="upgrade"):
        cube_from_message(message)


@pytest.mark.parametrize("name", ["../../up", "/root", "..", "", ".ledger", "a\0b", "é" * 300])
def test_a_cubes_name_cannot_lead_out_of_the_results(name, tmp_path):
    folder = tmp_path / next(result_names(name))
    folder.mkdir()
    assert folder.resolve().parent == tmp_path.resolve()
    assert not folder.name.startswith(".")
