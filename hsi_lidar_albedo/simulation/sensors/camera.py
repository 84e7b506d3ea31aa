"""What the hyperspectral camera records. Its slit crosses the picture from right to left."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.sparse import csr_matrix

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.simulation.scene import Lamp, Scene
from hsi_lidar_albedo.simulation.sensors import imager as sensor
from hsi_lidar_albedo.simulation.sensors.lens import through_lens
from hsi_lidar_albedo.simulation.shapes import even_directions
from hsi_lidar_albedo.simulation.spectra import sample
from hsi_lidar_albedo.simulation.tracing.indirect_light import indirect_light, indirect_spectra
from hsi_lidar_albedo.simulation.tracing.ray_caster import Hits
from hsi_lidar_albedo.simulation.tracing.world import World, irradiance_spectrum
from hsi_lidar_albedo.simulation.truth import Truth, gather_truth, layer_truths
from hsi_lidar_albedo.threads import map_chunks

# Four samples in each pixel, on a turned grid. Each also looks at its own part of a lamp.
OFFSETS_PX = np.array([[-1, -3], [3, -1], [1, 3], [-3, 1]]) / 8
SAMPLES = len(OFFSETS_PX)
PENUMBRA_RAYS = 12  # for each sample
CHUNK_PX = 4096
LINE_WIDTH_NM = 3.0  # the deviation of a band's response
SKY_BRIGHTNESS = 1.5  # of the visible sky, relative to the ambient light


def photograph_scene(world: World) -> tuple[Cube, sensor.References, Truth]:
    scene, camera, imager = world.scene, world.scene.rig.camera, world.scene.imager
    stated_nm = sensor.band_centres_nm(imager.bands)
    wavelength_nm = stated_nm - imager.wavelength_offset_nm
    white = sample(world.white_irradiance(), wavelength_nm)
    response = sensor.counts_per_ms(
        wavelength_nm, sample(world.white_irradiance(with_added=False), wavelength_nm)
    )
    from_laser = (wavelength_nm - scene.rig.lidar.wavelength_nm) / LINE_WIDTH_NM
    glow = scene.scanner.glow * white * np.exp(-(from_laser**2) / 2)
    exposure = _Exposure(world, wavelength_nm, response * imager.exposure_ms, glow)
    means = np.concatenate(map_chunks(exposure.record, camera.width * camera.height, CHUNK_PX))
    if exposure.signal is not None:
        through_lens(
            exposure.signal.reshape(camera.height, camera.width, -1), wavelength_nm, imager
        )
        signal = exposure.signal
        map_chunks(lambda part: exposure.read_out(part, signal[part]), len(signal), CHUNK_PX)
    random = np.random.default_rng([scene.seed, 0])
    references = sensor.take_references((white + glow) * response, camera.height, imager, random)
    counts = exposure.counts.reshape(camera.height, camera.width, -1)
    truth = gather_truth(world, exposure.seen, means)
    if imager.blur_px:  # the truth is as sharp as the photograph
        truth = replace(truth, albedo=cv2.GaussianBlur(truth.albedo, (0, 0), imager.blur_px))
    return _cube(scene, counts, stated_nm, references), references, truth


def _cube(scene: Scene, counts: Array, wavelength_nm: Array, lines: sensor.References) -> Cube:
    exposure_ms = scene.imager.exposure_ms
    white = lines.white.astype(np.float32) - lines.white_dark
    return Cube(
        name=scene.name,
        counts=counts,
        wavelength_nm=wavelength_nm,
        integration_ms=scene.imager.exposure_ms,
        dark=lines.dark.astype(np.float32),
        white=white * np.float32(exposure_ms / lines.white_exposure_ms),
        saturation=sensor.CEILING_COUNTS - 1,
        start_ns=scene.start_ns,
        end_ns=scene.start_ns + round(counts.shape[1] * exposure_ms * 1e6),
    )


class _Exposure:
    """Fills `counts`, a run of pixels at a time, and holds a float cube only for a lens to blur."""

    def __init__(self, world: World, wavelength_nm: Array, response: Array, glow: Array) -> None:
        self.world, scene, camera = world, world.scene, world.scene.rig.camera
        self.pixel_xy = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T
        self.seen, _ = self._look(self.pixel_xy)
        self.indirect = indirect_light(world, self.seen)
        lights = np.vstack([*map(irradiance_spectrum, scene.lamps), indirect_spectra(world)])
        self.lights = (sample(lights, wavelength_nm) * response).astype(np.float32)
        self.glow = (glow * response).astype(np.float32)
        layers = sample(world.layers, wavelength_nm)
        self.layers = layers.reshape(-1, len(wavelength_nm)).astype(np.float32)
        self.layer_truths = layer_truths(world).reshape(-1, 4)
        dtype = np.float32 if scene.imager.ideal else np.uint16
        self.counts = np.empty((len(self.pixel_xy), len(wavelength_nm)), dtype)
        has_lens = scene.imager.blur_px or scene.imager.glare
        self.signal = np.empty(self.counts.shape, np.float32) if has_lens else None

    def record(self, pixels: slice) -> Array:
        """Expose the pixels, and give the means that `gather_truth` needs."""
        world, scene = self.world, self.world.scene
        hits, direction = self._look((self.pixel_xy[pixels, None] + OFFSETS_PX).reshape(-1, 2))
        spot = np.tile(2.5 * OFFSETS_PX, (pixels.stop - pixels.start, 1))
        lamps = [world.direct(hits, lamp, spot) for lamp in scene.lamps]
        reached = np.column_stack([lit > 0 for lit, _ in lamps])
        pairs = zip(scene.lamps, lamps, strict=True)
        direct = np.column_stack([_soften(world, hits, lamp, lit) for lamp, (lit, _) in pairs])
        gloss = np.column_stack(
            [world.highlight(hits, towards, -direction) for _, towards in lamps]
        )
        sky = SKY_BRIGHTNESS * (hits.shape < 0)
        unreflected = _pixel_means(np.column_stack([direct * gloss, sky]))

        # Where materials share a pixel, the better lit one gives more of its spectrum.
        cover, indirect = world.cover(hits), self.indirect[pixels]
        brightness = (
            direct @ [lamp.strength for lamp in scene.lamps] + scene.ambient.strength + 1e-9
        )
        signal = self._mixture(hits, cover, brightness) @ self.layers
        signal *= np.hstack([_pixel_means(direct), indirect]) @ self.lights + self.glow
        if unreflected.any():
            signal += unreflected @ self.lights[: unreflected.shape[1]]
        if self.signal is None:
            self.read_out(pixels, signal)
        else:
            self.signal[pixels] = signal

        values = self._mixture(hits, cover, np.ones(len(cover))) @ self.layer_truths
        facts = [hits.shape >= 0, reached[:, 0], (reached * gloss).sum(axis=1)]
        return np.hstack([values.astype(np.float32), _pixel_means(np.column_stack(facts))])

    def read_out(self, pixels: slice, signal: Array) -> None:
        random = np.random.default_rng([self.world.scene.seed, 1, pixels.start])
        self.counts[pixels] = sensor.read_out(signal, self.world.scene.imager, random)

    def _look(self, pixel_xy: Array) -> tuple[Hits, Array]:
        rig = self.world.scene.rig
        direction = rig.camera.rays(pixel_xy) @ rig.camera_from_lidar.rotation
        origin_m = np.array(rig.camera_from_lidar.inverse().translation)
        progress = 1 - pixel_xy[:, 0] / rig.camera.width
        return self.world.cast(origin_m, direction, progress), direction

    def _mixture(self, hits: Hits, cover: Array, weight: Array) -> csr_matrix:
        """Each pixel's share (pixels, layers) of each reflectance."""
        weight = weight / np.repeat(weight.reshape(-1, SAMPLES).sum(axis=1), SAMPLES)
        share = np.column_stack([weight * (1 - cover), weight * cover]).astype(np.float32)
        layer = (2 * hits.shape[:, None] + [0, 1]) % len(self.layers)
        starts = np.arange(0, share.size + 1, 2 * SAMPLES)
        size = len(starts) - 1, len(self.layers)
        mixture = csr_matrix((share.ravel(), layer.ravel(), starts), size)
        mixture.eliminate_zeros()
        mixture.sum_duplicates()
        return mixture


def _soften(world: World, hits: Hits, lamp: Lamp, lit: Array) -> Array:
    """Look at more of the lamp from pixels whose samples disagree, so that penumbras are smooth."""
    share = _pixel_means((lit > 0)[:, None])[:, 0]
    partly = np.flatnonzero(np.repeat((share > 0) & (share < 1), SAMPLES))
    count = len(partly) * PENUMBRA_RAYS
    spot = np.resize(0.75 * even_directions(SAMPLES * PENUMBRA_RAYS)[:, :2], (count, 2))
    finer, _ = world.direct(hits.take(np.repeat(partly, PENUMBRA_RAYS)), lamp, spot)
    lit[partly] = finer.reshape(-1, PENUMBRA_RAYS).mean(axis=1)
    return lit


def _pixel_means(values: Array) -> Array:
    return np.asarray(values.reshape(-1, SAMPLES, values.shape[1]).mean(axis=1), np.float32)
