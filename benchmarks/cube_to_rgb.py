"""A cube from disk to calibrated RGB, against Spectral Python with NumPy.

Usage: python benchmarks/cube_to_rgb.py [--size 512] [--bands 204]
"""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np
from spectral.io import envi

from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.simulation.files import write_simulated
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.variations import with_imager, with_scanner


def ours(capture):
    cube = read_cube(capture)
    return project_cube(cube, rgb_weights(cube.wavelength_nm)).values


def peer(capture, read):
    files = find_capture(capture)
    images = [envi.open(header) for header in (files.scene, files.dark, files.white)]
    raw, dark, white = (np.asarray(read(image), np.float32) for image in images)
    weights = rgb_weights(np.array(images[0].bands.centers)).astype(np.float32)
    return np.rot90((raw - dark) / (white - dark) @ weights, -1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--bands", type=int, default=204)
    arguments = parser.parse_args()
    scene = with_imager(make_scene("chart", size=arguments.size), bands=arguments.bands)
    with tempfile.TemporaryDirectory() as folder:
        write_simulated(simulate(with_scanner(scene, sweeps=1)), Path(folder, "scene"))
        capture = Path(folder, "scene/capture")
        ways = {
            "hsi_lidar_albedo": lambda: ours(capture),
            "Spectral Python, load": lambda: peer(capture, lambda image: image.load()),
            "Spectral Python, memmap": lambda: peer(capture, lambda image: image.open_memmap()),
        }
        seconds = {}
        for name, way in ways.items():
            np.testing.assert_allclose(way(), ours(capture), atol=1e-4)
            seconds[name] = min(timeit.repeat(way, number=1, repeat=7))
            print(f"{name}: {seconds[name]:.3f} s")
    own_s = seconds.pop("hsi_lidar_albedo")
    print(f"{min(seconds.values()) / own_s:.1f} times faster than the peer's quicker way")


if __name__ == "__main__":
    main()
