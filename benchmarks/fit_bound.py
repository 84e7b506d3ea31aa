"""Calibrate the weights of the error bound, with every scene counting once.

Usage: python benchmarks/fit_bound.py SCENE_FOLDER ...

Use scenes that the method was not tuned on, or the bound comes out too narrow.
Each folder holds one capture folder, lidar/, rig.yaml and truth.npz. Folders joined by + are
one scene under several lights. The weights are those under which the errors are likeliest, as draws
from exponential laws with the expected errors as means.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from hsi_lidar_albedo.api import measure
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pooled import estimator, priors
from hsi_lidar_albedo.method.pooled.uncertainty import squared_errors
from hsi_lidar_albedo.method.result import TRUSTED_BOUND

PIXELS, COVERAGE = 3000, 0.95
LEAST = 0.01  # a term that these scenes do not need may matter in others


def samples_of(scene):
    """The terms of the squared bound at some pixels, and the real errors there."""
    folders = [*map(Path, scene.split("+"))]
    folder, capture = folders[0], [next(each.glob("*/metadata")).parent for each in folders]
    with patch.object(estimator, "squared_errors", wraps=squared_errors) as spy:
        result = measure(capture, folder / "lidar", folder / "rig.yaml")
    truth, given = np.load(folder / "truth.npz"), spy.call_args.args
    some = np.random.default_rng(0).choice(np.flatnonzero(truth["valid"]), PIXELS)
    own = given[0].superpixels.label.ravel()[some]
    error = ciede2000(lab(result.albedo), lab(truth["albedo"])).ravel()[some]
    return {name: values[own] for name, values in squared_errors(*given).items()}, error


def main(folders):
    terms, errors = zip(*map(samples_of, folders), strict=True)
    names, error = [name for name in terms[0] if name], np.concatenate(errors)
    fixed, *weighted = (np.concatenate([each[name] for each in terms]) for name in ("", *names))

    def expected(log_weights):
        return np.sqrt(fixed + np.exp(log_weights) @ weighted)

    def surprise(log_weights):
        return np.mean(np.log(expected(log_weights)) + error / expected(log_weights))

    best = minimize(surprise, np.full(len(names), -2.0), bounds=[(np.log(LEAST), 2)] * len(names)).x
    for name, weight in zip(names, np.exp(best), strict=True):
        print(f"{name} = {weight:.2g}")
    sure = expected(best) < TRUSTED_BOUND / priors.BOUND
    print(f"BOUND = {np.quantile((error / expected(best))[sure], COVERAGE):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
