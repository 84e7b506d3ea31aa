"""How often `validate` passes a sound rig, and how often it names a fault.

Usage: python benchmarks/validation.py SCENE+SCENE+... ...

Each argument is one place under several lights, as traced.py leaves them. Every two lights
are validated together, with twelve even, lit spots that are read from the true albedo.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from hsi_lidar_albedo.api import validate
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.result_folder import write_result
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings

SPOTS = 12


def saved(folder, out, scale=1.0, warmer=0.0):
    rig, cube = read_rig(folder / "rig.yaml"), read_cube(next(folder.glob("*/metadata")).parent)
    rig = replace(rig, lidar=replace(rig.lidar, full_scale=rig.lidar.full_scale / scale))
    cube = replace(cube, white=cube.white * (550 / cube.wavelength_nm.astype("f4")) ** warmer)
    scan, out = (
        accumulate(read_sweeps(folder / "lidar"), rig),
        out / f"{folder.name} {scale} {warmer}",
    )
    write_result(densify(cube, fuse(cube, scan, rig, Settings())), out)
    return out


def write_spots(folder, path):
    truth = np.load(folder / "truth.npz")
    around = lab(cv2.blur(truth["albedo"], (7, 7)))
    even = ciede2000(around, lab(cv2.blur(truth["albedo"], (21, 21)))) < 1.5
    y, x = np.nonzero(even & truth["valid"] & ~truth["shadow"])
    chance = np.bincount(truth["thing"][y, x])[truth["thing"][y, x]] ** -0.7
    some = np.random.default_rng(0).choice(len(y), SPOTS, p=chance / chance.sum())
    rows = np.column_stack([x, y, around[y, x]])[some]
    np.savetxt(path, rows, "%g", ",", header="x,y,L,a,b", comments="")


def of_place(place):
    folders, found = [*map(Path, place.split("+"))], Counter()
    with TemporaryDirectory() as name:
        out = Path(name)
        write_spots(folders[0], spots := out / "spots.csv")

        def count(case, results):
            checks = validate(results, spots=spots).checks
            faults = sorted({fault.title for check in checks for fault in check.faults})
            found[case, " and ".join(faults) or "passed"] += 1

        for case, scale in (("sound", 1.0), ("10 % too light", 1.1), ("10 % too dark", 0.9)):
            results = [saved(folder, out, scale) for folder in folders]
            for pair in combinations(results, 2):
                count(case, pair)
            if scale == 1:
                count("one wrong white", [results[0], saved(folders[1], out, warmer=0.35)])
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for (case, said), count in sorted(sum(pool.map(of_place, sys.argv[1:]), Counter()).items()):
            print(f"{case}: {said}, {count} times")
