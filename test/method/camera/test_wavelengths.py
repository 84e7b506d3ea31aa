"""A camera whose stated wavelengths are off."""

from dataclasses import replace

import numpy as np
import pytest
from measured import error, measured
from simulated import small_scene

from hsi_lidar_albedo.api import calibrate
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.camera.wavelengths import oxygen_offset
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.sensors.imager import band_centres_nm
from hsi_lidar_albedo.simulation.sensors.iq_folder import write_iq_folder
from hsi_lidar_albedo.simulation.variations import with_imager, with_light


def chart(light, offset_nm):
    scene = with_light(small_scene(size=192), light)
    return simulate(with_imager(scene, bands=204, wavelength_offset_nm=offset_nm))


def patch_error(simulated, rig=None):
    result = measured(replace(simulated, rig=rig or simulated.rig))
    on_chart = simulated.truth.interior & (simulated.truth.shape > 0)
    return error(result.albedo, simulated)[on_chart].mean()


@pytest.mark.parametrize("width_nm", [5.4, 8.7])
@pytest.mark.parametrize("offset_nm", [-3, 0, 1.9])
def test_the_offset_is_read_from_the_published_solar_spectrum(shared, width_nm, offset_nm):
    table = np.loadtxt(shared / "data/lamps/ASTMG173.csv", delimiter=",", skiprows=2)
    stated_nm, fine_nm = band_centres_nm(204), np.arange(380, 1050, 0.25)
    bands = np.exp(-0.5 * ((fine_nm - stated_nm[:, None] + offset_nm) * 2.355 / width_nm) ** 2)
    found = oxygen_offset(stated_nm, bands @ np.interp(fine_nm, table[:, 0], table[:, 2]))
    assert found.nm == pytest.approx(offset_nm, abs=0.25)


def test_in_daylight_an_offset_is_corrected_unasked_and_none_is_invented():
    right, off = chart("sun", 0), chart("sun", 1.9)
    assert measured(right).rig.wavelength_offset_nm is None
    assert measured(off).rig.wavelength_offset_nm == pytest.approx(1.9, abs=0.2)
    assert patch_error(off) < patch_error(right) + 0.1
    assert patch_error(off) < patch_error(off, replace(off.rig, wavelength_offset_nm=0))


def test_an_offset_calibrated_in_daylight_serves_under_a_lamp(tmp_path):
    outside, inside = chart("sun", 1.9), chart("halogen", 1.9)
    write_iq_folder(outside, tmp_path / "outside")
    write_iq_folder(inside, tmp_path / "inside")
    calibrate("wavelengths", tmp_path / "outside", rig=outside.rig, out=tmp_path / "rig.yaml")
    rig = read_rig(tmp_path / "rig.yaml")
    assert rig.wavelength_offset_nm == pytest.approx(1.9, abs=0.2)
    assert patch_error(inside, rig) < patch_error(inside) - 0.05
    with pytest.raises(InputError, match="does not show oxygen's line"):
        calibrate("wavelengths", tmp_path / "inside", rig=rig)
