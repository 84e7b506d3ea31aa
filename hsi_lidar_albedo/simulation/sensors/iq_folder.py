"""Writing a simulated cube as the folder that a SPECIM IQ leaves on its card."""

from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.formats.capture.envi import write_envi
from hsi_lidar_albedo.simulation.render import Simulated


def write_iq_folder(simulated: Simulated, folder: Path) -> None:
    cube, references, imager = simulated.cube, simulated.references, simulated.scene.imager
    start = datetime.fromtimestamp(simulated.scene.start_ns // 10**9, UTC)
    parts = {
        "": (cube.counts, imager.exposure_ms),
        "DARKREF_": (references.dark, imager.exposure_ms),
        "WHITEREF_": (references.white, references.white_exposure_ms),
    }
    if imager.white_mode == "custom":
        parts["WHITEDARKREF_"] = references.white_dark, references.white_exposure_ms
    (folder / "capture").mkdir(parents=True)
    for prefix, (counts, exposure_ms) in parts.items():
        lines = np.rot90(counts)[:, None]  # the IQ stores its picture on its side
        path = folder / "capture" / f"{prefix}{cube.name}.raw"
        write_envi(path, iter(lines), cube.wavelength_nm.round(2), _header(exposure_ms, start))
    keys = {
        "datetime": format_datetime(start).partition(", ")[2],
        "integration_time": f"{imager.exposure_ms:g}",
        "datacube_angle": "0",
        "WR_mode": imager.white_mode.capitalize(),
    }
    elements = "".join(f'  <key field="{key}">{value}</key>\n' for key, value in keys.items())
    (folder / "metadata").mkdir()
    (folder / "metadata" / f"{cube.name}.xml").write_text(
        f"<properties>\n{elements}</properties>\n"
    )


def _header(exposure_ms: float, start: datetime) -> dict[str, object]:
    return {
        "description": "{Simulated by hsi_lidar_albedo}",
        "file type": "ENVI",
        "interleave": "BIL",
        "sensor type": "SPECIM IQ",
        "acquisition date": f"{start:%d-%m-%Y}",
        "tint": f"{exposure_ms:g}",
        "fps": f"{1000 / exposure_ms:g}",
    }
