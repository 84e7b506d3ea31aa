"""What a LiDAR's intensity means: the paper's Eq. 1, for each kind of sensor."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.validation import NotNegative, Number, Positive

# Of the diffuse range's end. Bright matte things stray a little past it; retroreflectors, far past.
RETRO_FACTOR = 1.25


@dataclass(frozen=True)
class LidarProfile:
    """A sensor's response, with R in metres:

    intensity = full_scale * (ring_gain * reflectance * cos^incidence_exponent
                              / R^range_exponent)^response_exponent
    """

    model: str
    wavelength_nm: Positive
    full_scale: Positive | None  # a perfect diffuser, face on, at 1 m; None until it is calibrated
    retro_above: Positive | None = None  # the diffuse range ends here; brighter matte things clip
    max_intensity: Positive | None = 255  # the most that the field can hold
    field: str = "intensity"
    range_exponent: Number = 0.0  # 0 where the sensor has already compensated for range
    incidence_exponent: NotNegative = 1.0
    response_exponent: Positive = 1.0
    ring_gains: tuple[Positive, ...] = ()  # lowest ring first
    min_range_m: NotNegative = 0.4
    scale_uncertainty: NotNegative = 0.15  # relative, 95 %; an assumption until it is calibrated
    calibrated: bool = False

    def reflectance(
        self, intensity: Array, range_m: Array, cos_incidence: Array | float, ring: Array
    ) -> Array:
        """Eq. 1, solved for the reflectance at the laser's wavelength. Ring -1 is unknown."""
        if self.full_scale is None:
            raise InputError(
                f"the {self.model} profile has no scale from a data sheet: set lidar.full_scale "
                "in the rig file, or run 'hsi-albedo calibrate intensity'"
            )
        echo = (np.maximum(intensity, 0) / self.full_scale) ** (1 / self.response_exponent)
        if self.ring_gains:
            echo = echo / self._gain(ring)
        geometry = cos_incidence**self.incidence_exponent / range_m**self.range_exponent
        return np.asarray(echo / geometry)

    def is_clipped(self, intensity: Array) -> Array:
        """Which returns have reached the end of the range, and so give only a lower bound."""
        return np.asarray(intensity >= (self.retro_above or self.max_intensity or np.inf))

    def is_retroreflective(self, intensity: Array) -> Array:
        return np.asarray(intensity > RETRO_FACTOR * (self.retro_above or np.inf))

    def _gain(self, ring: Array) -> Array:
        if ring.min(initial=0) < 0 or ring.max(initial=0) >= len(self.ring_gains):
            raise InputError(
                f"the rig file has gains for rings 0 to {len(self.ring_gains) - 1}, but the "
                "clouds have other rings or no ring field: remove lidar.ring_gains or recalibrate"
            )
        return np.asarray(np.array(self.ring_gains)[ring])


PROFILES = {
    profile.model: profile
    for profile in (
        LidarProfile("VLS128", 903.0, full_scale=100, retro_above=100),
        LidarProfile("VLP16", 903.0, full_scale=100, retro_above=100),
        LidarProfile("VLP32C", 903.0, full_scale=100, retro_above=100),
        LidarProfile("HDL32E", 903.0, full_scale=100, retro_above=100),
        LidarProfile("OUSTER_SIGNAL", 865.0, None, max_intensity=65535, range_exponent=2.0),
        LidarProfile("OUSTER_REFLECTIVITY", 865.0, 100, retro_above=100, field="reflectivity"),
        LidarProfile("HESAI", 905.0, full_scale=100, retro_above=100),
        LidarProfile("ROBOSENSE", 905.0, full_scale=100, retro_above=100),
        LidarProfile("LIVOX", 905.0, full_scale=150, retro_above=150, min_range_m=0.1),
        LidarProfile("R_SQUARED", 905.0, None, max_intensity=None, range_exponent=2.0),
    )
}
