"""The coloured points and the words that RViz is given."""

from dataclasses import replace

import numpy as np
import pytest
from painted import painted_result
from simulated import small

from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import Points, trusted
from hsi_lidar_albedo.method.scan import polar_of
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.report.clouds import aiming_cloud, albedo_surface, camera_outline
from hsi_lidar_albedo.report.screen_pictures import BACKGROUND, BAD, MARGIN_PX, notice


def test_pixels_between_the_rings_lie_on_the_returns_plane():
    result, normal = painted_result(), np.array([0, -0.8, -0.6])
    points = result.points
    xyz_m = points.xyz_m * (-2 / (points.xyz_m @ normal))[:, None]
    tilted = Points(xyz_m, np.tile(normal, (len(xyz_m), 1)), points.reflectance, points.albedo)
    surface_m, colours = albedo_surface(replace(result, points=tilted))
    np.testing.assert_allclose(surface_m @ normal, -2, atol=1e-5)
    np.testing.assert_array_equal(colours, srgb_bytes(result.albedo[trusted(result.status)]))


def test_the_dense_rings_are_green_and_the_cameras_view_is_bright():
    rig = small().rig
    xyz_m, colours = aiming_cloud(small().sweeps[0], rig)
    elevation_deg = np.degrees(polar_of(rig.camera_from_lidar.inverse().apply(xyz_m))[1])
    green = colours[:, 1] > colours[:, 0]
    assert green[(elevation_deg > -6.5) & (elevation_deg < 4.8)].all()
    assert not green[np.abs(elevation_deg) > 8].any()
    inside = rig.camera.pixel_index(rig.camera.project(xyz_m)) >= 0
    assert colours[inside, 1].mean() > 1.8 * colours[~inside, 1].mean()
    nothing = Sweep(np.full((4, 3), np.nan, np.float32), np.ones(4), np.arange(4))
    assert [len(values) for values in aiming_cloud(nothing, rig)] == [0, 0]


def test_the_outline_follows_the_images_edge():
    camera = small().rig.camera
    from_centre_px = np.abs(camera.project(camera_outline(camera)) - 63.5)
    assert from_centre_px.max(axis=1) == pytest.approx(64, abs=0.01)


def test_a_long_refusal_stays_inside_its_picture():
    inked = (notice([("Refused: " + "/long" * 60 + " cause" * 100, BAD)]) != BACKGROUND).any(axis=2)
    assert inked[len(inked) // 2 :].any()
    assert not inked[:, -MARGIN_PX // 2 :].any()
    assert not inked[-2:].any()
