"""Random materials and objects, placed where the camera will see them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.materials import Material, Pattern, Texture
from hsi_lidar_albedo.simulation.scenes import pigments
from hsi_lidar_albedo.simulation.shapes import Shape, ball, box, pole, sheet

Pigment = Callable[[Generator], Array]
PATTERNS: tuple[Pattern, ...] = ("mottle", "stripes", "checks")
HALF_VIEW = 0.24  # sideways metres for each metre of depth


@dataclass(frozen=True)
class Style:
    """What makes a member of the family hard."""

    grey: bool = False  # every surface is neutral
    textured_share: float = 0.3
    texture_cell_rad: tuple[float, float] = (0.01, 0.04)  # a full-size pixel is 0.001
    glossy_share: float = 0.0
    thin_objects: int = 1
    interreflection: bool = False


def direction(azimuth_deg: float, elevation_deg: float = 0.0) -> Array:
    """A unit vector. Azimuth 0 points back at the rig, and 90 to its left."""
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    level = np.cos(elevation)
    return np.array([-level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])


@dataclass(frozen=True)
class Furnisher:
    random: Generator
    style: Style
    floor_m: float  # the floor's height, below the LiDAR
    depth_m: float  # to the far wall
    pigments: tuple[Pigment, ...]  # that objects are made of

    def material(self, *choices: Pigment) -> Material:
        random, style = self.random, self.style
        choices = (pigments.neutral,) if style.grey else choices or self.pigments
        pigment = choices[random.integers(len(choices))]
        material = Material(pigment(random))
        if random.random() < style.textured_share:
            # Half are a darker shade of the same pigment, which only the LiDAR tells from shadow.
            darker = material.reflectance * random.uniform(0.5, 0.8)
            second = darker if random.random() < 0.5 else pigment(random)
            natural = pigment in (pigments.earth, pigments.foliage)
            pattern = "mottle" if natural else PATTERNS[random.integers(len(PATTERNS))]
            cell_m = self.depth_m * random.uniform(*style.texture_cell_rad)
            material = replace(material, texture=Texture(second, pattern, cell_m))
        if random.random() < style.glossy_share:
            gloss, shininess = random.uniform(0.15, 0.8), random.uniform(10, 100)
            material = replace(material, gloss=gloss, shininess=shininess)
        return material

    def spot_m(self, height_m: float = 0.0) -> Array:
        """Above a place on the floor."""
        ahead_m = self.depth_m * self.random.uniform(0.5, 0.85)
        sideways_m = ahead_m * self.random.uniform(-HALF_VIEW, HALF_VIEW)
        return np.array([ahead_m, sideways_m, self.floor_m + height_m])

    def stack(self) -> list[Shape]:
        """A box on the floor, with a ball, a drum or a smaller box on it."""
        random = self.random
        size_m = self.depth_m * random.uniform([0.05, 0.04, 0.05], [0.13, 0.18, 0.1])
        centre_m = self.spot_m(size_m[1] / 2)
        base = box(centre_m, size_m, self.material(), direction(random.uniform(-45, 45)))
        radius_m = size_m[0] * random.uniform(0.25, 0.45)
        up_m = np.array([0, 0, radius_m])
        top_m, material = base.centre_m + base.axes[1] * size_m[1] / 2, self.material()
        tops = (
            ball(top_m + up_m, radius_m, material),
            pole(top_m, top_m + 3 * up_m, 0.8 * radius_m, material),
            box(top_m + up_m, [2 * radius_m] * 3, material, direction(random.uniform(-45, 45))),
        )
        return [base, tops[random.integers(len(tops))]]

    def thin_object(self) -> Shape:
        """A rod or a cable, from about two to twelve full-size pixels wide."""
        foot_m = self.spot_m()
        lean_m = self.depth_m * self.random.uniform([-0.03, -0.15, 0.2], [0.03, 0.15, 0.45])
        radius_m = foot_m[0] * self.random.uniform(0.001, 0.006)
        return pole(foot_m, foot_m + lean_m, radius_m, self.material())

    def objects(self) -> list[Shape]:
        stacks = [shape for _ in range(self.random.integers(3, 6)) for shape in self.stack()]
        return stacks + [self.thin_object() for _ in range(self.style.thin_objects)]

    def screen(self, to_light: Array) -> Shape:
        """A board, usually out of view, that throws a shadow across several surfaces."""
        centre_m = self.spot_m(self.depth_m * self.random.uniform(0.1, 0.3))
        width_m, height_m = self.depth_m * self.random.uniform([0.04, 0.1], [0.1, 0.2])
        centre_m += 0.45 * self.depth_m * to_light
        roll_deg = self.random.uniform(0, 180)
        return sheet(centre_m, (width_m, height_m), self.material(), to_light, roll_deg)

    def hangings(self, wall: Shape) -> list[Shape]:
        """Pictures, signs or doors near the middle of a wall."""
        hangings = []
        for layer in range(self.random.integers(2, 6)):
            right_m, up_m = self.depth_m * self.random.uniform([-0.22, -0.05], [0.22, 0.15])
            size_m = *self.depth_m * self.random.uniform(0.06, 0.16, 2), 0.01 + 0.005 * layer
            hangings.append(box(wall.point(right_m, up_m), size_m, self.material(), wall.axes[2]))
        return hangings
