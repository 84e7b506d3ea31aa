"""The methods to score: each one's name, files and encoding."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import ENCODINGS
from hsi_lidar_albedo.formats.predictions import (
    IMAGE_SUFFIXES,
    read_prediction,
    states_encoding,
    unknown_encoding,
)
from hsi_lidar_albedo.validation import listed, one_of
from hsi_lidar_albedo.workflow.scenes import SCENE_MARK, Scene, files_by_scene, has_own_file


@dataclass(frozen=True)
class Method:
    name: str
    files: dict[str, Path]  # by the picture's name: see `Scene.under`
    encodings: dict[str, str]

    def read(self, scene: str) -> Array:
        return read_prediction(self.files[scene], self.encodings[scene])


def find_methods(
    sources: Any, scenes: list[Scene], encodings: Any = (), later: Sequence[Scene] = ()
) -> list[Method]:
    """Each is a dict by name, or words: PATH or NAME=PATH, and ENCODING or NAME=ENCODING.

    The `later` pictures are scored if any method has predicted one of them.
    """
    named = dict(sources) if isinstance(sources, Mapping) else _named([*map(str, listed(sources))])
    if not all(isinstance(source, str | Path) for source in named.values()):
        raise InputError("a method's predictions must be files: `score` takes an array")
    default, by_name = _encodings(encodings, list(named))
    if any(has_own_file(s, picture, IMAGE_SUFFIXES) for s in named.values() for picture in later):
        scenes = [*scenes, *later]  # or the methods would be ranked on different pictures
    methods, default_used = [], False
    for name, source in named.items():
        files = files_by_scene(source, scenes, IMAGE_SUFFIXES)
        if len(set(files.values())) < len(scenes):
            raise InputError(
                f"{source} is one prediction, but there are {len(scenes)} scenes: give a folder, "
                f"or a path with {SCENE_MARK} in it"
            )
        method = Method(name, files, {})
        for scene, file in files.items():
            encoding = by_name.get(name) or ("linear" if states_encoding(file) else default)
            if encoding is None:
                raise InputError(unknown_encoding(file))
            default_used |= name not in by_name and not states_encoding(file)
            method.encodings[scene] = encoding
        methods.append(method)
    if default not in (None, "linear") and methods and not default_used and not by_name:
        raise InputError(
            f"EXR is linear, so --encoding {default} applies to nothing. If these files are not, "
            f"name the method: --encoding '{methods[0].name}={default}'"
        )
    return methods


def _named(sources: Sequence[str]) -> dict[str, str]:
    """A method is named after its file or folder, or after its whole path where two agree."""
    short = Counter(_short_name(source) for source in sources)
    named: dict[str, str] = {}
    for source in sources:
        name, equals, path = source.partition("=")
        if not (name and equals) or "/" in name or Path(source).exists():
            name, path = _short_name(source) if short[_short_name(source)] == 1 else source, source
        if name in named:
            raise InputError(f"two methods are named {name}: name them as NAME=PATH")
        named[name] = path
    return named


def _short_name(source: str) -> str:
    return Path(source.partition(SCENE_MARK)[0]).name or source


def _encodings(given: Any, names: list[str]) -> tuple[str | None, dict[str, str]]:
    chosen: dict[str, str] = {}
    words = map("=".join, given.items()) if isinstance(given, Mapping) else listed(given)
    for name, _, word in (text.rpartition("=") for text in words):
        encoding = one_of(ENCODINGS, word.lower(), "--encoding")
        if name and name not in names:
            raise InputError(f"--encoding names {name}, but the methods are {', '.join(names)}")
        if chosen.setdefault(name, encoding) != encoding:
            raise InputError("--encoding is given twice: write NAME=ENCODING for each method")
    return chosen.pop("", None), chosen
