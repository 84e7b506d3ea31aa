"""Draw docs/images/overview.png: the simulated chart's photograph, sparse albedo and dense albedo.

Usage: python benchmarks/readme_picture.py
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.variations import imperfect

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "overview.png"
WINDOW = np.s_[95:445, 70:470]
GAP_PX, CAPTION_PX = 8, 30


def main() -> None:
    simulated = simulate(imperfect(make_scene("chart")))
    cube, rig = simulated.cube, simulated.rig
    result = densify(cube, fuse(cube, accumulate(simulated.sweeps, rig), rig, Settings()))
    panels = {
        "Photograph (simulated)": result.image,
        "Albedo where the LiDAR measured it": result.albedo_sparse,
        "Dense albedo": result.albedo,
    }
    height, width, _ = result.image[WINDOW].shape
    sheet = Image.new("RGB", (3 * width + 2 * GAP_PX, height + CAPTION_PX), "white")
    font = ImageFont.load_default(18)
    for index, (caption, image) in enumerate(panels.items()):
        left = index * (width + GAP_PX)
        sheet.paste(Image.fromarray(srgb_bytes(image[WINDOW])), (left, 0))
        middle = left + width / 2, height + CAPTION_PX / 2
        ImageDraw.Draw(sheet).text(middle, caption, "black", font, anchor="mm")
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(PICTURE, optimize=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
