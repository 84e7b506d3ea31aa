"""Refusing inputs that would give a plausible wrong albedo."""

from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.causes import likely_cause
from hsi_lidar_albedo.method.camera.bands import LASER_LINE_NM, anchor_weights, project_cube
from hsi_lidar_albedo.method.camera.light import white_regions
from hsi_lidar_albedo.method.camera.panel import MIN_PANEL_SHARE, echo_on
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan, polar_of
from hsi_lidar_albedo.method.scan.returns import Returns
from hsi_lidar_albedo.settings import Settings

WITHOUT_FIXED_RINGS = ("LIVOX", "ROBOSENSE", "R_SQUARED")  # some RoboSense models scan with mirrors
ELEVATION_LIMITS_DEG = {
    "VLS128": (-25, 15),
    "VLP32C": (-25, 15),
    "VLP16": (-15, 15),
    "HDL32E": (-30.7, 10.7),
}
MAX_TYPICAL_RANGE_M = 250.0
EMITTER_OFFSET_M = 0.06  # the lasers do not sit exactly at the frame's origin
MOST_CELLS, MOST_SPECTRA = 8000, 500
SHADING_LIMITS = (0.06, 4.0)  # of the best-lit surfaces, where the white panel has 1
MAX_REFLECTANCE = 1.4  # whitened paper reaches about 1.2 in the blue
MAX_SHARED_LINE = 0.12  # in log reflectance
LINE_HALF_WIDTH_NM = 15.0
OTHER_MATERIAL_COSINE = 0.97  # between two spectra


def check_scan(scan: Scan, rig: Rig) -> None:
    check_geometry(scan, rig)
    _check_intensity(scan, rig)


def check_geometry(scan: Scan, rig: Rig) -> None:
    """In its own frame, each laser of a spinning LiDAR keeps one elevation."""
    if not len(scan.ring):
        raise InputError(f"no LiDAR point is in the camera's view: {likely_cause(rig)}")
    if (typical_m := float(np.median(np.abs(scan.xyz_m[::16]).max(axis=1)))) > MAX_TYPICAL_RANGE_M:
        raise InputError(
            f"the returns lie about {typical_m:.0f} m away, beyond a LiDAR's reach: the clouds "
            "must be in metres, in the sensor's own frame"
        )
    if rig.lidar.model in WITHOUT_FIXED_RINGS or len(scan.ring) < 100:
        return
    some = slice(None, None, 1 + len(scan.ring) // MOST_CELLS)
    ring, (_, elevation, range_m) = scan.ring[some], polar_of(scan.xyz_m[some])
    allowed = np.radians(0.15) + EMITTER_OFFSET_M / range_m
    low, high = np.radians(ELEVATION_LIMITS_DEG.get(rig.lidar.model, (-90, 90)))
    beyond = np.maximum(low - elevation, elevation - high) > allowed + np.radians(1)
    order = np.lexsort([elevation, ring])
    _, first, count = np.unique(ring[order], return_index=True, return_counts=True)
    of_ring = np.repeat(elevation[order][first + count // 2], count)
    astray = (np.abs(elevation[order] - of_ring) > allowed[order]) & (ring[order] >= 0)
    if beyond.mean() > 0.01 or astray.mean() > 0.05:
        raise InputError(
            f"the returns do not lie on the rings of a {rig.lidar.model}: the clouds have been "
            "moved out of the sensor's frame, which spoils range and incidence, or lidar.model is "
            "wrong. Record them with the driver's target_frame and fixed_frame empty"
        )


def _check_intensity(scan: Scan, rig: Rig) -> None:
    profile, some = rig.lidar, slice(None, None, 1 + len(scan.ring) // MOST_CELLS)
    if len(scan.ring) < 100 or profile.full_scale is None:
        return
    intensity, range_m = scan.intensity[some], polar_of(scan.xyz_m[some])[2]
    face_on = replace(profile, ring_gains=()).reflectance(intensity, range_m, 1.0, scan.ring[some])
    lowest, highest = scan.intensity.min(), scan.intensity.max()
    if highest > (profile.max_intensity or np.inf) + 0.5 or lowest < 0:
        problem = "which its field cannot hold"
    elif np.percentile(face_on, 99) < 0.015:
        problem = "so that everything would be blacker than soot"
    elif np.median(face_on) > 1.3:
        problem = "so that most of the scene would be brighter than white"
    else:
        return
    raise InputError(
        f"the clouds' '{profile.field}' runs from {lowest:.4g} to {highest:.4g}, {problem}; the "
        f"{profile.model} profile expects {profile.full_scale:.4g} for white. They come from "
        "another sensor or were rescaled: correct lidar.model, lidar.field or lidar.full_scale"
    )


def check_panels(cube: Cube, settings: Settings, returns: Returns, wavelength_nm: float) -> None:
    """Refuse a white region that the LiDAR sees to be no white panel."""
    stated = float(
        np.interp(
            wavelength_nm,
            cube.wavelength_nm,
            np.broadcast_to(cube.panel_reflectance, cube.shape[2]),
        )
    )
    for region in white_regions(cube, settings):
        inside = np.zeros(cube.shape[:2], bool)
        inside[region] = True
        if (echo := echo_on(inside, returns)) < MIN_PANEL_SHARE * stated:
            raise InputError(
                f"the white region at x={region[1].start}, y={region[0].start} reflects "
                f"{echo:.2f} of the laser, not the panel's {stated:.2f}: move it onto "
                "the panel, or give the panel's reflectance"
            )


def check_white(cube: Cube, pixel_index: Array, reflectance: Array, wavelength_nm: float) -> None:
    """Refuse a white reference that cannot have been taken in this scene's light.

    `reflectance` is the LiDAR's, at the row-major pixels `pixel_index`. A smooth change towards
    the red, such as a dimmed lamp, passes: it looks like a scene of redder things.
    """
    some = slice(None, None, 1 + len(pixel_index) // MOST_SPECTRA)
    spectra = _spectra_at(cube, pixel_index[some])
    at_laser = spectra @ anchor_weights(cube, wavelength_nm)
    usable = (at_laser > 0) & (reflectance[some] > 0.1)
    if usable.sum() < 30:
        return
    shading = at_laser[usable] / reflectance[some][usable]
    # Shadows may rightly have a light of their own.
    lit = shading / np.percentile(shading, 70)
    recovered = spectra[usable] / shading[:, None]
    sign = (
        _wrong_level(shading)
        or _brighter_than_white(recovered[lit >= 1], cube.wavelength_nm)
        or _shared_line(
            recovered[lit >= 0.5], lit[lit >= 0.5] >= 1, cube.wavelength_nm, wavelength_nm
        )
    )
    if sign:
        raise InputError(
            f"the white reference of {cube.name} is stale: {sign}. Take it again in the scene's "
            "light, or mark a white panel in the scene with the white_regions setting"
        )


def _spectra_at(cube: Cube, pixel_index: Array) -> Array:
    """I / e (n, bands); 0 where a pixel is saturated or missing."""
    rows, columns = np.divmod(pixel_index, cube.shape[1])

    def picked(array: Array) -> Array:
        return np.asarray(np.broadcast_to(array, cube.shape)[rows, columns][None])

    if not len(pixel_index):
        return np.zeros((0, cube.shape[2]))
    white = None if cube.white is None else picked(cube.white)
    line = replace(cube, counts=picked(cube.counts), dark=picked(cube.dark), white=white)
    projected = project_cube(line, None)
    return np.asarray((projected.values * ~projected.saturated[..., None])[0])


def _wrong_level(shading: Array) -> str:
    typical, brightest = np.percentile(shading, [70, 98])
    if brightest >= SHADING_LIMITS[0] and typical <= SHADING_LIMITS[1]:
        return ""
    return (
        f"by the LiDAR's reflectance, the best-lit surfaces get {brightest:.2g} times the light "
        "that it did, so it had another exposure or lamp, unless lidar.full_scale is far off"
    )


def _brighter_than_white(recovered: Array, wavelength_nm: Array) -> str:
    for start_nm in range(420, 700, 40):
        bands = (wavelength_nm >= start_nm) & (wavelength_nm < start_nm + 40)
        level = np.median(recovered[:, bands].mean(axis=1)) if bands.any() else 0
        if level > MAX_REFLECTANCE:
            return f"lit surfaces would reflect {level:.0%} of the light near {start_nm + 20} nm"
    return ""


def _shared_line(recovered: Array, best_lit: Array, wavelength_nm: Array, laser_nm: float) -> str:
    """Lamps and the air have narrow lines. They cancel only under the white's own light."""
    reach = round(LINE_HALF_WIDTH_NM * (len(wavelength_nm) - 1) / max(np.ptp(wavelength_nm), 1))
    if reach < 2 or len(wavelength_nm) <= 2 * reach:
        return ""
    windows = np.lib.stride_tricks.sliding_window_view(recovered, 2 * reach + 1, axis=1)
    smooth = np.partition(windows, reach, axis=2)[..., reach]
    line = (recovered[:, reach:-reach] - smooth) / np.maximum(smooth, 0.05)
    low, high = np.percentile(line[best_lit], [25, 75], axis=0)
    centre_nm = wavelength_nm[reach:-reach]
    shared = np.maximum(low, -high) * ((centre_nm > 425) & (centre_nm < 915))
    shared[np.abs(centre_nm - laser_nm) <= LASER_LINE_NM] = 0  # the LiDAR's own light
    band = shared.argmax()
    if shared[band] <= MAX_SHARED_LINE:
        return ""
    # One material may fill the view and have a line of its own. A light's is on the others too.
    usual = np.median(smooth[best_lit], axis=0)
    lengths = np.linalg.norm(smooth, axis=1) * np.linalg.norm(usual)
    others = smooth @ usual < OTHER_MATERIAL_COSINE * lengths
    if others.sum() >= 5 and np.median(line[others, band]) / np.median(line[best_lit, band]) < 0.5:
        return ""
    return f"nearly every surface shows a line of another light at {centre_nm[band]:.0f} nm"
