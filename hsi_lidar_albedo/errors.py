"""The one exception that fronts show to users without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input cannot give a trustworthy result. The message names the cause and the remedy."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which of many inputs a refusal is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None


def require_at_most(count: int, limit: int, unit: str, source: object) -> None:
    if count > limit:
        raise InputError(f"{source} has or claims {count} {unit}; the limit is {limit}")
