"""What a lens does to the light on its way to the sensor."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.scene import Imager

SHIFT_SHARE = 0.4  # of the blur: how far the infrared lies below the green
GLARE_CELLS = 3  # across the picture


def through_lens(signal: Array, wavelength_nm: Array, imager: Imager) -> None:
    """Blur, shift and veil a float32 (rows, columns, bands) in place."""
    size = signal.shape[1::-1]
    for band, from_green in enumerate((wavelength_nm - 550) / 450):
        sharp = signal[..., band].copy()
        veil = cv2.resize(cv2.resize(sharp, (GLARE_CELLS,) * 2, interpolation=cv2.INTER_AREA), size)
        if imager.blur_px:
            shift = np.array([[1, 0, 0], [0, 1, SHIFT_SHARE * imager.blur_px * from_green]])
            blurred = cv2.GaussianBlur(sharp, (0, 0), imager.blur_px * (1 + from_green**2))
            sharp = cv2.warpAffine(blurred, shift, size, borderMode=cv2.BORDER_REPLICATE)
        signal[..., band] = sharp + imager.glare * (veil - sharp)
