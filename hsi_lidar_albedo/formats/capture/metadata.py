"""What a camera says about a capture: its kind, its exposure, and when it scanned."""

import logging
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture.envi_header import Header
from hsi_lidar_albedo.formats.capture.time_of_day import moment_ns
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.timing.pairing import SECOND_NS
from hsi_lidar_albedo.validation import positive

logger = logging.getLogger(__name__)


def read_iq_keys(path: Path | None) -> dict[str, str]:
    """The `key` elements of a SPECIM IQ's XML, by their lower-case `field`."""
    if path is None:
        return {}
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not whole XML: {error}") from None
    return {key.get("field", "").lower(): (key.text or "").strip() for key in root.iter("key")}


def is_specim_iq(header: Header, keys: Mapping[str, str]) -> bool:
    if sensor := header.text("sensor type", "").lower().replace("unknown", ""):
        return bool(re.search(r"\biq\b", sensor))
    return "specim iq" in header.text("description", "").lower() or "wr_mode" in keys


def white_mode(keys: Mapping[str, str]) -> str:
    """'simultaneous', 'custom', 'predefined', or '' where the camera does not say."""
    return re.sub(r"[^a-z]", "", keys.get("wr_mode", "").lower())


def integration_ms(header: Header, keys: Mapping[str, str]) -> float | None:
    stated = header.text("tint", "") or keys.get("integration_time")
    return positive(stated, f"{header.path}: the integration time") if stated else None


def exposure_interval_ns(header: Header, keys: Mapping[str, str]) -> tuple[int, int] | None:
    """The IQ's XML gives the start, and it scans one line per frame. Lumo's header gives both."""
    if keys.get("datetime"):
        known_ns = moment_ns(f"{header.text('acquisition date', '')} 12:00")
        known_day = datetime.fromtimestamp(known_ns / SECOND_NS, UTC).date() if known_ns else None
        if (start_ns := moment_ns(keys["datetime"], known_day)) is None:
            logger.warning("%s: the time %.60r cannot be read", header.path, keys["datetime"])
            return None
        tint_ms = integration_ms(header, keys) or 0.0
        fps = header.number("fps") if "tint" in header else None
        line_s = max(tint_ms / 1e3, 1 / fps if fps and fps > 0.01 else 0.0)
        return start_ns, start_ns + round(header.whole_number("lines") * line_s * SECOND_NS)
    day = re.search(r"\d{4}-\d\d-\d\d", header.text("acquisition date", ""))
    clocks = [re.search(r"\d+:\d\d:\d\d", header.text(f"{k} time", "")) for k in ("start", "stop")]
    if not (day and clocks[0] and clocks[1]):
        return None
    start_ns, stop_ns = (moment_ns(f"{day[0]} {clock[0]}") for clock in (clocks[0], clocks[1]))
    if start_ns is None or stop_ns is None:
        return None
    # The stop time is cut to whole seconds, and may be past midnight.
    return start_ns, start_ns + (stop_ns - start_ns) % (86400 * SECOND_NS) + SECOND_NS
