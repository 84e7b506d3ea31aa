"""The text of an ENVI header. Keys are lower case with single spaces, and values stay text."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.formats.text.tables import WAVELENGTH_LIMITS_NM, in_nanometres
from hsi_lidar_albedo.validation import number, whole_number

NM_PER_UNIT = {"n": 1.0, "micro": 1e3, "um": 1e3, "\u00b5m": 1e3, "\u03bcm": 1e3, "\ufffdm": 1e3}


class Header:
    """A key with two different values is an error once something asks for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._values: dict[str, set[str]] = {}
        lines = (line.strip() for line in read_text(path).split("\n"))
        lines = (line for line in lines if line and not line.startswith((";", "#")))
        if not next(lines, "").upper().startswith("ENVI"):
            raise InputError(f"{path} is not an ENVI header: its first line is not 'ENVI'")
        key = ""
        for line in lines:
            if line.startswith("{"):  # a list that opens on the line after its key
                value = line
            elif "=" in line:
                name, _, value = line.partition("=")
                key = " ".join(name.lower().replace("_", " ").split())
            else:
                continue
            parts = [value.strip()]
            while parts[0].startswith("{") and "}" not in parts[-1]:
                parts.append(next(lines, ""))
                if not parts[-1]:
                    raise InputError(f"{path} is cut off: the braces of '{key}' never close")
            value = " ".join(part.partition(";")[0] or part for part in parts[:-1])
            last = parts[-1].partition("}")[0] if "}" in parts[-1] else parts[-1].partition(";")[0]
            if text := f"{value} {last}".strip(' {"'):
                self._values.setdefault(key, set()).add(text)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def text(self, key: str, default: str | None = None) -> str:
        values = self._values.get(key) or ({default} if default is not None else set())
        if len(values) != 1:
            problem = f"gives '{key}' twice, with different values" if values else f"lacks '{key}'"
            raise InputError(f"{self.path} {problem}")
        return next(iter(values))

    def number(self, key: str) -> float | None:
        return number(self.text(key), f"{self.path}: '{key}'") if key in self else None

    def whole_number(self, key: str, default: str | None = None) -> int:
        return whole_number(self.text(key, default), f"{self.path}: '{key}'")

    def per_band(self, key: str) -> Array:
        words = re.findall(r"[^,\s]+", self.text(key))
        if len(words) != (bands := self.whole_number("bands")):
            raise InputError(f"{self.path}: '{key}' has {len(words)} values for {bands} bands")
        where = f"{self.path}: each '{key}'"
        return np.array([number(word, where) for word in words])

    def wavelength_nm(self) -> Array:
        """In the file's order. Without a unit, the size of the numbers leaves no doubt."""
        values, unit = self.per_band("wavelength"), self.text("wavelength units", "").lower()
        if unit in ("", "unknown", "<unspecified>"):
            return in_nanometres(values, str(self.path))
        factor = next((nm for start, nm in NM_PER_UNIT.items() if unit.startswith(start)), 0)
        low, high = WAVELENGTH_LIMITS_NM
        if not low <= values.min() * factor <= values.max() * factor <= high:
            raise InputError(
                f"{self.path}: wavelengths of {values.min():g} to {values.max():g} do not fit "
                f"'wavelength units = {unit}': give them in nanometers or micrometers"
            )
        return np.asarray(values * factor).round(6)


def header_text(values: Mapping[str, object]) -> str:
    """Arrays, lists and tuples go in braces."""

    def written(value: object) -> str:
        if isinstance(value, np.ndarray | list | tuple):
            return "{" + ", ".join(map(str, np.asarray(value).tolist())) + "}"
        return str(value)

    return "ENVI\n" + "".join(f"{key} = {written(value)}\n" for key, value in values.items())
