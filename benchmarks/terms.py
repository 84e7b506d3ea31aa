"""What each term of the default method's model buys: the mean error with it switched off.

Usage: python benchmarks/terms.py SCENE_FOLDER ...

Each folder holds one capture folder, lidar/, rig.yaml and truth.npz.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from hsi_lidar_albedo.api import measure
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pooled import priors

NEXT_TO_NONE = 1e-6


def without(*names):
    return patch.multiple(priors, **dict.fromkeys(names, NEXT_TO_NONE))


WITHOUT = {
    "nothing": nullcontext(),
    "ambient light": without("AMBIENT"),
    "other lamps": without("LAMP"),
    "oxygen's line": without("DAYLIGHT"),
    "bounce": without("BOUNCE", "BOUNCE_SPREAD"),
    "glare": without("GLARE"),
    "roughness": without("ROUGH_CHANCE", "USUAL_SLOPE_RAD"),
    "coats": without("COAT_CHANCE"),
    "paints": without("PAINT_MISFIT"),
    "shading that carries on": patch.object(priors, "SMOOTH", 10.0),
}


def errors_of(folder):
    truth, capture, rows = np.load(folder / "truth.npz"), next(folder.glob("*/metadata")).parent, []
    for change in WITHOUT.values():
        with change:
            albedo = measure(capture, folder / "lidar", folder / "rig.yaml").albedo
        error = ciede2000(lab(albedo), lab(truth["albedo"]))
        rows.append([error[truth[where]].mean() for where in ("valid", "shadow")])
    return rows


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        errors = np.mean(list(pool.map(errors_of, map(Path, sys.argv[1:]))), axis=0)
    for term, (image, shadow) in zip(WITHOUT, errors, strict=True):
        print(f"without {term}: image {image:.2f}, shadow {shadow:.2f}")
