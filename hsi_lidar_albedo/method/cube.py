"""A hyperspectral capture with its references."""

from dataclasses import dataclass

from hsi_lidar_albedo.arrays import Array


@dataclass(frozen=True, eq=False)
class Cube:
    """An upright cube. `(counts - dark) / white * panel_reflectance` is the paper's I / e.

    `counts` may be a view with any strides, such as a turned memory map: the method reads it in
    its stored order and never copies it whole. The references have three axes, and broadcast
    against it. A cube that is already reflectance has a `dark` of 0 and its scale as `white`.
    """

    name: str
    counts: Array  # (rows, columns, bands), any real type in native byte order
    wavelength_nm: Array  # (bands,), ascending
    dark: Array  # float32
    white: Array | None  # float32: the panel's counts less dark, at this cube's exposure
    panel_reflectance: Array | float = 1.0  # of the white panel: (bands,) or one number
    saturation: float | None = None  # counts at or above this are clipped
    no_data: float | None = None  # counts equal to this were not measured
    start_ns: int | None = None  # the exposure interval by the camera's clock, since 1970 UTC
    end_ns: int | None = None
    integration_ms: float | None = None  # of one line

    @property
    def shape(self) -> tuple[int, int, int]:
        rows, columns, bands = self.counts.shape
        return rows, columns, bands
