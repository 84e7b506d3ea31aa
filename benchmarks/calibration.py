"""Reprojection error and time of the targetless calibration, from 3 degrees and 10 cm off.

Usage: python benchmarks/calibration.py [FOLDER ...] [--family SEED] [--starts N]

A folder is a rendered acceptance scene, or one from `hsi-albedo simulate`: the whole command is
timed on it. `--family` runs each of the simulator's scenes in memory, from that seed on.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.calibration.extrinsics import calibrate_extrinsics
from hsi_lidar_albedo.calibration.observation import observe
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig, write_rig
from hsi_lidar_albedo.method.alignment.edge_match import changed, reprojection_px
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import FAMILY, make_scene


def by_command(folder, guess):
    capture = next(path for path in folder.iterdir() if (path / "capture").is_dir())
    with tempfile.TemporaryDirectory() as scratch:
        rough, out = Path(scratch, "rough.yaml"), Path(scratch, "rig.yaml")
        write_rig(guess, rough)
        words = ["extrinsics", capture, "--lidar", folder / "lidar", "--rig", rough, "--out", out]
        command = [sys.executable, "-m", "hsi_lidar_albedo", "calibrate", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise InputError(done.stderr)
        return read_rig(out)


def in_memory(simulated, guess):
    scan = accumulate(simulated.sweeps, guess)
    return calibrate_extrinsics([observe(simulated.cube, scan, guess)], guess).rig


def report(name, calibrate, rig, sweep, starts):
    random, errors_px, times_s = np.random.default_rng(list(name.encode())), [], []
    for _ in range(starts):
        turn, shift = (way / np.linalg.norm(way) for way in random.normal(size=(2, 3)))
        guess = changed(rig, np.r_[np.radians(3) * turn, 0.1 * shift])
        started_s = time.perf_counter()
        try:
            errors_px.append(reprojection_px(sweep.xyz_m, rig, calibrate(guess)))
        except InputError:
            continue
        times_s.append(time.perf_counter() - started_s)
    figures = "no fit"
    if errors_px:
        figures = f"mean {np.mean(errors_px):.2f} px, worst {max(errors_px):.2f} px"
        figures += f", at most {max(times_s):.1f} s"
    print(f"{name}: {figures}; {starts - len(errors_px)} of {starts} refused", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--family", type=int, metavar="SEED")
    parser.add_argument("--starts", type=int, default=10)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        rig, sweep = read_rig(folder / "rig.yaml"), next(read_sweeps(folder / "lidar"))
        report(folder.name, partial(by_command, folder), rig, sweep, arguments.starts)
    if arguments.family is not None:
        for seed, name in enumerate(FAMILY, arguments.family):
            made = simulate(make_scene(name, seed))
            label = f"{name} {seed}"
            report(label, partial(in_memory, made), made.rig, made.sweeps[0], arguments.starts)


if __name__ == "__main__":
    main()
