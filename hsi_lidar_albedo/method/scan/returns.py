"""The scan's cells that can measure albedo: Eq. 1, and every reason to reject a return."""

import math
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.result import Status
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.surface import Surface
from hsi_lidar_albedo.method.scan.visibility import behind_outlines, covered_pixels, visible_pixels

MIN_RETURNS = 20
MAX_CLIPPED_SHARE = 0.5  # with less, a mean is too low by under half of the noise


@dataclass(frozen=True, eq=False)
class Returns:
    """One entry for each usable cell."""

    cell: Array  # into the scan and its surface
    pixel: Array  # row-major
    reflectance: Array  # at the laser's wavelength
    averaged: Array  # how many returns the cell holds
    clipped: Array  # the share of them that give only a lower bound
    xyz_m: Array  # in the camera's frame
    normal: Array  # likewise
    cos_incidence: Array
    cos_error: Array
    on_edge: Array
    facet: Array
    laser: Array


def flag_returns(status: Array, scan: Scan, surface: Surface, rig: Rig) -> None:
    """Mark the pixels where the LiDAR saw a retroreflector, or something that moved."""
    retro = rig.lidar.is_retroreflective(scan.intensity)
    if retro.any():
        retro &= visible_pixels(surface.xyz_m, rig)[1] >= 0
        status[covered_pixels(surface.xyz_m, retro, rig)] = Status.RETROREFLECTIVE
    if scan.moved.any():
        status[covered_pixels(surface.xyz_m, scan.moved, rig)] = Status.MOVED


def usable_returns(
    scan: Scan, surface: Surface, rig: Rig, status: Array, max_incidence_deg: float
) -> Returns:
    _, pixel = visible_pixels(surface.xyz_m, rig)
    pixel[behind_outlines(surface, pixel, rig)] = -1
    tests = {
        "are outside the image or hidden from the camera": pixel >= 0,
        "moved during the scan": ~scan.moved,
        "are retroreflective": ~rig.lidar.is_retroreflective(scan.intensity),
        "graze their surface": surface.cos_incidence > math.cos(math.radians(max_incidence_deg)),
        "fall on saturated or unusable pixels": status.ravel()[pixel] <= Status.DARK,
    }
    usable = np.ones(len(pixel), bool)
    for reason, passed in tests.items():
        usable &= passed
        if np.count_nonzero(usable) < MIN_RETURNS:
            raise InputError(f"no LiDAR point in view can be used: the last of them {reason}")
    cell = np.flatnonzero(usable)
    if np.count_nonzero(scan.clipped[cell] <= MAX_CLIPPED_SHARE) < MIN_RETURNS:
        raise InputError(
            "every LiDAR point in view is clipped at the end of the diffuse range, and gives only "
            "a lower bound: turn the scene from the rig, or correct lidar.retro_above"
        )
    xyz_m, cosine = surface.xyz_m.take(cell, axis=0), surface.cos_incidence[cell]
    range_m = np.sqrt(np.einsum("ij,ij->i", xyz_m, xyz_m))
    reflectance = rig.lidar.reflectance(scan.intensity[cell], range_m, cosine, scan.ring[cell])
    return Returns(
        cell,
        pixel[cell],
        reflectance.astype(np.float64),
        scan.returns[cell],
        scan.clipped[cell],
        rig.camera_from_lidar.apply(xyz_m),
        surface.normal.take(cell, axis=0) @ rig.camera_from_lidar.rotation.T,
        cosine,
        surface.cos_error[cell],
        surface.on_edge[cell],
        surface.facet[cell],
        surface.laser[cell],
    )
