"""Seeded rooms and yards: each seed has its own layout, materials, lights and rig."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp, Scene
from hsi_lidar_albedo.simulation.scenes.furnishing import Furnisher, Style, direction
from hsi_lidar_albedo.simulation.scenes.pigments import (
    earth,
    fabric,
    foliage,
    neutral,
    paint,
    pale_paint,
)
from hsi_lidar_albedo.simulation.shapes import UP, Shape, ball, pole, sheet
from hsi_lidar_albedo.simulation.stage import camera_pose, iq_camera

SUN_DISTANCE_M, SUN_RADIUS_M = 1000.0, 4.7


def room(seed: int, size: int, style: Style) -> Scene:
    """A corner with furniture, under a lamp and a second light of another colour."""
    random = np.random.default_rng([seed, 10])
    depth_m = random.uniform(3.0, 5.5)
    floor_m = -depth_m * random.uniform(0.13, 0.19)
    furnisher = Furnisher(random, style, floor_m, depth_m, (paint, paint, fabric, earth, neutral))
    side = float(random.choice([-1, 1]))
    # Bounced light matters most where it is strongly coloured.
    wall_pigments = (paint,) if style.interreflection else (pale_paint, pale_paint, neutral)
    facing_deg = side * random.uniform(5, 35)
    facing = direction(facing_deg)
    back = sheet((depth_m, 0, 0), (3 * depth_m, 4.0), furnisher.material(*wall_pigments), facing)
    corner_m = back.point(-side * depth_m * random.uniform(0.08, 0.25), 0)
    material = furnisher.material(*wall_pigments)
    side_wall = sheet(corner_m, (0.7 * depth_m, 4.0), material, side * back.axes[0])
    floor = _ground(furnisher, 2 * depth_m)
    shapes = floor, back, side_wall, *furnisher.hangings(back), *furnisher.objects()

    focus_m = np.array([0.7 * depth_m, 0, 0])
    towards = direction(facing_deg - side * random.uniform(35, 65), random.uniform(15, 45))
    shapes += (furnisher.screen(towards),)
    main_k = random.uniform(2800, 6000)
    spectrum = spectra.solar_lamp() if main_k > 5000 else spectra.black_body(main_k)
    lamps = [Lamp(spectrum, focus_m + depth_m * towards, radius_m=random.uniform(0.02, 0.08))]
    if random.random() < 0.35:
        place_m = focus_m + depth_m * direction(
            side * random.uniform(0, 20), random.uniform(10, 40)
        )
        lamps.append(Lamp(spectra.black_body(random.uniform(2700, 6500)), place_m, 0.25))
    off_walls = spectrum * pale_paint(random)
    second = spectra.skylight(random.uniform(0, 1.5)) if random.random() < 0.5 else off_walls
    ambient = Ambient(second, random.uniform(0.12, 0.35))
    rig = _rig(random, size)
    return Scene(
        "room", rig, shapes, tuple(lamps), ambient, focus_m, style.interreflection, seed=seed
    )


def yard(seed: int, size: int, style: Style) -> Scene:
    """A wall, a lawn and a tree under the sun. The shadows are lit by a blue sky."""
    random = np.random.default_rng([seed, 11])
    depth_m = random.uniform(6.0, 12.0)
    floor_m = -random.uniform(1.0, 1.5)
    furnisher = Furnisher(random, style, floor_m, depth_m, (paint, paint, earth, neutral, fabric))
    top_m = depth_m * random.uniform(0.2, 0.35)  # some walls leave the sky in view
    material, facing = furnisher.material(earth, pale_paint, neutral), random.uniform(-30, 30)
    wall = sheet((depth_m, 0, 0), (3 * depth_m, 2 * top_m), material, direction(facing))
    ground = _ground(furnisher, 4 * depth_m)
    lawn_m = (0.25 * depth_m * random.choice([-1, 1]), 0.0), (0.5 * depth_m, 2 * depth_m)
    lawn = ground.decal(*lawn_m, furnisher.material(foliage))
    shapes = ground, lawn, wall, *furnisher.hangings(wall), *furnisher.objects(), *_tree(furnisher)

    focus_m = np.array([0.7 * depth_m, 0, 0])
    elevation_deg = random.uniform(20, 55)
    towards = direction(facing + random.choice([-1, 1]) * random.uniform(20, 60), elevation_deg)
    shapes += (furnisher.screen(towards),)
    spectrum = spectra.sunlight(air_mass=1 / np.sin(np.radians(elevation_deg)))
    sun = Lamp(spectrum, focus_m + SUN_DISTANCE_M * towards, radius_m=SUN_RADIUS_M)
    sky = Ambient(spectra.skylight(random.uniform(1.5, 3.2)), random.uniform(0.15, 0.35))
    rig = _rig(random, size)
    return Scene("yard", rig, shapes, (sun,), sky, focus_m, style.interreflection, seed=seed)


def _ground(furnisher: Furnisher, side_m: float) -> Shape:
    centre_m = furnisher.depth_m / 2, 0, furnisher.floor_m
    return sheet(centre_m, (side_m, side_m), furnisher.material(earth, neutral), UP)


def _tree(furnisher: Furnisher) -> list[Shape]:
    random, depth_m = furnisher.random, furnisher.depth_m
    foot_m = furnisher.spot_m()
    crown_m = foot_m + np.array([0, 0, depth_m * random.uniform(0.2, 0.3)])
    leaves = furnisher.material(foliage)
    clumps_m = crown_m + depth_m * random.normal(0, 0.025, (5, 3))
    crown = [ball(each, depth_m * random.uniform(0.02, 0.04), leaves) for each in clumps_m]
    return [pole(foot_m, crown_m, 0.01 * depth_m, furnisher.material(earth)), *crown]


def _rig(random: Generator, size: int) -> Rig:
    beside_m = random.choice([-1, 1]) * random.uniform(0.06, 0.15)
    position_m = random.uniform(-0.03, 0.03), beside_m, random.uniform(-0.1, 0.05)
    looking = 1.0, random.uniform(-0.03, 0.03), random.uniform(-0.06, 0.0)
    pose = camera_pose(position_m, looking, roll_deg=random.uniform(-1.5, 1.5))
    camera = replace(
        iq_camera(size, size), distortion=(random.uniform(-0.1, 0), 0.0, 0.0, 0.0, 0.0)
    )
    return Rig(camera, PROFILES["VLS128"], pose)
