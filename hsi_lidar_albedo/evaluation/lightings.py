"""A method's scores on one scene, over the scene's lightings."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.evaluation.metrics import METRICS
from hsi_lidar_albedo.evaluation.ranking import COUNTS
from hsi_lidar_albedo.evaluation.scores import Scores, error_map


class Scored(NamedTuple):
    scores: Scores
    prediction: Array  # before its scale
    mask: Array


def over_lightings(scored: Sequence[Scored]) -> Scores:
    """The means, and `light_change`: how far any two of the predictions are apart."""
    if len(scored) == 1:
        return scored[0].scores
    means: Scores = {}
    for name in dict.fromkeys(name for each in scored for name in each.scores):
        values = [each.scores[name] for each in scored if name in each.scores]
        means[name] = sum(values) if name in COUNTS else float(np.mean(values))
    return means | {"light_change": float(np.mean([*map(_change, combinations(scored, 2))]))}


def _change(pair: tuple[Scored, Scored]) -> float:
    """Where either is scored, so that in shadow a lit pixel is set against a shaded one."""
    mask = pair[0].mask | pair[1].mask
    one, other = (each.scores.get("scale", 1) * each.prediction[mask][None] for each in pair)
    return float(np.nan_to_num(error_map(one, other), nan=METRICS["light_change"].worst).mean())
