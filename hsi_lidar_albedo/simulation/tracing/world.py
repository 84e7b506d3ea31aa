"""A scene made ready for rays: what each hit is made of, and how it is lit."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.scene import Ambient, Lamp, Scene
from hsi_lidar_albedo.simulation.shapes import axes_facing, unit
from hsi_lidar_albedo.simulation.spectra import GRID_NM, grey
from hsi_lidar_albedo.simulation.tracing.ray_caster import Hits, RayCaster


def dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def irradiance_spectrum(light: Lamp | Ambient) -> Array:
    visible = (GRID_NM >= 400) & (GRID_NM <= 700)
    return np.asarray(light.strength * light.spectrum / light.spectrum[visible].mean())


class World:
    """Tables have a last row for rays that miss, so that the shape index -1 needs no care."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.cast = RayCaster(scene.shapes).cast
        materials = [shape.material for shape in scene.shapes]
        # (shapes + 1, 2, grid): each material, and its texture
        self.layers: Array = np.array([each.layers for each in materials] + [(grey(0), grey(0))])
        self.gloss = np.array([material.gloss for material in materials] + [0.0])
        self.shininess = np.array([material.shininess for material in materials] + [1.0])
        self.retroreflective = np.array([each.retroreflective for each in materials] + [False])

    def cover(self, hits: Hits) -> Array:
        """The share of the texture's layer at each hit."""
        cover = np.zeros(len(hits.shape))
        for index, shape in enumerate(self.scene.shapes):
            if shape.material.texture:
                on_shape = np.flatnonzero(hits.shape == index)
                cover[on_shape] = shape.material.texture.cover(hits.local_m[on_shape])
        return cover

    def blend(self, hits: Hits, layer_values: Array) -> Array:
        """Values (n, k) at the hits, from anything linear in reflectance: (shapes + 1, 2, k)."""
        base, texture = layer_values[hits.shape, 0], layer_values[hits.shape, 1]
        return np.asarray(base + self.cover(hits)[:, None] * (texture - base))

    def direct(self, hits: Hits, lamp: Lamp, spot: Array | None = None) -> tuple[Array, Array]:
        """Irradiance relative to the focus, and the direction of the light.

        `spot` (n, 2) picks a point on the lamp's unit disc for each hit.
        """
        from_focus_m = np.array(lamp.position_m) - self.scene.focus_m
        to_lamp_m = np.array(lamp.position_m) - hits.xyz_m
        if spot is not None:
            to_lamp_m += lamp.radius_m * spot @ axes_facing(from_focus_m)[:2]
        distance_m2, towards = dot(to_lamp_m, to_lamp_m), unit(to_lamp_m)
        blocker = self.cast(hits.xyz_m, towards, hits.progress)
        clear = (blocker.shape < 0) | (blocker.range_m**2 > distance_m2)
        falloff = from_focus_m @ from_focus_m / distance_m2
        return clear * falloff * np.maximum(dot(hits.normal, towards), 0), towards

    def highlight(self, hits: Hits, to_light: Array, to_eye: Array) -> Array:
        """The specular reflectance, which has the colour of the light."""
        if not self.gloss.any():
            return np.zeros(len(hits.shape))
        alignment = np.clip(dot(hits.normal, unit(to_light + to_eye)), 0, 1)
        return np.asarray(self.gloss[hits.shape] * alignment ** self.shininess[hits.shape])

    def white_irradiance(self, with_added: bool = True) -> Array:
        """The spectrum on a panel at the focus that faces the main light."""
        towards = unit(
            np.array([lamp.position_m for lamp in self.scene.lamps]) - self.scene.focus_m
        )
        lamps = np.array([irradiance_spectrum(lamp) for lamp in self.scene.lamps])
        lamps *= [[with_added or not lamp.added] for lamp in self.scene.lamps]
        direct = np.maximum(towards @ towards[0], 0) @ lamps
        return np.asarray(direct + irradiance_spectrum(self.scene.ambient))
