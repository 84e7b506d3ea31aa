"""Fit the weights in method/pooled/uncertainty.py on simulated scenes, and print them.

Usage: python benchmarks/fit_bound.py SAMPLES.npz [SCENE_FOLDER...] [--stress NAME...]

It measures 198 scenes of the family, 48 on odd rigs, and any folders from another renderer, which
together count two thirds as much. A folder has lidar/, rig.yaml, truth.npz and one capture.
SAMPLES.npz keeps the measurements for another fit: delete it when the method changes.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.pooled import estimator
from hsi_lidar_albedo.method.pooled.uncertainty import WEIGHTS
from hsi_lidar_albedo.method.result import Status
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation import variations
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import FAMILY, make_scene

SEEDS, ODD_SEEDS, PIXELS = range(198), range(300, 348), 4000
MISSED, USUAL_MISS, EVENNESS, STRESS = 0.05, 0.035, 0.04, 120
# No simulated scene tests these, so they keep the weight that they have.
KEPT = ("grazing", "bumps", "unknown_light")
# These are real, though other doubts can stand in for them in simulated scenes.
LEAST = {"ring_gains": 3, "few_readings": 1, "never_measured": 2, "chain": 1, "own_miss": 0.5,
         "noise": 1, "any_level": 0.01, "any_mix": 0.2, "any_tint": 0.01}  # fmt: skip


def scene_of(seed):
    name, random = FAMILY[seed % len(FAMILY)], np.random.default_rng(seed)
    if seed in SEEDS:
        return make_scene(name, seed)
    scene = make_scene(name, seed, int(random.choice([128, 192, 256, 384])))
    bands, exposure_ms = int(random.choice([24, 68, 204])), float(random.choice([10, 20, 24]))
    scene = variations.with_imager(scene, bands=bands, exposure_ms=exposure_ms)
    if random.random() < 0.4:
        scene = variations.with_light(scene, str(random.choice(["sun", "halogen"])))
    return variations.with_lidar(scene, "VLP16") if random.random() < 0.25 else scene


def inputs_of(source):
    if isinstance(source, Path):
        (capture,) = (path for path in source.iterdir() if (path / "capture").is_dir())
        cube, sweeps = read_cube(capture), read_sweeps(source / "lidar")
        return cube, sweeps, read_rig(source / "rig.yaml"), np.load(source / "truth.npz")
    simulated = simulate(scene_of(source))
    return simulated.cube, simulated.sweeps, simulated.rig, vars(simulated.truth)


def sample(source):
    """(PIXELS, 2 + doubts): the error, whether the bound counts, and each doubt."""
    cube, sweeps, rig, truth = inputs_of(source)
    try:
        with patch.object(estimator, "assess", wraps=estimator.assess) as assess:
            fusion = fuse(cube, accumulate(sweeps, rig), rig, Settings())
    except InputError as refusal:
        print(f"{source}: {refusal}")
        return None
    result, (_, doubts) = densify(cube, fusion), assess.call_args.args
    drawn = np.random.default_rng(0).choice(np.argwhere(truth["valid"]), PIXELS)
    pixel = tuple(drawn.T)
    error = ciede2000(lab(result.albedo[pixel]), lab(truth["albedo"][pixel]))
    own = fusion.evidence["label"][pixel]
    columns = [doubts.squared_errors[name][own] for name in WEIGHTS]
    return np.column_stack([error, result.status[pixel] <= Status.FAR, *columns]).astype("f4")


def fit_weights(samples, say):
    """The 95 % quantile loss on the log error, plus a cost for scenes that miss too few or many."""
    log_error, counts, doubts = np.log(samples[..., 0] + 1e-4), samples[..., 1], samples[..., 2:]
    say = (say / say.sum())[:, None]

    def loss(log_weights):
        weights = np.exp(log_weights).astype("f4")
        squared = doubts @ weights + 1e-6
        excess = log_error - np.log(squared) / 2
        cost = say * counts * (0.05 * np.logaddexp(0, excess / 0.05) - MISSED * excess)
        slope = say * counts * (expit(excess / 0.05) - MISSED)
        outside = counts * expit(excess / 0.1)
        missed = outside.mean(axis=1, keepdims=True) + 0.002
        astray = np.log(missed / USUAL_MISS)
        slope += EVENNESS * say * 2 * astray / missed * outside * (1 - outside) / 0.1
        gradient = np.tensordot((-slope / squared / 2).astype("f4"), doubts, 2) * weights
        total = cost.sum() + PIXELS * EVENNESS * (say * astray**2).sum()
        return float(total), gradient.astype(float)

    bounds = [
        np.log([weight] * 2 if name in KEPT else [LEAST.get(name, 1e-3), 1e3])
        for name, weight in WEIGHTS.items()
    ]
    start = np.log(list(WEIGHTS.values()))
    return np.exp(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument(
        "--stress", nargs="*", default=[], help=f"folders that count {STRESS} times"
    )
    arguments = parser.parse_args()
    if not arguments.samples.exists():
        sources = [*arguments.folders, *SEEDS, *ODD_SEEDS]
        with ProcessPoolExecutor() as pool:
            found = zip(sources, pool.map(sample, sources), strict=True)
            named = {Path(str(source)).name: rows for source, rows in found if rows is not None}
        np.savez(arguments.samples, **named)
    named = dict(np.load(arguments.samples))
    samples, own = np.array(list(named.values())), np.char.isdigit(list(named))
    say = np.where(np.isin(list(named), arguments.stress), STRESS, 1)
    weights = fit_weights(samples, say / np.where(own, say[own].sum(), 1.5 * say[~own].sum()))
    for name, weight in zip(WEIGHTS, weights, strict=True):
        print(f'    "{name}": {float(f"{weight:.2g}")},')
    outside = samples[..., 1] * (samples[..., 0] ** 2 > samples[..., 2:] @ weights)
    covered = dict(zip(named, 100 - 100 * outside.mean(axis=1), strict=True))
    print("% within the bound, family:", np.mean(list(covered.values()), where=own).round(1))
    print({name: round(float(share), 1) for name, share in covered.items() if not name.isdigit()})


if __name__ == "__main__":
    main()
