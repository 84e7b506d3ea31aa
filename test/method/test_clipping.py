"""Returns at the end of the LiDAR's diffuse range are only a lower bound."""

from dataclasses import replace

import numpy as np
import pytest
from measured import error, measured
from misaligned import box_on, panel, quickly
from scipy.ndimage import binary_erosion

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.result import Status, trusted
from hsi_lidar_albedo.simulation.stage import stage


def read_high(*sheets, full_scale=130):
    """By a unit whose rig file knows its scale. The sheets reach above the dense rings."""
    scene = stage(*sheets, size=128)
    lidar = replace(scene.rig.lidar, full_scale=full_scale)
    return quickly(replace(scene, rig=replace(scene.rig, lidar=lidar)))


@pytest.mark.parametrize("method", ["paper", "pooled"])
def test_a_clipped_sheet_is_not_trusted_and_a_grey_one_is_still_right(method):
    simulated = read_high(panel((2, 0.27, 0.15), 0.95, 0, 0.45), panel((2, -0.27, 0), 0.5, 0, 0.4))
    result = measured(simulated, method=method)
    white, grey = (binary_erosion(simulated.truth.shape == n, iterations=2) for n in (1, 2))
    assert (result.status[white] == Status.SATURATED).mean() > 0.98
    assert np.isnan(result.albedo_sparse[white]).mean() > 0.98
    assert trusted(result.status)[grey].mean() > 0.98
    assert np.median(error(result.albedo, simulated)[grey]) < 1.5
    assert 5 < result.figures["clipped_percent"] < 30


def test_a_white_panel_that_clips_still_serves_as_the_white():
    simulated = read_high(panel((2, 0, 0), 0.99, 0), full_scale=160)
    result = measured(simulated, white_regions=",".join(map(str, box_on(simulated, 1))))
    assert np.median(error(result.albedo, simulated)[trusted(result.status)]) < 2


def test_a_view_that_clips_everywhere_is_refused():
    with pytest.raises(InputError, match="clipped"):
        measured(read_high(panel((2, 0, 0), 0.95, 0, 3.0), full_scale=160))
