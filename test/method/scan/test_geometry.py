from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from simulated import small

from hsi_lidar_albedo.method.rig import Camera, Pose
from hsi_lidar_albedo.method.scan import accumulate, crop_to_view
from hsi_lidar_albedo.method.scan.rings import range_noise
from hsi_lidar_albedo.method.scan.surface import fit_surface
from hsi_lidar_albedo.method.scan.visibility import visible_pixels
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.simulation.materials import matte
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.shapes import ball, pole, sheet
from hsi_lidar_albedo.simulation.stage import camera_pose, stage
from hsi_lidar_albedo.simulation.variations import with_scanner

CAMERA = Camera(640, 480, 900.0, 910.0, 322.0, 238.0, (-0.2, 0.05, 1e-3, -2e-3, -0.01))


def test_projection_is_opencvs_and_rays_invert_it():
    xyz_m = np.random.default_rng(0).uniform([-1, -1, 3], [1, 1, 5], (200, 3))
    matrix = np.array([[900, 0, 322], [0, 910, 238], [0, 0, 1.0]])
    expected = cv2.projectPoints(
        xyz_m, np.zeros(3), np.zeros(3), matrix, np.array(CAMERA.distortion)
    )
    np.testing.assert_allclose(CAMERA.project(xyz_m), expected[0][:, 0], atol=1e-8)
    rays = xyz_m / np.linalg.norm(xyz_m, axis=1, keepdims=True)
    np.testing.assert_allclose(CAMERA.rays(expected[0][:, 0]), rays, atol=1e-6)


def test_points_behind_or_far_beside_the_camera_do_not_fold_into_the_image():
    camera = replace(CAMERA, distortion=(-0.08, 0, 0, 0, 0))
    xyz_m = np.array([[0, 0, -2.0], [3.5, 0, 1.0]])
    assert camera.pixel_index(camera.project(xyz_m)).tolist() == [-1, -1]


@pytest.mark.parametrize("seed", range(5))
def test_poses_agree_with_scipy(seed):
    turn, xyz_m = Rotation.random(random_state=seed), np.array([[1.0, -2, 3]])
    pose = Pose((0.1, 0.2, -0.3), tuple(turn.as_quat()))
    np.testing.assert_allclose(pose.apply(xyz_m), turn.apply(xyz_m) + pose.translation)
    np.testing.assert_allclose((pose.inverse() @ pose).apply(xyz_m), xyz_m)


def scan_of(*shapes, **scanner):
    simulated = simulate(with_scanner(stage(*shapes, size=32), sweeps=6, **scanner))
    return accumulate(simulated.sweeps, simulated.rig), simulated.rig


def degrees_between(a, b):
    cosine = np.sum(a * b, axis=1) / np.linalg.norm(b, axis=-1)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


@pytest.mark.parametrize("ring_range_sd_m", [0.0, 0.014])
def test_a_near_board_is_flat_up_to_its_edge_though_the_noise_exceeds_the_ring_gap(ring_range_sd_m):
    facing = np.array([-1, 0.5, 0.3])
    scan, _ = scan_of(
        sheet((1.5, 0, 0), (0.4, 0.3), matte(0.5), facing), ring_range_sd_m=ring_range_sd_m
    )
    surface = fit_surface(scan)
    on_board = (scan.xyz_m[:, 0] < 2) & ~surface.on_edge
    assert np.percentile(degrees_between(surface.normal[on_board], facing), 95) < 3


def test_a_floor_seen_by_single_far_apart_rings_is_level():
    scan, _ = scan_of(sheet((3, 0, -0.5), (8, 8), matte(0.5), (0, 0, 1)))
    on_floor = scan.xyz_m[:, 0] < 3.8
    assert (
        np.percentile(degrees_between(fit_surface(scan).normal[on_floor], np.eye(3)[2]), 95) < 0.2
    )


@pytest.mark.parametrize("is_ball", [True, False])
def test_normals_turn_smoothly_round_curved_things(is_ball):
    centre_m = np.array([2.5, 0, 0])
    shape = (
        ball(centre_m, 0.2, matte(0.5))
        if is_ball
        else pole((2.5, 0, -1), (2.5, 0, 1), 0.15, matte(0.5))
    )
    scan, _ = scan_of(shape)
    surface = fit_surface(scan)
    on_it = (scan.xyz_m[:, 0] < 3) & ~surface.on_edge
    outwards = (surface.xyz_m[on_it] - centre_m) * [1, 1, is_ball]
    assert np.median(degrees_between(surface.normal[on_it], outwards)) < 2.5


def test_the_wall_behind_a_board_is_hidden_from_the_camera_and_nothing_else_is():
    scan, rig = scan_of(sheet((1.5, 0, 0), (0.2, 0.2), matte(0.5)))
    camera = Camera(512, 512, 923.0, 923.0, 256.0, 256.0)
    rig = replace(rig, camera=camera, camera_from_lidar=camera_pose((0, 0.15, 0), (1, 0, 0)))
    xyz_m = fit_surface(scan).xyz_m
    pixel_xy, pixel = visible_pixels(xyz_m, rig)
    crossing_m = [0, 0.15, 0] + (xyz_m - [0, 0.15, 0]) * 1.5 / xyz_m[:, :1]
    beyond_edge_m = np.abs(crossing_m[:, 1:]).max(axis=1) - 0.1
    on_wall, inside = xyz_m[:, 0] > 3.9, camera.pixel_index(pixel_xy) >= 0
    hidden = on_wall & (beyond_edge_m < -0.005)
    assert hidden.sum() > 500
    assert (pixel[hidden] >= 0).mean() < 0.01
    assert (pixel[inside & (~on_wall | (beyond_edge_m > 0.03))] >= 0).mean() > 0.98


def test_cropping_first_or_repeating_sweeps_changes_no_cell():
    simulated = small("room")
    sweeps, rig = list(simulated.sweeps), simulated.rig
    scan = accumulate(sweeps, rig)
    np.testing.assert_array_equal(
        accumulate([crop_to_view(s, rig) for s in sweeps], rig).xyz_m, scan.xyz_m
    )
    again = accumulate([*sweeps[::-1], *sweeps[1:], sweeps[2]], rig)
    for name, values in vars(scan).items():
        np.testing.assert_array_equal(getattr(again, name), values, name)


def test_a_return_between_two_cells_joins_them_whenever_it_comes():
    rig, one = small().rig, np.ones(1, np.float32)
    sweeps = [Sweep(np.float32([[x_m, 0, 0]]), one) for x_m in (2.0, 2.08, 2.16, 3.0)]
    for order in permutations(sweeps):
        scan = accumulate(order, rig)
        assert scan.returns.tolist() == [3, 1]
        assert scan.xyz_m[:, 0] == pytest.approx([2.08, 3])
        assert scan.range_variance_m2 == pytest.approx([0.08**2, 0], rel=1e-4)


@pytest.mark.parametrize("returns", [1, 2, 10, 200])
@pytest.mark.parametrize("rough_m", [0.0, 0.01])
def test_more_sweeps_average_the_noise_away_but_not_the_roughness(returns, rough_m):
    random = np.random.default_rng(0)
    ranges_m = random.normal(random.normal(5, rough_m, (9000, 1)), 0.015, (9000, returns))
    ranges_m = 0.004 * np.rint(ranges_m / 0.004)
    variance_m2 = ranges_m.var(axis=1) * returns / max(returns - 1, 1)
    noise_m, worth = range_noise(ranges_m.mean(axis=1), np.full(9000, 1.0 * returns), variance_m2)
    assert noise_m == pytest.approx(np.hypot(rough_m, 0.015), rel=0.08)
    assert noise_m / np.sqrt(worth) == pytest.approx(ranges_m.mean(axis=1).std(), rel=0.06)
