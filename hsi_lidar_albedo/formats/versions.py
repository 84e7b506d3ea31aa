"""The format version that everything users store carries."""

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.text.plain import whole_number


def check_version(stored: object, newest: int, where: str) -> None:
    """Every older format opens. A newer one may mean something else by the same names."""
    version = whole_number(stored, f"{where}: format_version")
    if version > newest:
        raise InputError(
            f"{where} has format version {version}, and this release reads up to {newest}: "
            "upgrade hsi_lidar_albedo"
        )
