"""How the second light's strength follows the scene's shape: more on floors, less in corners."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.relief import Relief

# The log strength on an upright, free surface; then its change with `upward` and with `occlusion`.
USUAL_LAW = np.array([0.0, 0.25, -0.3])


def law_terms(relief: Relief) -> Array:
    """(n, 3): times a law, the log strength."""
    return np.column_stack([np.ones(len(relief.doubt)), relief.upward, relief.occlusion])


def fit_law(terms: Array, strength: Array, variance: Array, say: Array, spread: Array) -> Array:
    """Robustly. `variance` is the log strength's, and `spread` the law's about the usual one."""
    seen, miss = np.log(strength.clip(0.05)), np.zeros(len(terms))
    for _ in range(5):
        weighted = terms.T * say / (variance + miss**2)
        law = np.linalg.solve(
            weighted @ terms + np.diag(spread**-2), weighted @ seen + USUAL_LAW / spread**2
        )
        miss = seen - terms @ law
    return np.asarray(law)
