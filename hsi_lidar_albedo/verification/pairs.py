"""Two results of one scene, set against each other."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.camera.mixing import moved
from hsi_lidar_albedo.method.camera.registration import edge_map, register
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.result import Result, trusted
from hsi_lidar_albedo.verification.checks import (
    MOST_LIGHTER_PERCENT,
    Check,
    Fault,
    Kind,
    agreement,
    judged,
)
from hsi_lidar_albedo.verification.clouds import Cloud, Matches, match_clouds

MOST_ANGLE_EXPONENT = 0.15
_LEAST_COMPARED = 100
_SAME_PLACE = 1.5  # cells of the cloud
_LEAST_SHARE = 0.22  # the same room with other things in it has less
_EVEN = 3.0  # CIEDE2000 between a pixel and those around it
_WIDEST_INTERVAL = 0.25
_FACE_COLOUR = 15.0  # in CIELAB
_FACE_ERROR = 0.04  # in the log of the level


def compare(
    names: tuple[str, str], results: tuple[Result, Result], clouds: tuple[Cloud, Cloud]
) -> Check | None:
    """None if they have no trusted surface in common."""
    first, other = results
    if min(len(cloud.xyz_m) for cloud in clouds) < _LEAST_COMPARED:
        return None
    matches = match_clouds(*clouds)
    if matches.share < _LEAST_SHARE:
        return None
    pose = matches.first_from_other
    shift_m = np.linalg.norm(clouds[1].xyz_m @ (pose[:3, :3] - np.eye(3)).T + pose[:3, 3], axis=1)
    if (
        first.albedo.shape != other.albedo.shape
        or np.median(shift_m) > _SAME_PLACE * clouds[0].cell_m
    ):
        return _from_two(names, results, clouds, matches)
    one, another = (edge_map(np.nan_to_num(result.albedo)) for result in results)
    return _from_one_place(names, first, other, register(one, another, len(one) // 25)[0])


def _bound(result: Result) -> Array:
    unknown = np.full(result.status.shape, np.nan, np.float32)
    return unknown if result.uncertainty is None else result.uncertainty


def _from_one_place(
    names: tuple[str, str], first: Result, other: Result, place: Array
) -> Check | None:
    both = trusted(first.status) & (moved(trusted(other.status).astype("f4"), place) > 0.9)
    if both.sum() < _LEAST_COMPARED:
        return None
    albedo, bound = moved(np.nan_to_num(other.albedo), place), moved(_bound(other), place)
    figures, apart = agreement(
        first.albedo[both], albedo[both], np.hypot(_bound(first), bound)[both]
    )
    where = np.full(both.shape, np.nan, np.float32)
    where[both] = apart
    lighter = abs(np.log1p(figures["lighter_percent"] / 100))
    own = {Fault.WHITE: bool(lighter > np.log1p(MOST_LIGHTER_PERCENT / 100))}
    return Check(Kind.LIGHTS, names, figures, *judged(figures, own), where)


def _from_two(
    names: tuple[str, str],
    results: tuple[Result, Result],
    clouds: tuple[Cloud, Cloud],
    matches: Matches,
) -> Check | None:
    sides = []
    for result, cloud, index in zip(results, clouds, matches[:2], strict=True):
        pixel, xyz_m = cloud.pixel[index], cloud.xyz_m[index]
        albedo = result.albedo.reshape(-1, 3)[pixel]
        around = cv2.blur(np.nan_to_num(result.albedo), (9, 9)).reshape(-1, 3)[pixel]
        cosine = -(xyz_m * cloud.normal[index]).sum(axis=1) / np.linalg.norm(xyz_m, axis=1)
        even = ciede2000(lab(albedo), lab(around)) < _EVEN
        sides.append(
            (
                around,
                _bound(result).ravel()[pixel],
                cosine.clip(0.05),
                cloud.reflectance[index].clip(1e-3),
                even,
            )
        )
    albedo, bound, cosine, reflectance, even = map(np.array, zip(*sides, strict=True))
    if (kept := even.all(axis=0)).sum() < _LEAST_COMPARED:
        return None
    albedo, bound, cosine = albedo[:, kept], bound[:, kept], cosine[:, kept]
    figures, apart = agreement(albedo[0], albedo[1], np.hypot(*bound))
    pose = matches.first_from_other
    figures["moved_m"] = float(np.linalg.norm(pose[:3, 3]))
    figures["turned_deg"] = float(np.degrees(np.arccos(min((np.trace(pose[:3, :3]) - 1) / 2, 1))))

    # The returns on one face share their paint's unknown finish, so a face counts once.
    own, at = {}, matches.first[kept]
    face = np.rint(np.hstack([clouds[0].colour[at] / _FACE_COLOUR, 2 * clouds[0].normal[at]]))
    turn, change = (np.log(both[0] / both[1]) for both in (cosine, reflectance[:, kept]))
    if found := _exponent(face, turn, change):
        figures["angle_exponent"], figures["angle_exponent_ci95"] = found
        own[Fault.ANGLE] = abs(found[0]) > max(MOST_ANGLE_EXPONENT, found[1])
    dots = np.full(results[0].status.shape, -1, np.float32)
    dots.flat[clouds[0].pixel[at]] = apart
    where = cv2.dilate(dots, np.ones((1 + len(dots) // 90,) * 2))
    return Check(
        Kind.POSITIONS, names, figures, *judged(figures, own), np.where(where < 0, np.nan, where)
    )


def _exponent(face: Array, turn: Array, change: Array) -> tuple[float, float] | None:
    """The power of the cosine that the reflectance goes with, and its 95 % interval.

    The scale is the same in both results, so where the angle is the same, so is the reflectance.
    """
    face = np.unique(face, axis=0, return_inverse=True)[1].ravel()
    turn, change = mean_by(face, turn), mean_by(face, change)
    weight = 1 / (_FACE_ERROR**2 * (1 + 10 / np.bincount(face)) + (0.3 * turn) ** 2)
    kept, slope = weight, 0.0
    if weight @ turn**2 < _WIDEST_INTERVAL**-2:
        return None
    for _ in range(8):
        kept = weight / (1 + weight * (change - slope * turn) ** 2 / 4)
        slope = kept @ (turn * change) / (kept @ turn**2)
    return float(slope), float(2 / np.sqrt(kept @ turn**2))
