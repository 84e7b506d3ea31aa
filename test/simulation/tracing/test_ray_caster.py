import numpy as np
import pytest

from hsi_lidar_albedo.simulation.materials import matte
from hsi_lidar_albedo.simulation.shapes import ball, box, even_directions, pole, sheet
from hsi_lidar_albedo.simulation.tracing.ray_caster import RayCaster

GREY = matte(0.5)
ORIGIN = np.zeros(3)
DIRECTIONS = even_directions(100_000)


def rectangle_sr(width, height, distance):
    return 4 * np.arcsin(
        np.sin(np.arctan(width / 2 / distance)) * np.sin(np.arctan(height / 2 / distance))
    )


@pytest.mark.parametrize(
    ("shape", "solid_angle_sr"),
    [
        (sheet((2, 0, 0), (3, 1), GREY, roll_deg=30), rectangle_sr(3, 1, 2)),
        (box((0, 2, 0), (3, 1, 1), GREY, facing=(0, -1, 0)), rectangle_sr(3, 1, 1.5)),
        (ball((1, 2, 2), 1.5, GREY), 2 * np.pi * (1 - np.sqrt(1 - 0.5**2))),
        (pole((-1, 0, 0), (1, 0, 0), 1.0, GREY), 4 * np.pi * np.sqrt(0.5)),
    ],
    ids=["sheet", "box", "ball", "inside a tube"],
)
def test_shapes_fill_their_solid_angles(shape, solid_angle_sr):
    hits = RayCaster([shape]).cast(ORIGIN, DIRECTIONS, 0.0)
    hit = hits.shape == 0
    assert 4 * np.pi * hit.mean() == pytest.approx(solid_angle_sr, rel=0.01)
    assert np.linalg.norm(hits.normal[hit], axis=1) == pytest.approx(1)
    assert ((hits.normal * DIRECTIONS)[hit].sum(axis=1) <= 0).all()


def test_a_ball_hides_the_wall_and_its_normals_are_radial():
    shapes = [sheet((5, 0, 0), (9, 9), GREY), ball((3, 0, 0), 1, GREY)]
    hits = RayCaster(shapes).cast(ORIGIN, DIRECTIONS, 0.0)
    on_ball = hits.shape == 1
    assert np.array_equal(on_ball, DIRECTIONS[:, 0] > np.sqrt(8 / 9))
    np.testing.assert_allclose(hits.normal[on_ball], hits.xyz_m[on_ball] - [3, 0, 0], atol=1e-9)
    np.testing.assert_allclose(hits.xyz_m[hits.shape == 0, 0], 5)
