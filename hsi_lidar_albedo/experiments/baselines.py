"""The methods that see only the photograph, by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.experiments.bell import bell_2014
from hsi_lidar_albedo.experiments.retinex import colour_retinex
from hsi_lidar_albedo.formats.predictions import read_prediction
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.validation import one_of

BASELINES: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "photograph": ("photograph", np.copy),
    "grey": ("constant grey", partial(np.full_like, fill_value=0.18)),
    "retinex": ("colour Retinex", colour_retinex),
    "bell": ("Bell et al. 2014", partial(bell_2014, track=track)),
}


def baseline(name: str, image: Any, encoding: str | None = None) -> Array:
    """Estimate albedo from a photograph alone, to set your own method against.

    Parameters
    ----------
    name
        'retinex' (Grosse et al. 2009), 'bell' (Bell et al. 2014), 'photograph' or 'grey'.
    image, encoding
        A result, whose photograph is used; or an array or a file, as `score` takes them.

    Returns
    -------
    (rows, columns, 3) linear sRGB. Its scale is open, so score it with alignment='scaled'.

    Raises
    ------
    InputError
        If the name is unknown, or the image cannot be read.

    Examples
    --------
    >>> result = read_result("results/room")
    >>> baseline("retinex", result).shape == result.albedo.shape
    True
    """
    _, estimate = BASELINES[one_of(BASELINES, name, "the baseline")]
    rgb = image.image if isinstance(image, Result) else read_prediction(image, encoding)
    return estimate(np.nan_to_num(rgb))
