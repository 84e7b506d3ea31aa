"""Which sweeps a capture is measured with."""

from dataclasses import replace

import numpy as np
import pytest
from input_files import START_NS, VELODYNE_POINT, timed, write_bag, write_iq

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.input_settings import LidarSettings
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.workflow.scan_for_cube import scan_for_cube

RIG = Rig(Camera(5, 6, 9, 9, 2, 2.5), PROFILES["VLP16"], Pose((0, 0, 0), (0.5, -0.5, 0.5, 0.5)))
S = 10**9


def wall(distance_m, intensity):
    points = np.zeros(40 * 40, VELODYNE_POINT)
    points["y"], points["z"] = np.mgrid[-20:20, -20:20].reshape(2, -1) * 0.003 * distance_m
    points["x"], points["intensity"] = distance_m, intensity
    return points


OURS, OTHER = [wall(2 + n / 1000, 50) for n in range(20)], wall(4, 20)


@pytest.fixture
def cube(tmp_path):
    return replace(read_cube(write_iq(tmp_path / "capture")), end_ns=START_NS + S)


def scan(cube, folder, entries, **settings):
    bag = write_bag(folder / "bag", entries)
    return scan_for_cube(cube, bag, RIG, LidarSettings(**settings))


def around(start_ns, gap_s):
    before, after = (timed([OTHER] * 5, start_ns + sign * gap_s * S) for sign in (-1, 1))
    return before + timed(OURS[:8], start_ns) + after


@pytest.mark.parametrize(("offset_s", "gap_s"), [(0, 2), (0, 600), (-3600, 600)])
def test_only_the_exposures_sweeps_are_used(cube, tmp_path, offset_s, gap_s):
    entries = around(START_NS + offset_s * S, gap_s)
    found, inputs = scan(cube, tmp_path, entries, clock_offset_s=offset_s)
    assert (found.sweeps, set(found.intensity)) == (8, {50})
    assert inputs["sweeps"] == "those of the exposure"


def test_a_short_recording_on_another_clock_is_taken_whole_and_says_so(cube, tmp_path, caplog):
    found, inputs = scan(cube, tmp_path, timed(OURS[:20], START_NS + 7200 * S))
    assert found.sweeps == 20
    assert "+7200.0 s" in inputs["sweeps"]
    assert "clocks disagree" in caplog.text


def test_a_short_recording_of_two_scenes_is_refused(cube, tmp_path):
    with pytest.raises(InputError, match="more than one scene"):
        scan(cube, tmp_path, timed(OURS[:10] + [OTHER] * 10, START_NS + 7200 * S))


@pytest.mark.parametrize(
    ("step_s", "settings"), [(30, {}), (0.1, {"pairing": "exposure"}), (0.1, {"clock_offset_s": 5})]
)
def test_otherwise_the_offset_that_would_match_is_given(cube, tmp_path, step_s, settings):
    with pytest.raises(InputError, match=r"clock_offset_s = 7200\.0"):
        scan(cube, tmp_path, timed(OURS[:5], START_NS + 7200 * S, step_s=step_s), **settings)


def test_a_gap_in_the_recording_is_not_filled_from_elsewhere(cube, tmp_path):
    with pytest.raises(InputError, match="has a gap"):
        scan(cube, tmp_path, timed([OTHER] * 2, START_NS - 20 * S, step_s=40))


def test_a_capture_without_a_time_needs_a_short_recording_or_the_users_word(cube, tmp_path):
    cube, long = replace(cube, start_ns=None, end_ns=None), timed(OURS[:5], step_s=30)
    assert scan(cube, tmp_path / "a", timed(OURS[:5]))[0].sweeps == 5
    assert scan(cube, tmp_path / "b", long, pairing="static")[0].sweeps == 5
    with pytest.raises(InputError, match="no time of day"):
        scan(cube, tmp_path / "c", long)
