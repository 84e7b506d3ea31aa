"""How often `validate` passes a sound rig, and how often it names a fault.

Usage: python benchmarks/validation.py SCENE+SCENE+... ...

Each argument is one place under several lights, in folders as traced.py leaves them. The spots are
twelve even, trusted places on as many different things, read from the true albedo.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.result import trusted
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.verification.clouds import thinned
from hsi_lidar_albedo.verification.pairs import compare
from hsi_lidar_albedo.verification.spots import Spot, check_spots

SPOTS = 12


def result_of(folder, scale=1.0, warmer=0.0):
    rig, cube = read_rig(folder / "rig.yaml"), read_cube(next(folder.glob("*/metadata")).parent)
    rig = replace(rig, lidar=replace(rig.lidar, full_scale=rig.lidar.full_scale / scale))
    cube = replace(cube, white=cube.white * (550 / cube.wavelength_nm.astype("f4")) ** warmer)
    return densify(
        cube, fuse(cube, accumulate(read_sweeps(folder / "lidar"), rig), rig, Settings())
    )


def spots_on(folder, result):
    truth = np.load(folder / "truth.npz")
    around = cv2.blur(truth["albedo"], (7, 7))
    even = ciede2000(lab(around), lab(cv2.blur(truth["albedo"], (21, 21)))) < 1.5
    y, x = np.nonzero(even & truth["valid"] & trusted(result.status))
    chance = np.bincount(truth["thing"][y, x])[truth["thing"][y, x]] ** -0.7
    some = np.random.default_rng(0).choice(len(y), SPOTS, p=chance / chance.sum())
    return [Spot("", "", around[y[k], x[k]], "", None, (x[k], y[k], 3)) for k in some]


def outcome(check):
    return " and ".join(fault.title for fault in check.faults) or "no fault" if check else "nothing"


def of_place(place):
    folders, found = [*map(Path, place.split("+"))], Counter()
    sound = [*map(result_of, folders)]

    def compared(*results):
        return outcome(compare(("", ""), results, tuple(map(thinned, results))))

    for pair in combinations(sound, 2):
        found["sound, two lights", compared(*pair)] += 1
    found["wrong white, two lights", compared(sound[0], result_of(folders[1], warmer=0.35))] += 1
    for folder, result, scale in zip(folders, sound, (1.1, 1 / 1.1, 1.1), strict=False):
        spots = spots_on(folder, result)
        for name, own in (("sound", result), ("scale 10 % off", result_of(folder, scale))):
            found[f"{name}, spots", outcome(check_spots("", own, spots, None)[0])] += 1
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for (case, said), count in sorted(sum(pool.map(of_place, sys.argv[1:]), Counter()).items()):
            print(f"{case}: {said}, {count} times")
