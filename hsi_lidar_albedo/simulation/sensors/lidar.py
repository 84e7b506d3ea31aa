"""What a spinning LiDAR records. Sweeps are made on demand, so that any number fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.simulation.sensors.beams import BEAMS
from hsi_lidar_albedo.simulation.shapes import UP, unit
from hsi_lidar_albedo.simulation.spectra import sample
from hsi_lidar_albedo.simulation.tracing.world import World, dot

SWEEP_NS = 100_000_000
FRAME_ID = "velodyne"
PHASES = 8  # the firings drift against the turn; this many positions are traced, then reused
SECTOR_MARGIN_DEG = 8.0
PULSE_M = 0.3  # echoes closer together than this merge into one return
SURROUND_M, SURROUND_REFLECTANCE = 8.0, 0.4  # a round wall fills the rest of a full circle
RETRO_ECHO = 2.0


@dataclass(frozen=True, eq=False)
class _Echoes:
    direction: Array
    range_m: Array  # NaN where nothing came back
    echo: Array  # reflectance times the incidence term


class Sweeps(Sequence[Sweep]):
    """Organised as the Velodyne driver does it: firing after firing, with NaN for no return."""

    def __init__(self, world: World) -> None:
        self._world, self._scene = world, world.scene
        self._scanner, self._profile = world.scene.scanner, world.scene.rig.lidar
        self._beams = BEAMS[self._profile.model]
        self._reflectance = sample(world.layers, self._profile.wavelength_nm)[..., None]
        self._roughness_rad = np.array([*(s.material.roughness_rad for s in world.scene.shapes), 0])
        self._moving = any(any(shape.travel_m) for shape in world.scene.shapes)
        self._traced: dict[int, _Echoes] = {}
        self.rings = len(self._beams.elevation_deg)
        spread = 0.0 if self._scanner.ideal else self._scanner.ring_gain_sd
        random = np.random.default_rng([self._scene.seed, 2])
        gains = random.lognormal(0, spread, self.rings)
        self._ring_offset_m = random.normal(0, self._scanner.ring_range_sd_m, self.rings)
        self.ring_gains = gains / gains.mean()

    def __len__(self) -> int:
        return self._scanner.sweeps

    @overload
    def __getitem__(self, index: int) -> Sweep: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sweep]: ...
    def __getitem__(self, index: int | slice) -> Sweep | list[Sweep]:
        chosen = range(len(self))[index]
        return self._sweep(chosen) if isinstance(chosen, int) else [*map(self._sweep, chosen)]

    def _sweep(self, index: int) -> Sweep:
        phase = 3 * index % PHASES
        if self._moving or phase not in self._traced:
            self._traced[phase] = self._trace(phase / PHASES, (index + 0.5) / len(self))
        echoes = self._traced[phase]
        ring = np.tile(np.arange(self.rings, dtype=np.uint16), len(echoes.echo) // self.rings)
        random = np.random.default_rng([self._scene.seed, 3, index])
        range_m = echoes.range_m
        if not self._scanner.ideal:
            range_m = range_m + random.normal(self._ring_offset_m[ring], self._scanner.range_sd_m)
            range_m = np.rint(range_m / self._beams.range_step_m) * self._beams.range_step_m
        return Sweep(
            xyz_m=(range_m[:, None] * echoes.direction).astype(np.float32),
            intensity=self._intensity(echoes, ring, random).astype(np.float32),
            ring=ring,
            stamp_ns=self._scene.start_ns + (index + 1) * SWEEP_NS,
            frame_id=FRAME_ID,
        )

    def _intensity(self, echoes: _Echoes, ring: Array, random: np.random.Generator) -> Array:
        scanner, profile = self._scanner, self._profile
        assert profile.full_scale is not None, "`with_lidar` gives every profile a scale"
        falloff = echoes.range_m ** (profile.range_exponent + scanner.extra_range_exponent)
        received = self.ring_gains[ring] * echoes.echo / falloff
        exponent = profile.response_exponent * scanner.response_exponent
        intensity = scanner.gain * profile.full_scale * received**exponent
        if not scanner.ideal:
            noise = np.hypot(scanner.intensity_sd * intensity, 0.4)
            intensity = intensity + noise * random.standard_normal(len(ring))
            intensity = np.rint(intensity) if profile.max_intensity else intensity
        # As on real units, matte things pile up at the end of the diffuse range.
        diffuse = np.clip(intensity, 0, profile.retro_above or profile.max_intensity)
        retro = echoes.echo > (1 + RETRO_ECHO) / 2
        return np.asarray(np.where(retro, np.clip(intensity, 0, profile.max_intensity), diffuse))

    def _trace(self, phase: float, progress: float) -> _Echoes:
        firing = np.arange(self._beams.firings) - self._beams.firings // 2 + phase
        direction = self._beams.directions(firing)
        in_sector = self._in_sector(direction)
        level = np.hypot(direction[:, 0], direction[:, 1])
        range_m, echo = SURROUND_M / level, SURROUND_REFLECTANCE * level
        range_m[in_sector], echo[in_sector] = self._fire(direction[in_sector], progress)
        if self._scanner.full_circle:
            return _Echoes(direction, range_m, echo)
        range_m[~in_sector] = echo[~in_sector] = np.nan
        kept = np.repeat(in_sector.reshape(-1, self.rings).any(axis=1), self.rings)
        return _Echoes(direction[kept], range_m[kept], echo[kept])

    def _in_sector(self, direction: Array) -> Array:
        rig = self._scene.rig
        ahead = unit(rig.camera_from_lidar.rotation[2, :2])
        half_width = np.arctan(rig.camera.width / 2 / rig.camera.fx) + np.radians(SECTOR_MARGIN_DEG)
        return np.asarray(unit(direction[:, :2]) @ ahead > np.cos(half_width))

    def _fire(self, direction: Array, progress: float) -> tuple[Array, Array]:
        """The strongest return of each pulse, mixed with what else its footprint covers."""
        rays = [direction]
        if not self._scanner.ideal:
            across = unit(np.cross(direction, UP)) * self._scanner.beam_rad / 3
            up = np.cross(across, direction)
            turns = 0.3 + np.arange(3) * 2 * np.pi / 3
            rays = [unit(direction + np.cos(turn) * across + np.sin(turn) * up) for turn in turns]
        range_m, echo = np.stack([self._echo(ray, progress) for ray in rays], axis=1)
        strongest_m = np.take_along_axis(range_m, echo.argmax(axis=0)[None], axis=0)
        echo *= np.abs(range_m - strongest_m) < PULSE_M
        total = np.where(echo.any(axis=0), echo.sum(axis=0), np.nan)
        return (range_m * echo).sum(axis=0) / total, total / len(rays)

    def _echo(self, direction: Array, progress: float) -> Array:
        world = self._world
        hits = world.cast(np.zeros(3), direction, progress)
        exponent = self._profile.incidence_exponent + self._scanner.extra_incidence_exponent
        reflectance = world.blend(hits, self._reflectance)[:, 0]
        cosine, slope2 = np.abs(dot(hits.normal, direction)), self._roughness_rad[hits.shape] ** 2
        # Oren and Nayar's first-order law, seen from the light's own direction.
        sine_tangent = (1 - cosine**2) / np.maximum(cosine, 1e-6)
        reflectance *= (
            1 - slope2 / (2 * slope2 + 0.66) + 0.45 * sine_tangent * slope2 / (slope2 + 0.09)
        )
        reflectance += world.highlight(hits, -direction, -direction)
        echo = reflectance * cosine**exponent
        return np.array(
            [hits.range_m, np.where(world.retroreflective[hits.shape], RETRO_ECHO, echo)]
        )
