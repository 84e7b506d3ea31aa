"""What a check finds, and the verdict that several give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.colour import ciede2000, lab, luminance

LEAST_WITHIN_PERCENT = 75.0  # errors within a surface are shared, so one scene may be far under 95
MOST_CAST = 2.0  # CIEDE2000 on a mid grey
MOST_LIGHTER_PERCENT = 15.0  # between two results; a white with the wrong infrared does this
LEAST_COLOURS = 3
_MID_GREY = np.full(3, 0.18)
_ALIKE = 10.0  # in CIELAB
_LEAST_CHANNEL = 0.03


class Kind(Enum):
    """Each with what it cannot reveal."""

    LIGHTS = (
        "same place",
        "any error that both results share: the LiDAR's scale and its angle response, the camera's "
        "wavelengths, the panel's own colour, and bounce that is alike under both lights",
    )
    POSITIONS = (
        "two positions",
        "the LiDAR's scale, the camera's wavelengths, the panel's own colour, and the response at "
        "angles that the two views do not span",
    )
    SPOTS = (
        "spectrometer",
        "errors away from the spots, and the spectrometer's own. One that includes the specular "
        "light reads a glossy paint too pale",
    )

    def __init__(self, title: str, blind_to: str) -> None:
        self.title, self.blind_to = title, blind_to


class Fault(Enum):
    """Each with what would help."""

    SCALE = (
        "a wrong scale",
        "Run 'hsi-albedo calibrate intensity' with a certified panel. If the albedo stays too "
        "dark, bounce is the cause: add a capture with a lamp beside the camera.",
    )
    WHITE = (
        "a wrong white",
        "Keep a clean panel in view in the scene's main light, and give its own reflectance with "
        "--panel-reflectance.",
    )
    ANGLE = (
        "a wrong angle response",
        "Run 'hsi-albedo calibrate intensity' with panels at about 20 and 60 degrees.",
    )
    BOUND = (
        "errors beyond the bound",
        "Look at where they lie. Along edges, run 'hsi-albedo calibrate extrinsics'; on vivid "
        "colours, 'calibrate wavelengths'; in shade, add a capture with a lamp beside the camera.",
    )

    def __init__(self, title: str, remedy: str) -> None:
        self.title, self.remedy = title, remedy


@dataclass(frozen=True, eq=False)
class Check:
    kind: Kind
    names: tuple[str, ...]  # of the results
    figures: dict[str, float]
    faults: list[Fault]
    tested: set[Fault]  # the faults that it had the data to find
    where: Array | None = None  # (rows, columns) CIEDE2000 on the first result's pixels, or NaN
    spots: Sequence[Mapping[str, object]] = ()


def agreement(one: Array, other: Array, bound: Array) -> tuple[dict[str, float], Array]:
    """The figures that every check has, for colours (n, 3); and each one's difference."""
    apart = ciede2000(lab(one), lab(other))
    figures = {"compared": len(apart), "ciede2000": float(apart.mean())}
    if np.isfinite(bound).all():
        figures["within_bound_percent"] = 100 * float((apart <= bound).mean())
    level = np.log(luminance(one).clip(1e-3) / luminance(other).clip(1e-3))
    figures["lighter_percent"] = 100 * float(np.expm1(np.median(level)))
    if (clear := np.minimum(one, other).min(axis=1) > _LEAST_CHANNEL).any():
        kind, tints = kinds_of(other[clear]), np.log(one[clear] / other[clear]) - level[clear, None]
        tints = label_means(tints, kind, kind.max() + 1)[np.bincount(kind) > len(kind) / 500]
        if len(tints) >= LEAST_COLOURS:
            # A wrong white tints every colour, and bounce only some.
            shared = np.clip(0, *np.percentile(tints, [25, 75], axis=0))
            figures["cast"] = float(ciede2000(lab(_MID_GREY * np.exp(shared)), lab(_MID_GREY)))
    return figures, apart


def kinds_of(rgb: Array) -> Array:
    """(n,) numbers that like colours share."""
    return np.unique(lab(rgb) // _ALIKE, axis=0, return_inverse=True)[1].ravel()


def judged(figures: dict[str, float], own: dict[Fault, bool]) -> tuple[list[Fault], set[Fault]]:
    """The faults found and those tested, with a check's `own`. A named cause explains the rest."""
    found = dict(own)
    if "cast" in figures:
        found[Fault.WHITE] = figures["cast"] > MOST_CAST or own.get(Fault.WHITE, False)
    if "within_bound_percent" in figures and not any(found.values()):
        # A few spots fall outside by chance.
        chance = 100 * np.sqrt(0.05 * 0.95 / figures["compared"])
        found[Fault.BOUND] = figures["within_bound_percent"] < LEAST_WITHIN_PERCENT - chance
    return [fault for fault in Fault if found.get(fault)], set(found)


def verdict(checks: Sequence[Check]) -> list[str]:
    """In sentences, of which the first begins with 'Passed' or 'Failed'."""
    lines = []
    for fault in Fault:
        if seen := ["/".join(check.names) for check in checks if fault in check.faults]:
            lines.append(f"Failed: {fault.title}, in {', '.join(seen)}. {fault.remedy}")
    lines = lines or ["Passed: no check found a fault."]
    needs = {
        Fault.SCALE: "The LiDAR's scale is untested: give five colours or more with --spots.",
        Fault.ANGLE: "The angle response is untested: add a result from 30 degrees to one side.",
        Fault.WHITE: "The white is untested: add a result under another light.",
    }
    return lines + [text for f, text in needs.items() if not any(f in c.tested for c in checks)]
