"""Small text files, and the numbers that people type in them."""

import math
import reprlib
from pathlib import Path

from hsi_lidar_albedo.errors import InputError

MAX_TEXT_BYTES = 2**20


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Bytes that are not UTF-8, as in a comment from an old editor, become U+FFFD."""
    size = path.stat().st_size
    if size > max_bytes:
        raise InputError(f"{path} has {size} bytes; the limit for such a file is {max_bytes}")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text


def number(value: object, where: str) -> float:
    """A finite number, quoted or not."""
    try:
        parsed = float(value.replace("\u2212", "-") if isinstance(value, str) else value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if isinstance(value, bool) or not math.isfinite(parsed):
        hint = " (write decimals with a point)" if isinstance(value, str) and "," in value else ""
        raise InputError(f"{where} must be a number, not {reprlib.repr(value)}{hint}")
    return parsed


def positive(value: object, where: str) -> float:
    parsed = number(value, where)
    if parsed <= 0:
        raise InputError(f"{where} must be above 0, not {parsed:g}")
    return parsed


def whole_number(value: object, where: str) -> int:
    parsed = number(value, where)
    if not parsed.is_integer():
        raise InputError(f"{where} must be a whole number, not {parsed:g}")
    return int(parsed)


def numbers(value: object, where: str, counts: tuple[int, ...] = ()) -> tuple[float, ...]:
    """A list of numbers, of one of the lengths in `counts` where that is given."""
    if not isinstance(value, list | tuple) or (counts and len(value) not in counts):
        how_many = " or ".join(map(str, counts)) + " " if counts else ""
        raise InputError(f"{where} must be a list of {how_many}numbers, not {reprlib.repr(value)}")
    return tuple(number(item, f"each of {where}") for item in value)


def truth(value: object, where: str) -> bool:
    word = str(value).lower() if isinstance(value, str | bool) else ""
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise InputError(f"{where} must be true or false, not {reprlib.repr(value)}")
    return word in ("true", "yes", "on")
