"""The settings of a measurement, from a file and from options, as every front takes them."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.input_settings import PATH_SETTINGS, CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.text.yaml_file import read_yaml
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.validation import suggestion

AllSettings = tuple[Settings, CaptureSettings, LidarSettings]
KINDS = Settings, CaptureSettings, LidarSettings
KIND_OF = {declared.name: kind for kind in KINDS for declared in fields(kind)}


def chosen_settings(base: Settings | Path | str | None, options: Mapping[str, Any]) -> AllSettings:
    """The defaults, then `base` or the file that it names, then the options that are not None."""
    values = asdict(base) if isinstance(base, Settings) else {}
    if isinstance(base, Path | str):  # a settings file names files from where it is
        values = _located(_known(read_yaml(base), f"{base}: unknown key"), Path(base).parent)
    values = _located(values | _known(options, "unknown option"), Path())
    own = {kind: {k: v for k, v in values.items() if KIND_OF[k] is kind} for kind in KINDS}
    return tuple(kind(**own[kind]) for kind in KINDS)  # type: ignore[return-value]


def _known(values: Mapping[str, Any], complaint: str) -> dict[str, Any]:
    for key in values:
        if key not in KIND_OF:
            raise InputError(f"{complaint} {key!r:.100}; {suggestion(key, KIND_OF)}")
    return {key: value for key, value in values.items() if value is not None}


def _located(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    named = CaptureSettings(**{key: values[key] for key in values.keys() & PATH_SETTINGS})
    return values | {key: str(path.absolute()) for key, path in named.paths(folder).items()}
