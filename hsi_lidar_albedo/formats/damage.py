"""A reader library's failure on a damaged file, as a message that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from hsi_lidar_albedo.errors import InputError


@contextmanager
def reading(path: object, *compiled: type[Exception]) -> Iterator[None]:
    """Libraries raise every kind of exception on bad bytes. What our own code raises is a bug.

    A compiled library leaves no frame to tell it by, so its errors are named as `compiled`.
    """
    try:
        yield
    except (InputError, ImportError, PermissionError):
        raise
    except Exception as error:
        *_, (raiser, _) = walk_tb(error.__traceback__)
        ours = raiser.f_globals["__name__"].startswith("hsi_lidar_albedo.")
        if ours and not isinstance(error, compiled):
            raise
        cause = str(error)[:300] or type(error).__name__
        raise InputError(f"{path} is damaged or is not what its name says: {cause}") from error
