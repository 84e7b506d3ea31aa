"""What `hsi-albedo experiments` can vary."""

from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.validation import Whole


@declared
class ExperimentSettings:
    dip_steps: Whole = setting(
        400, "Steps of each deep image prior; 0 leaves both out.", (0, 100_000)
    )
    dip_channels: Whole = setting(32, "Width of the deep image prior's network.", (4, 256))
