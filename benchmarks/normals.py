"""Normals against Open3D: time on a real sweep, and accuracy on simulated ones.

Usage: python benchmarks/normals.py ALPHA_PRIME_RECORDING
"""

import sys
import timeit

import numpy as np
import open3d

from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.method.scan import Scan, accumulate
from hsi_lidar_albedo.method.scan.surface import fit_surface
from hsi_lidar_albedo.method.scan.visibility import visible_pixels
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene


def open3d_normals(xyz_m, neighbours):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz_m.astype(float)))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(neighbours))
    return np.asarray(cloud.normals)


def main(recording):
    sweep = max(read_sweeps(recording), key=lambda sweep: len(sweep.xyz_m))
    kept = np.linalg.norm(sweep.xyz_m, axis=1) > 0.4
    xyz_m, ones = sweep.xyz_m[kept], np.ones(kept.sum(), np.float32)
    scan = Scan(
        xyz_m, ones, sweep.ring[kept].astype(np.int32), ones, 0 * ones, 0 * ones, ones < 0, 1
    )
    own_s, peer_s = (
        min(timeit.repeat(way, number=1, repeat=5))
        for way in (lambda: fit_surface(scan), lambda: open3d_normals(xyz_m, 30))
    )
    print(f"{len(xyz_m)} real points: {own_s:.3f} s, Open3D {peer_s:.3f} s, {peer_s / own_s:.1f} x")

    for seed, name in enumerate(["room", "yard", "one_sweep", "uneven_rings"], 100):
        simulated = simulate(make_scene(name, seed))
        scan = accumulate(simulated.sweeps, simulated.rig)
        surface = fit_surface(scan)
        pixel = visible_pixels(surface.xyz_m, simulated.rig)[1]
        truth = simulated.truth.normal.reshape(-1, 3)[pixel]
        ways = {f"Open3D, {k} neighbours": open3d_normals(scan.xyz_m, k) for k in (30, 100, 300)}
        for way, normal in {"ours": surface.normal, **ways}.items():
            cosine = np.abs((normal * truth).sum(axis=1))[pixel >= 0]
            error_deg = np.degrees(np.arccos(cosine.clip(0, 1))).mean()
            print(f"{name}, {way}: mean error {error_deg:.1f} degrees")


if __name__ == "__main__":
    main(sys.argv[1])
