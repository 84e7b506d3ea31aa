"""YAML as people type it. It is read as YAML 1.2, where `1e-3` is a number and `010` is ten."""

import reprlib
from collections.abc import Collection, Mapping
from dataclasses import fields
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.text.plain import (
    MAX_TEXT_BYTES,
    number,
    read_text,
    truth,
    whole_number,
)


def read_yaml(path: Path | str, max_bytes: int = MAX_TEXT_BYTES) -> dict[Any, Any]:
    """The file's top-level mapping. A key that appears twice is an error."""
    text = read_text(Path(path), max_bytes).replace("\u00a0", " ")  # as pasted from a web page
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = str(getattr(error, "problem", None) or error)[:200]
        hint = ": indent with spaces, not tabs" if r"'\t'" in problem else ""
        raise InputError(f"{path}{place}: not valid YAML: {problem}{hint}") from None
    return mapping({} if content is None else content, str(path))


def yaml_text(content: Mapping[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.default_flow_style, writer.width = None, 120
    writer.dump(content, text)
    return text.getvalue()


def mapping(value: object, where: str) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must hold 'key: value' pairs, not {reprlib.repr(value)}")
    return value


def suggestion(word: object, known: Collection[str]) -> str:
    """The end of a message about an unknown word."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(str(word).lower()[:100], by_lower_case, n=1)
    return f"did you mean '{by_lower_case[close[0]]}'?" if close else f"use {', '.join(known)}"


def check_keys(
    value: object, known: Collection[str], where: str, required: Collection[str] = ()
) -> dict[str, Any]:
    """The mapping, once it is sure to have every required key and no unknown one."""
    content = mapping(value, where)
    for key in content:
        if key not in known:
            raise InputError(f"{where}: unknown key {reprlib.repr(key)}; {suggestion(key, known)}")
    if missing := [key for key in required if key not in content]:
        raise InputError(f"{where} lacks {', '.join(missing)}")
    return content


def read_settings(path: Path | str, *declarations: type) -> list[dict[str, Any]]:
    """A flat settings file's values for each dataclass of `setting` fields."""
    kinds = [{f.name: type(f.default) for f in fields(declared)} for declared in declarations]
    content = check_keys(read_yaml(path), [name for kind in kinds for name in kind], str(path))
    given = {name: value for name, value in content.items() if value is not None}
    return [
        {key: _typed(given[key], kind[key], f"{path}: {key}") for key in given if key in kind}
        for kind in kinds
    ]


def _typed(value: object, kind: type, where: str) -> object:
    if kind is float:
        return number(value, where)
    if kind is int:
        return whole_number(value, where)
    if isinstance(value, list | dict):
        raise InputError(f"{where} takes one value, as on the command line, not a list")
    return truth(value, where) if kind is bool else str(value).strip()
