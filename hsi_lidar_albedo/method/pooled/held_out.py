"""The error on LiDAR measurements that a second fit was not shown."""

import numpy as np

from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pooled.scene_fit import SceneFit


def held_out_error(fit: SceneFit) -> dict[str, float]:
    """It includes the LiDAR's own noise, and cannot show an error in the light's colour."""
    scored = fit.hidden & fit.superpixels.solid & (fit.measured.variance < 0.1**2)
    if not scored.any():
        return {}
    seen = np.log(fit.materials.laser_value) - fit.measured.log_reflectance
    predicted, actual = (
        lab(fit.palette.albedo[scored] * np.exp(fit.shading.log_shading - other)[scored, None])
        for other in (fit.blind.log_shading, seen)
    )
    return {"held_out_ciede2000": float(ciede2000(predicted, actual).mean())}
