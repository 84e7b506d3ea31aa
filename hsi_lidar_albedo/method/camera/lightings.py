"""From the captures of one scene to cubes that each have infrared, and as few lights as can be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.camera.bands import median_white, project_cube
from hsi_lidar_albedo.method.camera.changes import changed_pixels
from hsi_lidar_albedo.method.camera.light import has_laser_light, require_laser_light
from hsi_lidar_albedo.method.camera.mixing import UNMOVED, Term, is_plain, mixed, moved
from hsi_lidar_albedo.method.camera.registration import edge_map, move_px, register
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.result import Figures

MAX_CAPTURES = 8
MAX_MOVE_RAD = np.radians(0.5)
# The correlation of two captures' edges. Hard shadows alone can bring it down to a half.
_LEAST_LIKENESS, _USUAL_LIKENESS = 0.3, 0.65
_MOST_CHANGED, _MOST_CHANGED_IF_UNLIKE = 0.3, 0.12  # of the picture
_LEAST_ADDED = 0.15  # of the light on the panel, or it is the same light again
_DRIFT = 0.03  # by which a lamp may dim between two captures
_MOST_JAGGED = 1.5  # what is left has its own lines, which the other light had diluted
_MOST_DARKER = 0.03  # of the picture, where things may have moved


class Lit(NamedTuple):
    """The scene under one light that has infrared."""

    cube: Cube
    from_first: Array  # as in `Term`. Moving a few channels later is quicker than moving every band
    terms: list[Term]  # what it is made of; the first is the capture as it was taken
    laser_band_snr: float


@dataclass(frozen=True, eq=False)
class Lightings:
    each: list[Lit]  # the spectra are taken from the first
    photographs: list[Array]  # of each capture, on the first one's pixels; none if there is one
    changed: Array  # (rows, columns) bool
    figures: Figures


def separate_lights(cubes: Sequence[Cube], laser_nm: float, focal_px: float) -> Lightings:
    """Where one capture is another with a lamp added, their difference has that lamp alone.

    The cubes are balanced already.
    """
    changed = np.zeros(cubes[0].shape[:2], bool)
    if len(cubes) == 1:
        snr = require_laser_light(cubes[0], laser_nm)
        return Lightings([Lit(cubes[0], UNMOVED, [Term(0, 1.0, UNMOVED)], snr)], [], changed, {})
    _require_one_camera(cubes)
    rgb = rgb_weights(cubes[0].wavelength_nm)
    photographs = [project_cube(cube, rgb).values for cube in cubes]
    places, likeness = _places(cubes, photographs, MAX_MOVE_RAD * focal_px)
    signals = [_signal(cube, place) for cube, place in zip(cubes, places, strict=True)]
    infrared, found = [has_laser_light(cube, laser_nm) for cube in cubes], []
    for number, (cube, place) in enumerate(zip(cubes, places, strict=True)):
        if infrared[number]:
            terms, parts = [Term(number, 1.0, place)], _contained(number, cubes, signals, places)
            if parts and has_laser_light(rest := mixed(cubes, terms + parts), laser_nm):
                cube, place, terms = rest, UNMOVED, terms + parts
            found.append(Lit(cube, place, terms, require_laser_light(cube, laser_nm)))
        if number:
            differs = _changes(cubes[0], cube, place, likeness[number])
            if not (infrared[0] and infrared[number]):  # between two such, the fit tells better
                changed |= differs
    if not found:
        require_laser_light(cubes[-1], laser_nm)
    made_of = (" less ".join(str(term.capture + 1) for term in lit.terms) for lit in found)
    figures: Figures = {
        "captures": len(cubes),
        "lightings": ", ".join(made_of),
        "camera_moved_px": round(max(move_px(place, changed.shape) for place in places), 2),
    }
    # The fewer bands must be moved for the spectra, the better.
    found.sort(key=lambda lit: (not is_plain(lit.terms), len(lit.terms)))
    return Lightings(found, [*map(moved, photographs, places)], changed, figures)


def require_few(captures: int) -> None:
    if not 1 <= captures <= MAX_CAPTURES:
        raise InputError(f"a scene may have 1 to {MAX_CAPTURES} captures, not {captures}")


def _require_one_camera(cubes: Sequence[Cube]) -> None:
    first, middle = cubes[0], np.s_[cubes[0].shape[0] // 2, :, cubes[0].shape[2] // 3]
    for number, cube in enumerate(cubes[1:], 1):
        if (
            cube.shape != first.shape
            or np.abs(cube.wavelength_nm - first.wavelength_nm).max() > 0.1
        ):
            raise InputError(f"{cube.name} has other bands than {first.name}: use one camera")
        for other in cubes[:number]:
            if np.array_equal(cube.counts[middle], other.counts[middle]):
                raise InputError(f"{cube.name} is a copy of {other.name}: give each capture once")


def _places(
    cubes: Sequence[Cube], photographs: Sequence[Array], most_px: float
) -> tuple[list[Array], list[float]]:
    """Each one's `from_first`, and the likeness of its edges to the first's."""
    first, places, alike = edge_map(photographs[0]), [UNMOVED], [1.0]
    for cube, photograph in zip(cubes[1:], photographs[1:], strict=True):
        place, likeness = register(first, edge_map(photograph), round(2 * most_px) + 1)
        too_far = (moved_px := move_px(place, first.shape)) > max(most_px, 3)
        if likeness < (_USUAL_LIKENESS if too_far else _LEAST_LIKENESS):
            raise InputError(
                f"{cube.name} shows another scene than {cubes[0].name}, or shows it from another "
                "place: their edges do not match. Measure it by itself"
            )
        if too_far:
            raise InputError(
                f"the camera moved by {moved_px:.0f} pixels between {cubes[0].name} and "
                f"{cube.name}, which is more than a touch: measure each with its own LiDAR sweeps"
            )
        places.append(place)
        alike.append(likeness)
    return places, alike


def _changes(first: Cube, cube: Cube, place: Array, likeness: float) -> Array:
    changed = changed_pixels(first, cube, place)
    if changed.mean() > (_MOST_CHANGED if likeness > _USUAL_LIKENESS else _MOST_CHANGED_IF_UNLIKE):
        raise InputError(
            f"{cube.name} shows another scene than {first.name}: {changed.mean():.0%} of the "
            "picture has other colours than any light would give it. Measure it by itself"
        )
    return changed


def _signal(cube: Cube, place: Array) -> Array:
    """A small picture of the counts in the blue, the green and the red."""
    weights = rgb_weights(cube.wavelength_nm).clip(0) * median_white(cube)[:, None]
    picture = moved(project_cube(cube, weights).values, place)
    return cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA)


def _contained(
    number: int, cubes: Sequence[Cube], signals: Sequence[Array], places: Sequence[Array]
) -> list[Term]:
    """The brightest capture whose light is part of this one's, with the weight that removes it."""
    cube, found = cubes[number], []
    white = median_white(cube)
    for other, part in enumerate(cubes):
        exposure = 1.0
        if cube.integration_ms and part.integration_ms:
            exposure = cube.integration_ms / part.integration_ms
        rest, strong = white - exposure * median_white(part), white > 0.02 * white.max()
        darker = signals[number] < (1 - _DRIFT) * exposure * signals[other]
        if (
            rest.sum() > _LEAST_ADDED * white.sum()
            and (rest[strong] > _DRIFT * white[strong]).all()
            and darker.any(axis=2).mean() < _MOST_DARKER
            and _lines(rest, white) < _MOST_JAGGED * _lines(white, white)
        ):
            found.append((rest.sum(), Term(other, -exposure, places[other])))
    return [min(found, key=lambda each: each[0])[1]] if found else []


def _lines(light: Array, white: Array) -> float:
    """How jagged a light is. Taking away one that was not there leaves its lines, inverted."""
    level = np.log(light[white > 0.1 * white.max()])
    return float(np.std(level[:-6] - 2 * level[3:-3] + level[6:])) if len(level) > 8 else 1.0
