from dataclasses import replace

import numpy as np
import pytest
from simulated import small

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.plausibility import check_scan, check_white
from hsi_lidar_albedo.method.rig import Pose, Rig
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.materials import Material
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.shapes import sheet
from hsi_lidar_albedo.simulation.stage import camera_pose, iq_camera, stage

REAL = {
    "nebula_vls128/bag": "VLS128",
    "nebula_vlp16/bag": "VLP16",
    "mrpt/sample_velodyne_vlp16_gps.pcap": "VLP16",
}
TO_BASE = Pose((0.2, 0, 0.8), (0, 0, 0, 1))
TILTED = Pose((0, 0, 0), (0.05, 0, 0, 1))


def check_moved(sweeps, rig, pose):
    moved = [replace(s, xyz_m=pose.apply(s.xyz_m).astype(np.float32)) for s in sweeps]
    rig = replace(rig, camera_from_lidar=rig.camera_from_lidar @ pose.inverse())
    check_scan(accumulate(moved, rig), rig)


@pytest.mark.parametrize("source", REAL)
def test_real_recordings_pass_in_every_direction_until_they_are_moved(shared, source):
    sweeps = list(read_sweeps(shared / "data/lidar" / source))
    for angle in np.radians(range(0, 360, 30)):
        pose = camera_pose((0, 0, 0.1), (np.cos(angle), np.sin(angle), 0))
        rig = Rig(iq_camera(512, 512), PROFILES[REAL[source]], pose)
        if len((scan := accumulate(sweeps, rig)).ring):
            check_scan(scan, rig)
            in_view = rig
    with pytest.raises(InputError, match="moved out of the sensor's frame"):
        check_moved(sweeps, in_view, TO_BASE)


@pytest.mark.parametrize("pose", [TO_BASE, TILTED])
@pytest.mark.parametrize("name", ["room", "sixteen_rings"])
def test_moved_clouds_are_refused(name, pose):
    with pytest.raises(InputError, match="moved out of the sensor's frame"):
        check_moved(small(name).sweeps, small(name).rig, pose)


@pytest.mark.parametrize(
    ("factor", "cause"),
    [(1 / 255, "blacker"), (0, "blacker"), (40, "cannot hold"), (2.55, "brighter")],
)
def test_rescaled_intensities_are_refused(factor, cause):
    scan = accumulate(small("room").sweeps, small("room").rig)
    check_scan(scan, small("room").rig)
    with pytest.raises(InputError, match=cause):
        check_scan(replace(scan, intensity=scan.intensity * factor), small("room").rig)


def test_an_empty_view_names_an_inverted_transform():
    rig = small().rig
    rig = replace(rig, camera_from_lidar=rig.camera_from_lidar.inverse())
    with pytest.raises(InputError, match="looks inverted"):
        check_scan(accumulate(small().sweeps, rig), rig)


def check_white_times(name, factor):
    simulated = small(name)
    cube, pixel = simulated.cube, np.flatnonzero(simulated.truth.valid)
    white = (cube.white * factor(cube.wavelength_nm)).astype(np.float32)
    check_white(replace(cube, white=white), pixel, simulated.truth.reflectance.ravel()[pixel], 903)


def test_a_line_in_the_one_paint_that_fills_the_view_is_not_a_stale_white():
    lined = Material(0.5 - 0.15 * spectra.bump(600, 4))
    red = Material(0.1 + 0.6 * spectra.edge(650, 20))
    shapes = sheet((3, 0, 0), (4, 4), lined), sheet((2.9, 0, 0), (0.4, 0.4), red)
    simulated = simulate(stage(*shapes, size=96))
    cube, pixel = simulated.cube, np.flatnonzero(simulated.truth.valid)
    reflectance = simulated.truth.reflectance.ravel()[pixel]
    check_white(cube, pixel, reflectance, 903)
    dip = 1 - 0.3 * spectra.sample(spectra.bump(600, 4), cube.wavelength_nm)
    with pytest.raises(InputError, match="line of another light at 599"):
        check_white(replace(cube, white=(cube.white / dip).astype("f4")), pixel, reflectance, 903)


def change_of_light(taken, lit):
    def factor(wavelength_nm):
        ratio = spectra.sample(taken, wavelength_nm) / spectra.sample(lit, wavelength_nm)
        return ratio / np.median(ratio)

    return factor


@pytest.mark.parametrize(
    ("name", "factor", "sign"),
    [
        ("room", lambda _: 0.1, "times the light"),
        ("room", lambda _: 30, "times the light"),
        ("yard", change_of_light(spectra.black_body(2800), spectra.sunlight(1.5)), "would reflect"),
        ("room", change_of_light(spectra.sunlight(1.5), spectra.black_body(3200)), "line"),
    ],
)
def test_a_stale_white_is_refused(name, factor, sign):
    check_white_times(name, lambda _: 1)
    with pytest.raises(InputError, match=f"stale: .*{sign}"):
        check_white_times(name, factor)
