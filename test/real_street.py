"""A cube rendered onto the geometry of the real Alpha Prime recording: a road between pillars.

Only the LiDAR data is real. Each kind of surface is given the typical reflectance of its returns,
with normals from plain neighbourhoods and not from the product's fit.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import KDTree

from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.points.records import stamp_ns
from hsi_lidar_albedo.formats.rig_file import write_rig
from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.colorimetry import true_albedo
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import pigments
from hsi_lidar_albedo.simulation.sensors import imager
from hsi_lidar_albedo.simulation.sensors.iq_folder import write_iq_folder
from hsi_lidar_albedo.simulation.shapes import unit
from hsi_lidar_albedo.simulation.stage import camera_pose, stage
from hsi_lidar_albedo.simulation.variations import with_imager, with_light

BAG = "data/lidar/nebula_vls128/bag"
START_NS = 1_585_897_255 * 10**9
ROAD, PAINT, CONCRETE, FOLIAGE, SKY = range(5)
ROAD_M, KERB_M = -2.12, 0.8  # the road's height, and its right edge
TO_SUN = unit(np.array([0.3, -0.7, 0.65]))


def real_packets(shared):
    """The recording's payloads, each with its time."""
    with Bag(shared / BAG) as bag:
        scans = [recorded.message for recorded in bag.messages(list(bag.topics))]
    return [(stamp_ns(packet), bytes(packet.data)) for scan in scans for packet in scan.packets]


def render_street(shared, folder, size, towards=(0.09, 1, -0.03)):
    """Write capture/ and rig.yaml. Gives each pixel's kind, its albedo, and the cast shadow."""
    scene = with_imager(with_light(stage(size=size), "sun"), bands=68)
    rig = replace(scene.rig, camera_from_lidar=camera_pose((0.1, 0, -0.05), towards))
    blank = simulate(replace(scene, name="street", rig=rig, start_ns=START_NS))
    kind, at_laser, normal = _surfaces(shared, rig)

    random = np.random.default_rng(1)
    asphalt, concrete = (1 - rise + rise * spectra.edge(600, 200) for rise in (0.35, 0.2))
    shapes = np.array(
        [asphalt, spectra.grey(1), concrete, pigments.foliage(random), spectra.skylight()]
    )
    shapes /= spectra.sample(shapes, 903.0)[:, None]
    row, column = np.indices(kind.shape)
    shadow = (row + column // 2) // (size // 12) % 3 == 0
    light = 0.3 + 0.7 * ~shadow * np.maximum(normal @ TO_SUN, 0)
    level = np.where(kind == SKY, 0.1, at_laser[kind] * light)[..., None]
    cube = blank.cube
    signal = level * spectra.sample(shapes, cube.wavelength_nm)[kind] * cube.white
    counts = imager.read_out(signal.astype(np.float32), scene.imager, random)
    write_iq_folder(replace(blank, cube=replace(cube, counts=counts)), folder / "capture")
    write_rig(rig, folder / "rig.yaml")
    return kind, (at_laser[:, None] * true_albedo(shapes))[kind], shadow


def _surfaces(shared, rig):
    """Each pixel's kind, each kind's reflectance, and each pixel's normal."""
    camera, sweeps = rig.camera, list(read_sweeps(shared / BAG))
    xyz_m = np.vstack([sweep.xyz_m for sweep in sweeps]).astype(float)
    intensity = np.concatenate([sweep.intensity for sweep in sweeps])
    pixel_xy = rig.project(xyz_m)
    seen = camera.pixel_index(pixel_xy) >= 0
    xyz_m, intensity, pixel_xy = xyz_m[seen], intensity[seen], pixel_xy[seen]

    near_m = xyz_m[KDTree(xyz_m).query(xyz_m, 100)[1]]
    near_m -= near_m.mean(axis=1, keepdims=True)
    spread, axes = np.linalg.eigh(near_m.transpose(0, 2, 1) @ near_m / 100)
    ray, smooth = unit(xyz_m), spread[:, 0] < 0.04**2
    on_road = (np.abs(xyz_m[:, 2] - ROAD_M) < 0.15) & (xyz_m[:, 0] < KERB_M)
    normal = np.where(smooth[:, None], axes[..., 0], -ray)
    normal[on_road] = 0, 0, 1
    cos = -(normal * ray).sum(axis=1)
    normal *= np.sign(cos)[:, None]
    painted = on_road & (intensity > 7) & (xyz_m[:, 1] < 25)
    upright = smooth & (np.abs(normal[:, 2]) < 0.3)
    kind = np.select([painted, on_road, upright], [PAINT, ROAD, CONCRETE], FOLIAGE)
    reflectance = (intensity / 100 / np.abs(cos))[steep := np.abs(cos) > 0.1]
    typical = [min(0.9, np.median(reflectance[kind[steep] == each])) for each in range(SKY)]

    pixels = np.dstack(np.indices((camera.height, camera.width))[::-1])
    gap_px, nearest = KDTree(pixel_xy).query(pixels)
    is_sky = (gap_px > 0.02 * camera.fx) & (pixels[..., 1] < camera.height / 2)
    kind = np.where(is_sky, SKY, median_filter(kind[nearest], 5))
    return kind, np.array([*typical, 0]), normal[nearest]
