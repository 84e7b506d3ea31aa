"""Several captures of one place, in the path-traced places of an outside renderer.

Usage: python benchmarks/several.py TRACER WORK_FOLDER [--python P] [--seeds 21 22]

It measures each place under every choice of its three lightings, and the LED room with the rig's
lamp. Places stay in WORK_FOLDER, under the names that traced.py gives them.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from process import timed

from hsi_lidar_albedo.api import measure
from hsi_lidar_albedo.method.colour import ciede2000, lab

CAPTURE = "2027-01-01_001"
PLACES = ("office", "window", "garden")
CHOICES = [choice for count in (1, 2, 3) for choice in combinations("012", count)]


def traced(given, place, seed, lighting):
    folder = given.work / f"{place}_{seed}_{lighting}"
    if not (folder / "truth.npz").exists():
        options = (
            "--seed",
            seed,
            "--lighting",
            lighting[0],
            *["--rig-lamp"] * lighting.endswith("r"),
        )
        timed(given.python, "-B", given.tracer, place, folder, *options)
    return folder


def figures_of(folders):
    """The error, and the trusted pixels' share, error, bound and coverage."""
    first, truth = folders[0], np.load(folders[0] / "truth.npz")
    result = measure([folder / CAPTURE for folder in folders], first / "lidar", first / "rig.yaml")
    error = ciede2000(lab(np.nan_to_num(result.albedo, nan=0.18)), lab(truth["albedo"]))
    valid, kept, bound = truth["valid"], result.trusted & truth["valid"], result.uncertainty
    within = 100 * (error <= bound)[kept].mean()
    means = error[valid].mean(), error[kept].mean(), bound[kept].mean()
    return np.array([means[0], 100 * kept.sum() / valid.sum(), *means[1:], within])


def of_place(given, case):
    folders = {lighting: traced(given, *case, lighting) for lighting in "012"}
    return {choice: figures_of([folders[lighting] for lighting in choice]) for choice in CHOICES}


def of_led(given, seed):
    return figures_of([traced(given, "led", seed, lighting) for lighting in ("0", "0r")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracer", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22])
    given = parser.parse_args()
    cases = [(place, seed) for place in PLACES for seed in given.seeds]
    with ProcessPoolExecutor() as pool:
        tables = dict(zip(cases, pool.map(partial(of_place, given), cases), strict=True))
        led = list(pool.map(partial(of_led, given), given.seeds))
    np.set_printoptions(precision=2, suppress=True)
    print("image, trusted_percent, trusted_error, trusted_bound, trusted_within_percent")
    for place in PLACES:
        own = [tables[place, seed] for seed in given.seeds]
        for count in (1, 2, 3):
            rows = [table[choice] for table in own for choice in CHOICES if len(choice) == count]
            print(place, count, np.mean(rows, axis=0))
    print("led with the rig's lamp", np.mean(led, axis=0))
    changes = np.array(
        [
            table[more][0] - table[fewer][0]
            for table in tables.values()
            for fewer, more in combinations(CHOICES, 2)
            if len(more) == len(fewer) + 1 and set(fewer) < set(more)
        ]
    )
    print(
        f"one more capture: {changes.mean():+.2f} on average, {changes.max():+.2f} at worst, and "
        f"worse by over 0.1 in {(changes > 0.1).sum()} of {len(changes)}"
    )


if __name__ == "__main__":
    main()
