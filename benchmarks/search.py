"""Eq. 5 against faiss's exact search on the same spectra, and against a plain float64 search.

Usage: python benchmarks/search.py CAPTURE LIDAR RIG
"""

import os
import sys
import time

import numpy as np
from process import best_openblas
from threadpoolctl import threadpool_limits

from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.paper.spectral_search import nearest_spectra
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.workflow.measure import measure


def main(capture, lidar, rig):
    measured = ~np.isnan(
        measure(capture, lidar, rig, Settings(method="paper")).albedo_sparse[..., 0]
    )
    spectra = project_cube(read_cube(capture), None).values.reshape(measured.size, -1)
    entries, queries = np.flatnonzero(measured), np.flatnonzero(~measured)
    with threadpool_limits(1):
        start = time.perf_counter()
        found = nearest_spectra(spectra, entries, queries, 1.0, 3)
        own_s = time.perf_counter() - start

    dictionary, same = spectra[entries].astype(float), []
    norms = np.linalg.norm(dictionary, axis=1)
    for q in np.random.default_rng(0).choice(len(queries), 300):
        query = spectra[queries[q]].astype(float)
        cost = np.linalg.norm(
            dictionary - query, axis=1
        ) - dictionary @ query / norms / np.linalg.norm(query)
        same.append(np.array_equal(np.argsort(cost)[:3], found[q]))

    os.environ.update(best_openblas())
    import faiss

    start = time.perf_counter()
    faiss.knn(spectra[queries], spectra[entries], 3)
    peer_s = time.perf_counter() - start
    print(f"{len(queries)} queries, {len(entries)} entries, {spectra.shape[1]} bands")
    print(f"{own_s:.2f} s, against {peer_s:.1f} s for faiss: {peer_s / own_s:.1f} times faster")
    print(f"{sum(same)} of {len(same)} sampled queries have the float64 search's neighbours")


if __name__ == "__main__":
    main(*sys.argv[1:])
