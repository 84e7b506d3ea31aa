"""From the captures of a scene and a LiDAR recording to albedo."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.check import with_chart_figures
from hsi_lidar_albedo.chart.layout import parse_corners
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.capture.envi import write_envi
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.formats.checksum import capture_checksum, lidar_checksum
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.result_folder import require_result_place, write_result
from hsi_lidar_albedo.formats.rig_file import read_rig, rig_to_dict
from hsi_lidar_albedo.method.camera.lightings import require_few
from hsi_lidar_albedo.method.camera.wavelengths import at_true_wavelengths
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pipeline import densify, fuse, spectra_source
from hsi_lidar_albedo.method.result import Fusion, Result
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.spectra import reflectance_spectra
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.validation import listed
from hsi_lidar_albedo.workflow.scan_for_cube import scan_for_cube

SPECTRA_BLOCK_VALUES = 2**22


def measure(
    capture: Path | str | Sequence[Path | str],
    lidar: Path | str,
    rig: Rig | Path | str,
    settings: Settings | None = None,
    capture_settings: CaptureSettings | None = None,
    lidar_settings: LidarSettings | None = None,
) -> Result:
    """What `hsi-albedo compute` measures. It writes nothing: `write_result` saves it."""
    readers = capture_settings or CaptureSettings(), lidar_settings or LidarSettings()
    job = Job(paths_of(capture), Path(lidar), read_rig(rig), settings or Settings(), *readers)
    return complete(*job.fuse())


def paths_of(captures: Any) -> tuple[Path, ...]:
    return tuple(map(Path, listed(captures)))


def numbered(key: str, index: int) -> str:
    """Among a result's inputs: 'capture' for the first, and then 'capture_2'."""
    return f"{key}_{index + 1}" if index else key


def complete(cube: Cube, fusion: Fusion, inputs: Mapping[str, str]) -> Result:
    """Densify, score the chart if there is one, and record where the data came from."""
    return with_chart_figures(replace(densify(cube, fusion), inputs=dict(inputs)), cube, fusion)


@dataclass(frozen=True)
class Job:
    """One scene to measure. It holds only paths and settings, so it can go to another process."""

    captures: tuple[Path, ...]
    lidar: Path
    rig: Rig
    settings: Settings
    capture_settings: CaptureSettings
    lidar_settings: LidarSettings

    def fuse(self, track: Track = untracked) -> tuple[Cube, Fusion, dict[str, str]]:
        """With the cube that the spectra come from, and the inputs."""
        cubes, scan, inputs = self.read(track)
        fusion = fuse(cubes, scan, self.rig, self.settings)
        return spectra_source(cubes, fusion), fusion, inputs

    def read(self, track: Track = untracked) -> tuple[list[Cube], Scan, dict[str, str]]:
        if self.settings.chart.strip().lower() not in ("", "auto"):
            parse_corners(self.settings.chart)  # a typing error shows before the work
        cubes = self._cubes()
        scan, origin = scan_for_cube(cubes, self.lidar, self.rig, self.lidar_settings, track)
        places = {numbered("capture", k): str(p.absolute()) for k, p in enumerate(self.captures)}
        inputs = places | origin | self.provenance() | self.capture_checksums()
        return cubes, scan, inputs | {"lidar_checksum": lidar_checksum(self.lidar)}

    def _cubes(self) -> list[Cube]:
        require_few(len(self.captures))
        if self.capture_settings.white and len(self.captures) > 1:
            raise InputError(
                "--white is one light's, and each capture has its own: keep a panel in view, and "
                "use the captures' own whites or --white-regions"
            )
        with_white = not self.settings.white_regions
        cubes = [read_cube(p, self.capture_settings, with_white=with_white) for p in self.captures]
        if len({cube.name for cube in cubes}) == len(cubes):
            return cubes
        # Cards number their captures alike, so the folders tell them apart.
        paths = [path.absolute() for path in self.captures]
        above = Path(os.path.commonpath([path.parent for path in paths]))
        return [
            replace(c, name=str(p.relative_to(above))) for c, p in zip(cubes, paths, strict=True)
        ]

    def capture_checksums(self) -> dict[str, str]:
        return {
            f"{numbered('capture', index)}_checksum": capture_checksum(path, self.capture_settings)
            for index, path in enumerate(self.captures)
        }

    def require_apart(self, out: Path) -> None:
        captures = (path for capture in self.captures for path in find_capture(capture).inputs())
        require_apart(out, [*captures, self.lidar, *self.capture_settings.paths().values()])

    def provenance(self) -> dict[str, str]:
        """The rig as given, and how the inputs were read where it was not the default way."""
        defaults = asdict(CaptureSettings()) | asdict(LidarSettings())
        given = asdict(self.capture_settings) | asdict(self.lidar_settings)
        changed = {key: str(value) for key, value in given.items() if value != defaults[key]}
        checksum = crc32(json.dumps(rig_to_dict(self.rig)).encode())
        return {"rig_checksum": f"{checksum:08x}", **changed}

    def save(
        self, out: Path, replace: bool = False, spectra: bool = False, track: Track = untracked
    ) -> Result:
        """Measure into a result folder. A wrong place is refused before the work."""
        self.require_apart(out)
        require_result_place(out, replace)
        cube, fusion, inputs = self.fuse(track)
        result = complete(cube, fusion, inputs)

        def write_spectra(path: Path) -> None:
            blocks = _spectra_blocks(cube, fusion, result, track)
            write_envi(
                path,
                blocks,
                at_true_wavelengths(cube, fusion.rig).wavelength_nm,
                {"reflectance scale factor": 1},
            )

        write_result(result, out, replace, write_spectra if spectra else None)
        return result


def _spectra_blocks(cube: Cube, fusion: Fusion, result: Result, track: Track) -> Iterator[Array]:
    rows, columns, bands = cube.shape
    step = max(1, SPECTRA_BLOCK_VALUES // (columns * bands))
    starts = range(0, rows, step)
    for start in track(starts, "blocks of spectra", len(starts)):
        block = reflectance_spectra(cube, fusion, result, slice(start, min(start + step, rows)))
        yield block.astype(np.float32, copy=False)
