"""Captures with nodes killed at random: each must give one whole result, or be named as failed.

python benchmarks/ros_kills.py [--captures 50] [--seed 0]
"""

import argparse
import random
import signal
from collections import Counter

from ros_stage import MEASURING_NODES, run_for, running, verdict

from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.nodes.parts.base import ERROR


def restart(stage, probe, nodes):
    """Returns once they are back. Sweeps that pass while fusion is down are lost to it."""
    stage.graph.stop(*nodes, by=signal.SIGKILL)
    for node in nodes:
        stage.start(node)
    run_for(probe, 0.2)  # for their last words
    probe.statuses.clear()
    probe.wait(lambda: all(probe.says(node) for node in nodes))
    run_for(probe, 1)  # and no two captures in the same second


def kills(count, within_s, size, seed):
    chance, names, killed = random.Random(seed), [f"{n:03d}" for n in range(count)], Counter()
    with running(size, full_circle=False) as (stage, probe):
        stage.drive_lidar(probe)
        run_for(probe, stage.exposure_s + 1)
        for name in names:
            stage.capture(name)
            run_for(probe, chance.uniform(0, within_s))
            victims = chance.sample(MEASURING_NODES, chance.choice([1, 1, 1, 2, 3]))
            restart(stage, probe, victims)
            killed.update(victims)
        probe.statuses.clear()
        states = ("saved", "failed")
        probe.wait(lambda: sum(int(probe.figures("specim").get(s, 0)) for s in states) == count)
        run_for(probe, 5)  # time for a second result to appear, if one were coming
        folders = [folder for folder in stage.results.iterdir() if not folder.name.startswith(".")]
        results = Counter(read_result(folder).name for folder in folders)
        said = {name: probe.statuses.get(f"specim: {name}") for name in names if not results[name]}
        named = {name: s.message for name, s in said.items() if s and s.level == ERROR}
        ended = stage.graph.ended()
    for name, text in named.items():
        print(f"{name}: {text}")
    once = sum(results[name] == 1 for name in names)
    text = (
        f"{once} of {count} gave one whole result, {len(named)} a diagnostic; kills: {dict(killed)}"
    )
    return verdict(text, once + len(named) == count and not ended)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=int, default=50)
    parser.add_argument("--within", type=float, default=2, help="Seconds from capture to kill.")
    parser.add_argument("--size", type=int, default=128, help="Of the cube, in pixels.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    raise SystemExit(
        not kills(arguments.captures, arguments.within, arguments.size, arguments.seed)
    )
