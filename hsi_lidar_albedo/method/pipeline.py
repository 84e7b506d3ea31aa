"""The measurement in two steps. Every front calls these."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.check import align
from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.camera.light import balanced, require_laser_light
from hsi_lidar_albedo.method.camera.panel import white_panels
from hsi_lidar_albedo.method.camera.wavelengths import at_true_wavelengths, with_offset_seen
from hsi_lidar_albedo.method.colour import luminance
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Observations, estimator
from hsi_lidar_albedo.method.plausibility import check_panels, check_scan, check_white
from hsi_lidar_albedo.method.rehearsal import rehearsal
from hsi_lidar_albedo.method.result import Fusion, Points, Result, Status, trusted
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.ground import find_ground, levelled
from hsi_lidar_albedo.method.scan.returns import flag_returns, usable_returns
from hsi_lidar_albedo.method.scan.surface import fit_surface
from hsi_lidar_albedo.method.spectra import group_spectra
from hsi_lidar_albedo.settings import Settings

_MIN_CHANNEL = 0.05  # of the luminance


def fuse(cube: Cube, scan: Scan, rig: Rig, settings: Settings) -> Fusion:
    """Albedo where the LiDAR measured it."""
    if cube.shape[:2] != (rig.camera.height, rig.camera.width):
        raise InputError(
            f"{cube.name} is {cube.shape[1]} x {cube.shape[0]} pixels, but the rig's camera is "
            f"{rig.camera.width} x {rig.camera.height}"
        )
    method = estimator(settings)
    with threadpool_limits(1):  # our own threads share the work, in a fixed order
        cube = balanced(cube, settings)
        rig = with_offset_seen(rig, cube)
        cube = at_true_wavelengths(cube, rig)
        laser_band_snr = require_laser_light(cube, rig.lidar.wavelength_nm)
        check_scan(scan, rig)
        with ThreadPoolExecutor(1) as beside:
            projection = beside.submit(project_cube, cube, method.channel_weights(cube, rig))
            surface, channels = fit_surface(scan), projection.result()
        edges = np.where(channels.no_data[..., None], np.nan, channels.values[..., [3, 0, 1, 2]])
        rig, alignment = align(edges, scan, surface, rig, settings)
        status = np.full(cube.shape[:2], Status.FILLED, np.uint8)
        status[channels.saturated] = Status.SATURATED
        status[channels.no_data] = Status.NO_DATA
        if ground := find_ground(surface, rig):
            surface = levelled(surface, ground, rig)
        flag_returns(status, scan, surface, rig)
        returns = usable_returns(scan, surface, rig, status, settings.max_incidence_deg)
        check_panels(cube, settings, returns, rig.lidar.wavelength_nm)
        image = np.ascontiguousarray(channels.values[..., :3])
        panels = white_panels(cube, image, returns, settings, rig.lidar.wavelength_nm)
        if not panels.any():  # a white that is in the picture cannot be stale
            check_white(cube, returns.pixel, returns.reflectance, rig.lidar.wavelength_nm)
        seen = Observations(
            cube, channels, laser_band_snr, returns, ground, panels, status, rig, settings
        )
        sparse = method.measure(seen)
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
        "clipped_percent": 100 * float(returns.clipped.mean()),
        "laser_band_snr": laser_band_snr,
        "scale_source": "calibrated" if rig.lidar.calibrated else "data sheet",
        "scale_uncertainty_percent": 100 * rig.lidar.scale_uncertainty,
        **alignment,
        **sparse.figures,
    }
    albedo = np.where(measured[..., None], sparse.albedo, np.float32(np.nan))
    return Fusion(cube.name, image, albedo, status, points, rig, settings, figures, sparse.evidence)


def densify(cube: Cube, fusion: Fusion) -> Result:
    """Albedo at every pixel."""
    method = estimator(fusion.settings)
    with threadpool_limits(1):
        cube = at_true_wavelengths(balanced(cube, fusion.settings), fusion.rig)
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
    )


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
