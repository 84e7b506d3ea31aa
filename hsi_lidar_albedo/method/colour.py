"""Spectra to linear sRGB, and colour differences.

Importing colour-science takes longer than a whole measurement, so its CIE tables are kept beside
this file, and the tests hold every function here to colour-science's own results.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.threads import map_chunks

# IEC 61966-2-1 gives both matrices to four places.
XYZ_FROM_RGB = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
RGB_FROM_XYZ = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
D65_XYZ = np.array([0.3127, 0.3290, 1 - 0.3127 - 0.3290]) / 0.3290
D50_XYZ = np.array([0.96422, 1.0, 0.82521])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_LAB_FROM_ROOTS = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200.0]])
VISIBLE_NM = (420.0, 680.0)  # holds over 98 % of each of X, Y and Z
MAX_BAND_GAP_NM = 40.0


@cache
def _tristimulus_table() -> Array:
    return np.loadtxt(Path(__file__).with_name("tristimulus_weights.csv"), delimiter=",")


def rgb_weights(wavelength_nm: Array) -> Array:
    """(bands, 3): `reflectance @ weights` is linear sRGB under D65, CIE 1931 observer.

    Reflectance is taken as linear between bands, and as constant beyond the first and last.
    """
    low_nm, high_nm = VISIBLE_NM
    in_view = (wavelength_nm[1:] > low_nm) & (wavelength_nm[:-1] < high_nm)
    if wavelength_nm[0] > low_nm or wavelength_nm[-1] < high_nm:
        raise InputError(
            f"the bands run from {wavelength_nm[0]:.0f} to {wavelength_nm[-1]:.0f} nm, "
            f"but colour needs {low_nm:.0f} to {high_nm:.0f} nm"
        )
    if (gap_nm := np.diff(wavelength_nm)[in_view].max()) > MAX_BAND_GAP_NM:
        raise InputError(f"the visible bands have a gap of {gap_nm:.0f} nm: too wide")
    table = _tristimulus_table()
    return np.asarray(interpolation(table[:, 0], wavelength_nm).T @ table[:, 1:] @ RGB_FROM_XYZ.T)


def interpolation(wanted_nm: Array, known_nm: Array) -> Array:
    """(wanted, known): the matrix of `np.interp`."""
    position = np.interp(wanted_nm, known_nm, np.arange(len(known_nm)))
    return np.asarray(np.maximum(0, 1 - np.abs(position[:, None] - np.arange(len(known_nm)))))


def luminance(linear_rgb: Array) -> Array:
    return np.asarray(linear_rgb @ XYZ_FROM_RGB[1].astype(np.result_type(linear_rgb, np.float32)))


def srgb_encode(linear: Array) -> Array:
    curve = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, 12.92 * linear, curve)


def srgb_decode(encoded: Array) -> Array:
    curve = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curve)


def srgb_bytes(linear: Array) -> Array:
    """For display: clipped, with NaN as black."""
    return np.asarray(255 * srgb_encode(np.fmin(np.fmax(linear, 0), 1)) + 0.5).astype(np.uint8)


def lab(linear_rgb: Array) -> Array:
    """CIELAB against D65."""
    relative = linear_rgb @ (XYZ_FROM_RGB.T / D65_XYZ)
    f = np.where(relative > (6 / 29) ** 3, np.cbrt(relative), relative * (841 / 108) + 4 / 29)
    return np.asarray(f @ _LAB_FROM_ROOTS - [16, 0, 0])


def rgb_from_lab(colours: Array, white_xyz: Array = D65_XYZ) -> Array:
    """Linear sRGB. A colour under another white is adapted to D65 by Bradford's transform."""
    f = (colours + np.array([16, 0, 0])) @ np.linalg.inv(_LAB_FROM_ROOTS)
    xyz = np.where(f > 6 / 29, f**3, (f - 4 / 29) * (108 / 841)) * white_xyz
    gains = _BRADFORD @ XYZ_FROM_RGB.sum(axis=1) / (_BRADFORD @ white_xyz)
    return np.asarray(xyz @ _BRADFORD.T * gains @ np.linalg.inv(_BRADFORD @ XYZ_FROM_RGB).T)


def ciede2000(lab_a: Array, lab_b: Array) -> Array:
    return ciede2000_terms(lab_a, lab_b)[..., 0]


def ciede2000_per_log_step(linear_rgb: Array) -> Array:
    """How much of an error a change in level is, at each colour."""
    step = ciede2000(lab(linear_rgb), lab(1.01 * linear_rgb)) / np.log(1.01)
    return np.asarray(np.maximum(step, 1e-9))


def ciede2000_terms(lab_a: Array, lab_b: Array) -> Array:
    """(..., 4): CIEDE2000, then its weighted lightness, chroma and hue terms, signed as b - a."""
    shape = np.broadcast_shapes(np.shape(lab_a), np.shape(lab_b))
    a, b = (
        np.require(np.broadcast_to(colours, shape).reshape(-1, 3), np.float64, ["C", "W"])
        for colours in (lab_a, lab_b)
    )
    terms = np.empty((len(a), 4))
    map_chunks(lambda part: _ciede2000(a[part], b[part], terms[part]), len(a), 32768)
    return terms.reshape(*shape[:-1], 4)


@kernel
def _chroma_share(chroma: float) -> float:
    return math.sqrt(chroma**7 / (chroma**7 + 25.0**7))


@kernel
def _ciede2000(first: Array, second: Array, terms: Array) -> None:
    """CIE 142-2001, with the symbols of Sharma, Wu and Dalal (2005)."""
    for i in range(len(first)):
        l1, a1, b1 = first[i, 0], first[i, 1], first[i, 2]
        l2, a2, b2 = second[i, 0], second[i, 1], second[i, 2]
        g = 1.5 - 0.5 * _chroma_share((math.sqrt(a1**2 + b1**2) + math.sqrt(a2**2 + b2**2)) / 2)
        a1, a2 = g * a1, g * a2
        c1, c2 = math.sqrt(a1**2 + b1**2), math.sqrt(a2**2 + b2**2)
        h1, h2 = _hue(a1, b1), _hue(a2, b2)
        turn, h = h2 - h1, (h1 + h2) / 2
        if abs(turn) > math.pi + 1e-12:
            turn -= math.copysign(2 * math.pi, turn)
            h += math.pi if h < math.pi else -math.pi
        c, l_offset = (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2
        lightness = (l2 - l1) / (1 + 0.015 * l_offset / math.sqrt(20 + l_offset))
        chroma = (c2 - c1) / (1 + 0.045 * c)
        hue = 2 * math.sqrt(c1 * c2) * math.sin(turn / 2) / (1 + 0.015 * c * _hue_weight(h))
        blue = math.exp(-(((math.degrees(h) - 275) / 25) ** 2))
        r_t = -2 * _chroma_share(c) * math.sin(math.pi / 3 * blue)
        terms[i, 0] = math.sqrt(lightness**2 + chroma**2 + hue**2 + r_t * chroma * hue)
        terms[i, 1], terms[i, 2], terms[i, 3] = lightness, chroma, hue


@kernel
def _hue(a: float, b: float) -> float:
    angle = math.atan2(b, a)
    return angle + 2 * math.pi if angle < 0 else angle


@kernel
def _hue_weight(h: float) -> float:
    """T. Powers of one complex number give its four cosines."""
    z = complex(math.cos(h), math.sin(h))
    z2 = z * z
    return (
        1
        - 0.17 * (z * _TURN_MINUS_30).real
        + 0.24 * z2.real
        + 0.32 * (z2 * z * _TURN_6).real
        - 0.20 * (z2 * z2 * _TURN_MINUS_63).real
    )


_TURN_MINUS_30, _TURN_6, _TURN_MINUS_63 = (
    complex(z) for z in np.exp(1j * np.radians([-30, 6, -63]))
)
