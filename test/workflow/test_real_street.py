"""The real Alpha Prime recording goes through `compute`. There is no true albedo for it, so the
checks are what anyone would expect of a street."""

import numpy as np
import pytest
from real_street import BAG, CONCRETE, FOLIAGE, PAINT, ROAD, ROAD_M, render_street

from hsi_lidar_albedo.api import measure
from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.colour import luminance
from hsi_lidar_albedo.method.result import trusted


@pytest.fixture(scope="module")
def street(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    # The cube has none of the foliage's texture. Much coarser, too few edges confirm the pose.
    return folder, *render_street(shared, folder, size=384)


@pytest.mark.parametrize("method", ["paper", "pooled"])
def test_a_real_recording_gives_a_streets_reflectances(shared, street, method):
    folder, kind, _, shadow = street
    inputs = [folder / "capture", "--lidar", shared / BAG, "--rig", folder / "rig.yaml"]
    assert main(["compute", *map(str, inputs), f"--out={folder / method}", "--method", method]) == 0
    result = read_result(folder / method)
    assert result.figures["sweeps"] == 4

    rig, points = result.rig, result.points
    seen = kind.ravel()[rig.camera.pixel_index(rig.project(points.xyz_m))]
    assert 0.05 < np.median(points.reflectance[seen == ROAD]) < 0.2
    assert 0.35 < np.median(points.reflectance[seen == CONCRETE]) < 0.65
    assert np.median(points.normal[seen == ROAD, 2]) > 0.98
    assert np.median(np.abs(points.normal[seen == CONCRETE, 2])) < 0.15

    def lightness(image, where):
        return np.median(luminance(image)[where])

    assert lightness(result.albedo, kind == PAINT) > 2 * lightness(result.albedo, kind == ROAD)
    shaded, lit = (kind == CONCRETE) & shadow, (kind == CONCRETE) & ~shadow
    assert lightness(result.image, shaded) < 0.6 * lightness(result.image, lit)
    assert lightness(result.albedo, shaded) == pytest.approx(
        lightness(result.albedo, lit), rel=0.15
    )
    if method == "pooled":  # by the cosine law, grass at a grazing angle is brighter than white
        grass = (kind == FOLIAGE) & (np.arange(len(kind))[:, None] > 0.6 * len(kind))
        grass &= trusted(result.status)
        on_grass = grass.ravel()[rig.camera.pixel_index(rig.project(points.xyz_m))]
        assert np.count_nonzero(points.reflectance[on_grass] > 1) <= 0.05 * on_grass.sum()


def test_the_real_road_reads_the_same_from_65_to_84_degrees(shared, tmp_path):
    kind, *_ = render_street(shared, tmp_path, size=384, towards=(-0.45, 0.89, -0.3))
    inputs = tmp_path / "capture", shared / BAG, tmp_path / "rig.yaml"

    def furthest_from_the_mean(method):
        result = measure(*inputs, method=method, alignment="trust")
        rig, points = result.rig, result.points
        road = kind.ravel()[rig.camera.pixel_index(rig.project(points.xyz_m))] == ROAD
        cosine = -ROAD_M / np.linalg.norm(points.xyz_m[road], axis=1)
        angle = np.digitize(np.degrees(np.arccos(cosine)), [64, 68, 72, 76, 80, 84])
        means = [points.reflectance[road][angle == each].mean() for each in range(1, 6)]
        return np.abs(means / np.mean(means) - 1).max()

    assert furthest_from_the_mean("paper") > 0.2
    assert furthest_from_the_mean("pooled") < 0.2
