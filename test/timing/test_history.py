"""Which sweeps a cube gets, whatever the clocks do."""

from dataclasses import replace

import numpy as np
import pytest

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar.spool import SweepSpool
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.history import Kept, SweepHistory
from hsi_lidar_albedo.timing.pairing import Pairing, sweeps_during

S = 10**9


def cube(start_s, end_s):
    one = np.ones((1, 1, 1))
    return Cube("shot", one, np.ones(1), one, one, start_ns=start_s * S, end_ns=end_s * S)


def sweeps(first_s, last_s, scene=0):
    """One a second."""
    return [
        Sweep(np.full((2, 3), scene + t, np.float32), np.ones(2, np.float32), None, t * S, "lidar")
        for t in range(first_s, last_s + 1)
    ]


def history(*played, **pairing):
    kept = SweepHistory(Pairing(**pairing), lambda sweep, key: Kept(key, 2**19, lambda: sweep))
    play(kept, *played)
    return kept


def play(kept, *stretches):
    for sweep in (sweep for stretch in stretches for sweep in stretch):
        kept.add(sweep)


def seconds(kept, shot):
    answer = kept.answer(kept.request(shot) if isinstance(shot, Cube) else shot)
    return answer and [sweep.stamp_ns // S for sweep in answer]


def test_a_late_cube_gets_the_sweeps_of_its_exposure_only():
    assert seconds(history(sweeps(100, 200)), cube(110, 113)) == [110, 111, 112, 113]
    assert seconds(history(sweeps(100, 200), clock_offset_s=100), cube(10, 11)) == [110, 111]


@pytest.mark.parametrize("error_s", [-3600, 8, 3600])
def test_a_wrong_clock_is_refused_with_an_offset_that_matches(error_s):
    """8 s fast overlaps the true exposure, but would take in what happened after it."""
    kept, shot = history(sweeps(5000, 5100)), cube(5090 + error_s, 5100 + error_s)
    request = kept.request(shot)
    play(kept, sweeps(5101, 5106))
    with pytest.raises(InputError, match=f"clock_offset_s = {-error_s}.0 would match"):
        kept.answer(request)
    kept.pairing = Pairing(clock_offset_s=-error_s)
    assert seconds(kept, shot) == list(range(5090, 5101))


def test_a_capture_off_the_card_waits_for_the_recording_to_reach_it():
    kept = history(pairing="afterwards")
    request = kept.request(cube(150, 152))
    kept.pass_time(1000)
    assert seconds(kept, request) is None
    play(kept, sweeps(100, 151))
    assert seconds(kept, request) is None
    play(kept, sweeps(152, 152))
    assert seconds(kept, request) == [150, 151, 152]


def test_a_lidar_that_stops_gives_what_it_had():
    kept = history(sweeps(100, 102))
    request = kept.request(cube(101, 110))
    assert seconds(kept, request) is None
    kept.pass_time(5)
    assert seconds(kept, request) == [101, 102]


def test_a_looping_bag_counts_each_sweep_once_and_fills_its_gaps():
    bag = sweeps(100, 120)
    kept = history(bag[2:6], bag[7:12], bag[13:], bag, bag[:3])
    assert len(kept) == len(bag)
    assert seconds(kept, cube(100, 119)) == list(range(100, 120))


def test_a_loop_longer_than_the_history_does_not_hold_a_cube_for_ever():
    kept = history(sweeps(100, 120), pairing="afterwards", history_sweeps=5)
    request = kept.request(cube(500, 510))
    play(kept, sweeps(100, 120), sweeps(100, 120))
    with pytest.raises(InputError, match="no sweeps match shot"):
        kept.answer(request)


def test_cubes_from_both_sides_of_a_clock_jump_keep_their_sweeps():
    for after in (sweeps(10, 20), sweeps(10**6, 10**6 + 10)):
        kept, start_s = history(sweeps(1000, 1010), after), after[0].stamp_ns // S
        assert seconds(kept, cube(1001, 1002)) == [1001, 1002]
        assert seconds(kept, cube(start_s, start_s + 1)) == [start_s, start_s + 1]


def test_stamps_that_came_round_with_another_scene_are_refused():
    kept = history(sweeps(100, 120), sweeps(110, 130, scene=7))
    with pytest.raises(InputError, match="clock jumped back"):
        seconds(kept, cube(112, 116))
    assert seconds(kept, cube(101, 102)) == [101, 102]
    assert seconds(kept, cube(125, 126)) == [125, 126]


def test_a_slight_step_back_is_harmless():
    early, late = sweeps(100, 105), sweeps(105, 110, scene=7)
    kept = history(early, [replace(sweep, stamp_ns=sweep.stamp_ns - S // 20) for sweep in late])
    assert len(seconds(kept, cube(100, 109))) == 11


@pytest.mark.parametrize("limit", [{"history_sweeps": 10}, {"history_mb": 5}])
def test_the_history_is_bounded_and_says_when_that_cost_a_cube_its_sweeps(limit):
    kept = history(sweeps(100, 200), **limit)
    assert len(kept) == 10
    with pytest.raises(InputError, match="already left the history"):
        seconds(kept, cube(110, 120))


@pytest.mark.parametrize("pairing", ["live", "afterwards", "static"])
def test_messages_that_give_no_sweeps_refuse_a_cube_with_their_fault(pairing):
    kept = history(pairing=pairing)
    request = kept.request(cube(101, 102))
    kept.pass_time(60)
    kept.note_fault("another model")
    assert kept.answer(request) is None
    kept.pass_time(5)
    kept.note_fault("another model")
    with pytest.raises(InputError, match="could be read for shot: another model"):
        kept.answer(request)


def test_static_pairing_ignores_stamps():
    timeless = replace(cube(0, 0), start_ns=None, end_ns=None)
    assert seconds(history(sweeps(1, 9), pairing="static", static_sweeps=2), timeless) == [8, 9]
    with pytest.raises(InputError, match="no time of day"):
        seconds(history(sweeps(1, 9)), timeless)


def test_streaming_from_a_recording():
    assert [s.stamp_ns for s in sweeps_during(cube(3, 4), sweeps(1, 9), Pairing())] == [
        3 * S,
        4 * S,
    ]
    with pytest.raises(InputError, match=r"clock_offset_s = -29\.0 would match"):
        list(sweeps_during(cube(30, 40), sweeps(1, 9), Pairing()))


def spooled(folder, crop="view", **pairing):
    spool = SweepSpool(folder, crop)
    return SweepHistory(Pairing(**pairing), spool.store, spool.restore())


def test_sweeps_on_disk_go_when_no_cube_and_no_history_holds_them(tmp_path):
    kept = spooled(tmp_path, history_sweeps=3)
    play(kept, sweeps(1, 3))
    in_use = kept.answer(kept.request(cube(1, 2)))
    play(kept, sweeps(4, 9))
    first = in_use[0].load()
    assert (first.xyz_m.tolist(), first.ring, first.frame_id) == ([[1] * 3] * 2, None, "lidar")
    del in_use
    assert len(list(tmp_path.iterdir())) == 3


def test_a_restart_finds_the_sweeps_unless_they_may_be_of_something_else(tmp_path):
    earlier = spooled(tmp_path)
    play(earlier, sweeps(1, 5))
    carried_on = spooled(tmp_path)
    play(carried_on, sweeps(8, 9))
    assert seconds(carried_on, cube(4, 8)) == [4, 5, 8]
    static = spooled(tmp_path, pairing="static", static_sweeps=2)
    play(static, sweeps(20, 20))
    assert seconds(static, cube(0, 0)) is None
    other_recording = spooled(tmp_path)
    play(other_recording, sweeps(1, 2, scene=7))
    assert len(other_recording) == 2
    assert len(spooled(tmp_path, crop="other_view")) == 0
