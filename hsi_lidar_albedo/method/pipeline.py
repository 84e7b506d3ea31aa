"""The measurement in two steps. Every front calls these."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.check import align
from hsi_lidar_albedo.method.camera.bands import Projected, project_cube
from hsi_lidar_albedo.method.camera.light import balanced
from hsi_lidar_albedo.method.camera.lightings import Lightings, Lit, require_few, separate_lights
from hsi_lidar_albedo.method.camera.mixing import is_plain, mixed, moved, packed, spread, unpacked
from hsi_lidar_albedo.method.camera.panel import white_panels
from hsi_lidar_albedo.method.camera.wavelengths import at_true_wavelengths, with_offset_seen
from hsi_lidar_albedo.method.colour import luminance
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Lighting, Observations, estimator
from hsi_lidar_albedo.method.plausibility import check_panels, check_scan, check_white
from hsi_lidar_albedo.method.rehearsal import rehearsal
from hsi_lidar_albedo.method.result import Figures, Fusion, Points, Relit, Result, Status, trusted
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.ground import find_ground, levelled
from hsi_lidar_albedo.method.scan.returns import flag_returns, usable_returns
from hsi_lidar_albedo.method.scan.surface import Surface, fit_surface
from hsi_lidar_albedo.method.spectra import group_spectra
from hsi_lidar_albedo.settings import Settings

_MIN_CHANNEL = 0.05  # of the luminance
_SOURCE = "spectra_source"  # among the evidence


Cubes = Cube | Sequence[Cube]  # one capture, or several of one scene from one place


def fuse(cubes: Cubes, scan: Scan, rig: Rig, settings: Settings) -> Fusion:
    """Albedo where the LiDAR measured it."""
    cubes = [cubes] if isinstance(cubes, Cube) else cubes
    require_few(len(cubes))
    for cube in cubes:
        if cube.shape[:2] != (rig.camera.height, rig.camera.width):
            raise InputError(
                f"{cube.name} is {cube.shape[1]} x {cube.shape[0]} pixels, but the rig's camera is "
                f"{rig.camera.width} x {rig.camera.height}"
            )
    if settings.method == "paper" and len(cubes) > 1:
        raise InputError("the paper's method takes one capture: use the default method")
    with threadpool_limits(1):  # our own threads share the work, in a fixed order
        cubes = [balanced(cube, settings) for cube in cubes]
        rig = reduce(with_offset_seen, cubes, rig)
        cubes = [at_true_wavelengths(cube, rig) for cube in cubes]
        lit = separate_lights(cubes, rig.lidar.wavelength_nm, rig.camera.fx)
        seen, surface, alignment = _observe(cubes, lit, scan, rig, settings)
        sparse, returns, rig = estimator(settings).measure(seen), seen.returns, seen.rig
    read = ~np.isnan(sparse.albedo[..., 0])
    measured = read & trusted(sparse.status)
    status = np.where(measured, np.uint8(Status.MEASURED), sparse.status)
    kept = read.ravel()[returns.pixel]
    points = Points(
        surface.xyz_m.take(returns.cell[kept], axis=0),
        surface.normal.take(returns.cell[kept], axis=0),
        sparse.reflectance[kept].astype(np.float32),
        sparse.albedo.reshape(-1, 3).take(returns.pixel[kept], axis=0),
    )
    figures: dict[str, float | str] = {
        "sweeps": scan.sweeps,
        "measured_percent": 100 * float(measured.mean()),
        "changed_percent": 100 * float((status == Status.MOVED).mean()),
        "clipped_percent": 100 * float(returns.clipped.mean()),
        "laser_band_snr": max(each.laser_band_snr for each in lit.each),
        "scale_source": "calibrated" if rig.lidar.calibrated else "data sheet",
        "scale_uncertainty_percent": 100 * rig.lidar.scale_uncertainty,
        **lit.figures,
        **alignment,
        **sparse.figures,
    }
    albedo = np.where(measured[..., None], sparse.albedo, np.float32(np.nan))
    image, *later = lit.photographs or [seen.lightings[0].channels.values[..., :3].copy()]
    names = _unique_names(cube.name for cube in cubes)
    evidence = {**sparse.evidence, _SOURCE: packed(lit.each[0].terms)}
    later_images = dict(zip(names[1:], later, strict=True))
    return Fusion(
        names[0], image, albedo, status, points, rig, settings, figures, evidence, later_images
    )


def _observe(
    cubes: Sequence[Cube], lit: Lightings, scan: Scan, rig: Rig, settings: Settings
) -> tuple[Observations, Surface, Figures]:
    """What the estimator is given, once it has passed every check; and the alignment's figures."""
    check_scan(scan, rig)
    weights = estimator(settings).channel_weights(lit.each[0].cube, rig)
    with ThreadPoolExecutor(1) as beside:
        projections = beside.map(lambda each: _channels(cubes, each, weights), lit.each)
        surface, (channels, pictures) = fit_surface(scan), zip(*projections, strict=True)
    no_data = np.any([each.no_data for each in channels], axis=0)
    picture = np.mean(pictures, axis=0) if pictures[1:] else pictures[0]
    edges = picture[..., [3, 0, 1, 2]]
    edges[no_data] = np.nan
    rig, alignment = align(edges, scan, surface, rig, settings)
    status = np.full(no_data.shape, Status.FILLED, np.uint8)
    status[lit.changed] = Status.MOVED
    status[np.all([each.saturated for each in channels], axis=0)] = Status.SATURATED
    status[no_data] = Status.NO_DATA
    if ground := find_ground(surface, rig):
        surface = levelled(surface, ground, rig)
    flag_returns(status, scan, surface, rig)
    returns = usable_returns(scan, surface, rig, status, settings.max_incidence_deg)
    laser_nm, lightings = rig.lidar.wavelength_nm, []
    for (cube, from_first, _, snr), own in zip(lit.each, channels, strict=True):
        check_panels(cube, settings, returns, laser_nm)
        image = moved(own.values[..., :3].copy(), cv2.invertAffineTransform(from_first))
        panels = white_panels(cube, image, returns, settings, laser_nm)
        panels = moved(panels, from_first, cv2.INTER_NEAREST)
        if not panels.any():  # a white that is in the picture cannot be stale
            check_white(cube, returns.pixel, returns.reflectance, laser_nm)
        lightings.append(Lighting(cube, own, snr, panels))
    return (
        Observations(lightings, picture, returns, ground, status, rig, settings),
        surface,
        alignment,
    )


def _channels(cubes: Sequence[Cube], lit: Lit, weights: Array) -> tuple[Projected, Array]:
    """On the first capture's pixels: a lighting's, and its capture's before any subtraction."""
    own, (taken, _, place) = project_cube(lit.cube, weights), lit.terms[0]
    flags = (spread(flag, lit.from_first) for flag in (own.saturated, own.no_data))
    own = Projected(moved(own.values, lit.from_first), *flags)
    if len(lit.terms) == 1:
        return own, own.values
    return own, moved(project_cube(cubes[taken], weights).values, place)


def spectra_source(cubes: Cubes, fusion: Fusion) -> Cube:
    """The cube that the spectra come from. A single one is taken to be it."""
    if isinstance(cubes, Cube):
        return cubes
    terms = unpacked(fusion.evidence[_SOURCE])
    if is_plain(terms):
        return cubes[terms[0].capture]
    return mixed([balanced(cube, fusion.settings) for cube in cubes], terms)


def densify(cubes: Cubes, fusion: Fusion) -> Result:
    """Albedo at every pixel."""
    method = estimator(fusion.settings)
    with threadpool_limits(1):
        cube = balanced(spectra_source(cubes, fusion), fusion.settings)
        cube = at_true_wavelengths(cube, fusion.rig)
        dense = method.fill(cube, fusion)
        spectra = group_spectra(cube, fusion, dense)
    trusted_percent = 100 * float(trusted(dense.status).mean())
    return Result(
        name=fusion.name,
        image=fusion.image,
        albedo=dense.albedo,
        albedo_sparse=fusion.albedo_sparse,
        shading=_shading(fusion.image, dense.albedo),
        uncertainty=dense.uncertainty,
        status=dense.status,
        points=fusion.points,
        rig=fusion.rig,
        settings=fusion.settings,
        figures={**fusion.figures, **dense.figures, "trusted_percent": trusted_percent},
        group_spectra=spectra,
        later=tuple(
            Relit(name, image, _shading(image, dense.albedo))
            for name, image in fusion.later_images.items()
        ),
    )


def _unique_names(names: Iterable[str]) -> list[str]:
    found: list[str] = []
    for number, name in enumerate(names, 1):
        found.append(f"{name} ({number})" if name in found else name)
    return found


def _shading(image: Array, albedo: Array) -> Array:
    """Image over albedo. A channel that a vivid colour lacks takes the luminance's ratio."""
    level = np.maximum(luminance(albedo), 1e-4)[..., None]
    shading = np.repeat(luminance(image)[..., None] / level, 3, axis=2)
    return np.divide(image, albedo, out=shading, where=albedo > _MIN_CHANNEL * level)


def warm_up() -> None:
    """Compile every kernel, or load it from disk, by measuring a made-up wall."""
    cube, scan, rig = rehearsal()
    for method in ("pooled", "paper"):
        densify(cube, fuse(cube, scan, rig, Settings(method=method)))
