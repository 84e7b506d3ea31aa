"""Error on the simulator's family with its imperfections.

Usage: python benchmarks/family.py [--first-seed 400] [--seeds 2]

The method was tuned on seeds below 400.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import numpy as np

from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.result import trusted
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import FAMILY, make_scene
from hsi_lidar_albedo.simulation.variations import imperfect


def score(simulated, scan, method):
    result = densify(simulated.cube, fuse(simulated.cube, scan, simulated.rig, Settings(method)))
    truth = simulated.truth
    error = ciede2000(lab(result.albedo), lab(truth.albedo))
    bound = np.inf if result.uncertainty is None else result.uncertainty
    shares = [100 * flags[truth.valid].mean() for flags in (error <= bound, trusted(result.status))]
    return [error[truth.valid].mean(), error[truth.shadow].mean(), *shares]


def scores_of(name, seed):
    simulated = simulate(imperfect(make_scene(name, seed)))
    scan = accumulate(simulated.sweeps, simulated.rig)
    return [score(simulated, scan, method) for method in ("paper", "pooled")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=2, help="for each kind of scene")
    arguments = parser.parse_args()
    names = np.repeat(FAMILY, arguments.seeds)
    with ProcessPoolExecutor() as pool:
        scores = np.array(list(pool.map(scores_of, names.tolist(), count(arguments.first_seed))))
    print("scene: paper's image, shadow | pooled image, shadow, % within bound, % trusted")
    for name in FAMILY:
        paper, pooled = scores[names == name].mean(axis=0)
        print(f"{name}: {paper[:2].round(2)} | {pooled.round(2)}")
    for way, row in zip(("paper", "pooled"), scores.mean(axis=0), strict=True):
        print(f"{way}: {row.round(2)}")
    print("each scene's error over paper's:", np.sort(scores[:, 1, 0] / scores[:, 0, 0]).round(2))
    print("each scene's % within bound:", np.sort(scores[:, 1, 2]).round(1))


if __name__ == "__main__":
    main()
