"""The pose between two results' clouds, from tripod positions that may lie far apart."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import lab
from hsi_lidar_albedo.method.result import Result, trusted

_CELL = 0.008  # of the typical range
_MOST_POINTS, _VOTERS, _PARTNERS, _TRIED = 8000, 1200, 60, 12
_YAW_BIN_RAD, _SHIFT_BIN = np.radians(10), 8.0  # cells
_SAME_COLOUR = 12.0  # in CIELAB, with lightness counting half: the two may well disagree
_SAME_FACING = 0.85


class Cloud(NamedTuple):
    """A result's trusted returns, thinned to one in each cell of space, in its LiDAR's frame."""

    xyz_m: Array
    normal: Array
    colour: Array
    reflectance: Array  # at the laser's wavelength, averaged over the cell
    pixel: Array
    rarity: Array  # adds up to 1, and gives a wall no more say than a few small things
    cell_m: float


class Matches(NamedTuple):
    first: Array
    other: Array
    first_from_other: Array  # (4, 4)
    share: float  # of the other cloud, by rarity, that lies on the first with its colour


def thinned(result: Result) -> Cloud:
    points = result.points
    pixel = result.rig.camera.pixel_index(result.rig.project(points.xyz_m))
    kept = np.flatnonzero((pixel >= 0) & trusted(result.status).ravel()[pixel])
    range_m = np.linalg.norm(points.xyz_m[kept], axis=1)
    cell_m = _CELL * float(np.median(range_m)) if len(kept) else 1.0
    cells = points.xyz_m[kept] // cell_m
    _, one, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    some = slice(None, None, 1 + len(one) // _MOST_POINTS)
    reflectance, kept = mean_by(cell.ravel(), points.reflectance[kept])[some], kept[one][some]
    colour = lab(result.albedo.reshape(-1, 3)[pixel[kept]]) * [0.5, 1, 1]
    _, kind, alike = np.unique(
        colour // _SAME_COLOUR, axis=0, return_inverse=True, return_counts=True
    )
    rarity = alike[kind.ravel()] ** -0.5
    xyz_m, normal = (values[kept].astype(float) for values in (points.xyz_m, points.normal))
    return Cloud(xyz_m, normal, colour, reflectance, pixel[kept], rarity / rarity.sum(), cell_m)


def match_clouds(first: Cloud, other: Cloud) -> Matches:
    """Both tripods must be level within about 10 degrees."""
    tree = KDTree(first.xyz_m)
    starts = [np.eye(4), *_voted_poses(first, other)]
    rough = (_refined(first, other, tree, pose, slice(None, None, 8)) for pose in starts)
    best = max(rough, key=lambda matches: matches.share)
    return _refined(first, other, tree, best.first_from_other, slice(None))


def _voted_poses(first: Cloud, other: Cloud) -> list[Array]:
    """Two upright points of one colour give a turn about the vertical, and with it a shift."""
    random = np.random.default_rng(0)
    voters = random.choice(len(other.rarity), _VOTERS, p=other.rarity)
    voters = voters[np.abs(other.normal[voters, 2]) < 0.7]
    unlike = ((other.colour[voters, None] - first.colour) ** 2).sum(axis=2) / _SAME_COLOUR**2
    like = (unlike < 1) & (np.abs(other.normal[voters, None, 2] - first.normal[:, 2]) < 0.25)
    partners = like.sum(axis=1, keepdims=True)
    voter, partner = np.nonzero(like & (random.random(like.shape) * partners < _PARTNERS))
    if not len(voter):
        return []
    own = voters[voter]
    facing = first.normal[partner, :2] @ [1, 1j], other.normal[own, :2] @ [1, 1j]
    yaw_rad = np.rint(np.angle(facing[0] * facing[1].conj()) / _YAW_BIN_RAD) * _YAW_BIN_RAD
    # Turned about its centre, so that a coarse turn moves it little.
    centre_m = other.rarity @ other.xyz_m
    turns = Rotation.from_rotvec(np.outer(yaw_rad, [0, 0, 1]))
    place_m = first.xyz_m[partner] - turns.apply(other.xyz_m[own] - centre_m)
    bins = np.column_stack([yaw_rad, place_m // (_SHIFT_BIN * first.cell_m)])
    _, member, which = np.unique(bins, axis=0, return_index=True, return_inverse=True)
    which, poses = which.ravel(), []
    for chosen in np.argsort(-np.bincount(which, 1 / np.minimum(partners[voter, 0], _PARTNERS)))[
        :_TRIED
    ]:
        pose, turn = np.eye(4), turns[member[chosen]]
        pose[:3, :3] = turn.as_matrix()
        pose[:3, 3] = place_m[which == chosen].mean(axis=0) - turn.apply(centre_m)
        poses.append(pose)
    return poses


def _refined(first: Cloud, other: Cloud, tree: KDTree, pose: Array, some: slice) -> Matches:
    """Iterated closest points, each drawn to its partner's plane."""
    pose, index = pose.copy(), np.arange(len(other.xyz_m))[some]
    for reach in np.geomspace(2 * _SHIFT_BIN, 1.5, 14):
        xyz_m = other.xyz_m[index] @ pose[:3, :3].T + pose[:3, 3]
        apart_m, nearest = tree.query(xyz_m)
        facing = (other.normal[index] @ pose[:3, :3].T * first.normal[nearest]).sum(axis=1)
        near = (apart_m < reach * first.cell_m) & (facing > _SAME_FACING)
        alike = np.linalg.norm(other.colour[index] - first.colour[nearest], axis=1) < _SAME_COLOUR
        normal, weight = first.normal[nearest], other.rarity[index] * near * (0.1 + alike)
        miss_m = ((first.xyz_m[nearest] - xyz_m) * normal).sum(axis=1)
        slopes = np.column_stack([np.cross(xyz_m, normal), normal])
        # A lone plane leaves directions open, and the damping leaves them alone.
        system = slopes.T * weight @ slopes + 1e-5 * np.eye(6)
        step = np.linalg.solve(system, slopes.T * weight @ miss_m)
        move = np.eye(4)
        move[:3, :3], move[:3, 3] = Rotation.from_rotvec(step[:3]).as_matrix(), step[3:]
        pose = move @ pose
    share = other.rarity[index] @ (near & alike) / other.rarity[index].sum()
    return Matches(nearest[near], index[near], pose, float(share))
