"""Checking what users give against its declared type, with messages that name key and cause."""

import reprlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache, partial
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from hsi_lidar_albedo.errors import InputError

Schema = dict[str, Any]  # JSON Schema

EXACT_KEYS = ConfigDict(extra="forbid")
NOUNS = {"number": "a number", "integer": "a whole number", "boolean": "true or false"}
NOUNS |= {"string": "one value, as text", "object": "'key: value' pairs"}


def _as_number(value: object) -> object:
    """True is not 1, and a minus may have been pasted from a page."""
    return str(value).replace("\N{MINUS SIGN}", "-") if isinstance(value, bool | str) else value


def _as_text(value: object) -> object:
    """A path is text, and so is whatever YAML has taken for a number or a date."""
    return value if isinstance(value, list | tuple | dict | None) else str(value)


AS_TEXT, AS_NUMBER = BeforeValidator(_as_text), BeforeValidator(_as_number)
Text = Annotated[str, AS_TEXT]
Whole = Annotated[int, AS_NUMBER]
Number = Annotated[float, Field(allow_inf_nan=False), AS_NUMBER]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), AS_NUMBER]
NotNegative = Annotated[float, Field(ge=0, allow_inf_nan=False), AS_NUMBER]

adapter = cache(TypeAdapter)


def validated(kind: Any, value: object, where: str) -> Any:
    """The value as a `kind`. `where` begins any message."""
    with explained(kind, where):
        return adapter(kind).validate_python(value)


number: Callable[[object, str], float] = partial(validated, Number)
positive: Callable[[object, str], float] = partial(validated, Positive)
whole_number: Callable[[object, str], int] = partial(validated, Whole)


def check_version(stored: object, newest: int, where: str) -> None:
    """Every older format opens. A newer one may mean something else by the same names."""
    if (version := whole_number(stored, f"{where}: format_version")) > newest:
        raise InputError(
            f"{where} has format version {version}, and this release reads up to {newest}: "
            "upgrade hsi_lidar_albedo"
        )


def one_of(choices: Collection[str], value: object, where: str) -> str:
    return str(validated(Literal[*choices], value, where))


def listed(value: Any) -> list[Any]:
    """An option that may be repeated, from one value or from many."""
    return [value] if isinstance(value, str | PathLike) else list(value or ())


@contextmanager
def explained(kind: Any, where: str = "") -> Iterator[None]:
    """Turn pydantic's complaint about a `kind` into one sentence."""
    try:
        yield
    except ValidationError as error:
        # A misspelt key is the cause of the one that is missing.
        fault = min(error.errors(), key=lambda fault: fault["type"] == "missing")
        raise InputError(_message(fault, adapter(kind).json_schema(), where)) from None


def allowed(schema: Schema) -> str:
    """Its choices or its limits, in words."""
    if "enum" in schema:
        return "one of " + ", ".join(filter(None, schema["enum"]))
    if "maximum" in schema:
        return "from {minimum:.12g} to {maximum:.12g}".format_map(schema)
    words = {"exclusiveMinimum": "above", "minimum": "at least"}
    return "".join(f"{word} {schema[key]:g}" for key, word in words.items() if key in schema)


def suggestion(word: object, known: Collection[str]) -> str:
    """The end of a message about an unknown word."""
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(str(word).lower()[:100], by_lower_case, n=1)
    return f"did you mean '{by_lower_case[close[0]]}'?" if close else f"use {', '.join(known)}"


def _message(fault: Any, whole: Schema, where: str) -> str:
    kind, path, value = fault["type"], fault["loc"], fault["input"]
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    about_a_key = kind == "missing" or kind.startswith(("extra_", "unexpected_", "invalid_key"))
    steps = path[:-1] if about_a_key else path
    schema = _part(whole, steps)
    place = ": ".join(filter(None, [where, ".".join(s for s in steps if isinstance(s, str))]))
    if about_a_key and kind != "missing":
        hint = suggestion(path[-1], schema["properties"])
        return f"{place}: unknown key {reprlib.repr(path[-1])}; {hint}".removeprefix(": ")
    if about_a_key and schema["type"] == "object":
        return f"{place} lacks {path[-1]}"
    wanted = NOUNS.get(schema["type"])
    if schema["type"] == "array":
        counts = dict.fromkeys(str(schema[k]) for k in ("minItems", "maxItems") if k in schema)
        wanted = f"a list of {' or '.join(counts)} numbers" if counts else "a list"
    elif kind.startswith(("literal", "greater", "less")):
        wanted = allowed(schema)
    each = "each of " if steps and isinstance(steps[-1], int) else ""
    hint = " (write decimals with a point)" if kind == "float_parsing" and "," in value else ""
    return f"{each}{place} must be {wanted}, not {reprlib.repr(value)}{hint}"


def _part(whole: Schema, path: tuple[str | int, ...]) -> Schema:
    def resolved(schema: Schema) -> Any:
        schema = schema.get("anyOf", [schema])[0]
        return whole["$defs"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema

    schema: Schema = resolved(whole)
    for step in path:
        inner = schema.get("properties", {}).get(step) or schema.get("items")
        schema = resolved(inner or schema["prefixItems"][step])
    return schema
