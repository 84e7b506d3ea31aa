"""Error and trust in the path-traced places of an outside renderer.

Usage: python benchmarks/traced.py TRACER SCORER WORK_FOLDER [--seeds 21 22] [--lightings 0 1 2]

TRACER is its trace.py and SCORER its score.py, which `--python` runs. Places stay in WORK_FOLDER
for the next run. The method was tuned on seeds below 10.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from os import cpu_count
from pathlib import Path

import numpy as np
from process import compute, timed
from scipy.stats import spearmanr

CAPTURE = "2027-01-01_001"
PLACES = ("lab", "office", "window", "garden")
COLUMNS = ("paper", "image", "shadow", "expected", "trusted_percent", "trusted_error",
           "trusted_bound", "trusted_within_percent")  # fmt: skip


def figures_of(given, place, seed, lighting):
    scene, python = given.work / f"{place}_{seed}_{lighting}", (given.python, "-B")
    if not (scene / "truth.npz").exists():
        timed(*python, given.tracer, place, scene, "--seed", seed, "--lighting", lighting)
    scores = {}
    for method in ("paper", "pooled"):
        compute(scene, CAPTURE, scene / method, "--method", method)
        text = subprocess.check_output([*python, given.scorer, scene, scene / method])
        scores[method] = json.loads(text)
    stated = json.loads((scene / "pooled" / "result.json").read_text())["figures"]
    extra = {"paper": scores["paper"]["image"], "expected": stated["expected_ciede2000"]}
    return [(scores["pooled"] | extra).get(column, np.nan) for column in COLUMNS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tracer", "scorer", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22])
    parser.add_argument("--lightings", type=int, nargs="+", default=[0, 1, 2])
    given = parser.parse_args()
    cases = list(product(PLACES, given.seeds, given.lightings))
    with ThreadPoolExecutor(cpu_count()) as pool:
        table = np.array(list(pool.map(lambda case: figures_of(given, *case), cases)))
    np.set_printoptions(precision=2, suppress=True)
    print(*COLUMNS)
    for case, row in zip(cases, table, strict=True):
        print(*case, row)
    for place, rows in zip(PLACES, np.split(table, len(PLACES)), strict=True):
        print(place, np.nanmean(rows, axis=0))
    print("all", np.nanmean(table, axis=0))
    print(f"rank correlation of expected and real error: {spearmanr(*table.T[[1, 3]])[0]:.2f}")


if __name__ == "__main__":
    main()
