"""The error of a result's spectra, and how often their own error covers it, on simulated scenes."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import numpy as np

from hsi_lidar_albedo.api import Measurement
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.method.spectra import reflectance_spectra
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import FAMILY, make_scene
from hsi_lidar_albedo.simulation.spectra import sample

PIXELS = 200


def true_spectrum(simulated, y, x):
    shape = simulated.scene.shapes[simulated.truth.shape[y, x]]
    base, texture = shape.material.layers
    local_m = (simulated.truth.xyz_m[y, x] - shape.centre_m) @ shape.axes.T
    cover = shape.material.texture.cover(local_m[None])[0] if shape.material.texture else 0
    return sample(base + cover * (texture - base), simulated.cube.wavelength_nm)


def scores_of(name, seed):
    simulated = simulate(make_scene(name, seed))
    cube, rig = simulated.cube, simulated.rig
    fusion = fuse(cube, accumulate(simulated.sweeps, rig), rig, Settings())
    result = Measurement(**vars(densify(cube, fusion)))
    places = np.argwhere(result.trusted & simulated.truth.interior)
    rows = []
    for y, x in np.random.default_rng(0).choice(places, PIXELS):
        truth, (_, reflectance, error) = true_spectrum(simulated, y, x), result.spectrum(x, y)
        raw = reflectance_spectra(cube, fusion, result, slice(y, y + 1))[0, x]
        miss = np.abs(reflectance - truth)
        rows.append([np.abs(raw - truth).mean(), miss.mean(), error.mean(), np.mean(miss <= error)])
    return np.nanmean(rows, axis=0) * [1, 1, 1, 100]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=700)
    parser.add_argument("--seeds", type=int, default=2, help="for each kind of scene")
    arguments = parser.parse_args()
    names = np.repeat(FAMILY, arguments.seeds)
    jobs = names.tolist(), count(arguments.first_seed)
    with ProcessPoolExecutor() as pool:
        scores = np.array(list(pool.map(scores_of, *jobs)))
    np.set_printoptions(precision=3, suppress=True)
    print("scene: mean error of a pixel's raw spectrum, of spectrum(), its own error, % within")
    for name in FAMILY:
        print(f"{name}: {scores[names == name].mean(axis=0)}")
    print(f"all: {scores.mean(axis=0)}; the worst scene has {scores[:, 3].min():.0f} % within")


if __name__ == "__main__":
    main()
