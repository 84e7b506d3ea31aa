"""What `hsi-albedo simulate` can vary."""

from typing import Literal

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.validation import Number, Text, Whole

MAX_CUBE_VALUES = 2**30


@declared
class SimulationSettings:
    seed: Whole = setting(0, "Picks the noise, and a room's or a yard's layout.", (0, 2**32))
    size: Whole = setting(512, "The picture's width and height in pixels.", (32, 2048))
    bands: Whole = setting(204, "Bands from 397 to 1004 nm.", (16, 1024))
    exposure_ms: Number = setting(20.0, "Of one line. White saturates at about 25.", (1.0, 500.0))
    white_mode: Literal["simultaneous", "custom"] = setting(
        "simultaneous", "How the camera stores its white."
    )
    light: Literal["", "solar", "sun", "halogen", "led"] = setting(
        "", "Give all the light one spectrum."
    )
    rig_lamp: bool = setting(False, "Add a halogen lamp beside the camera, two minutes later.")
    white_panel: bool = setting(False, "Put a white panel in the top right of the picture.")
    lidar: Text = setting("", "Another LiDAR model than the scene's own, as a rig file names it.")
    sweeps: Whole = setting(0, "Sweeps to record; 0 is the scene's own number.", (0, 6000))
    full_circle: bool = setting(False, "Record whole turns, not just the sector round the view.")
    lidar_gain: Number = setting(
        1.0, "An error in the LiDAR's scale that rig.yaml does not know of.", (0.1, 10.0)
    )
    imperfect: bool = setting(
        False, "Add bounce, rough surfaces, blur, glare and the LiDAR's own light."
    )
    noise_free: bool = setting(False, "Perfect sensors under a single light.")

    def __post_init__(self) -> None:
        if self.size**2 * self.bands > MAX_CUBE_VALUES:
            raise InputError(f"a simulated cube holds at most {MAX_CUBE_VALUES} values")
