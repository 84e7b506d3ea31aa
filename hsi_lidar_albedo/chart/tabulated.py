"""What colour-science knows of the ColorChecker's spectra."""

import warnings
from typing import Any

import numpy as np

from hsi_lidar_albedo.method.result import Spectra


def colour_science() -> Any:
    """Its import is slow, can warn, and changes how NumPy prints."""
    with warnings.catch_warnings(action="ignore"), np.printoptions():
        import colour
    return colour


def tabulated_chart() -> Spectra:
    """BabelColor's mean of the 24 patches, up to 730 nm."""
    patches = list(colour_science().SDS_COLOURCHECKERS["BabelColor Average"].values())
    return Spectra(patches[0].wavelengths, np.array([patch.values for patch in patches]))
