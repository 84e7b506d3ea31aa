"""rgb8 pictures with words in them, for a viewer that shows only images."""

import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.report.pictures import (
    UNCERTAINTY_LIMIT,
    status_key,
    status_picture,
    uncertainty_picture,
)

Colour = tuple[int, int, int]
PLAIN, FAINT = (235, 235, 235), (165, 165, 165)
GOOD, DOUBTFUL, BAD = (120, 225, 140), (255, 205, 90), (255, 125, 115)
BACKGROUND = (32, 32, 32)
SIDE_PX, LEGEND_PX, LEGEND_TEXT_PX = 512, 420, 34
NOTICE_PX, NOTICE_TEXT_PX, MARGIN_PX = (1000, 700), 38, 24


def notice(paragraphs: Iterable[tuple[str, Colour]]) -> Array:
    """The words, wrapped. They get smaller if they need to, and at last are cut off."""
    paragraphs, (width_px, height_px) = list(paragraphs), NOTICE_PX
    for size_px in range(NOTICE_TEXT_PX, 17, -2):
        font, top_px, placed = _font(size_px), MARGIN_PX, []
        for text, colour in paragraphs:
            for line in _wrapped(text[:2000], font, width_px - 2 * MARGIN_PX):
                placed.append((top_px, line, colour))
                top_px += size_px * 5 // 4
            top_px += size_px // 2
        if top_px <= height_px:
            break
    picture = Image.new("RGB", NOTICE_PX, BACKGROUND)
    for top_px, line, colour in placed:
        ImageDraw.Draw(picture).text((MARGIN_PX, top_px), line, colour, font)
    return np.asarray(picture)


def placeholder(text: str) -> Array:
    picture = Image.new("RGB", (SIDE_PX, SIDE_PX), BACKGROUND)
    ImageDraw.Draw(picture).text((SIDE_PX / 2, SIDE_PX / 2), text, FAINT, _font(30), "mm")
    return np.asarray(picture)


def status_with_legend(status: Array) -> Array:
    picture, draw, left_px = _beside_legend(status_picture(status))
    for row, (name, rgb8, share) in enumerate(status_key(status)):
        top_px, colour, font = 14 + 55 * row, PLAIN if share else FAINT, _font(LEGEND_TEXT_PX)
        draw.rectangle((left_px, top_px, left_px + 36, top_px + 36), rgb8, FAINT)
        draw.text((left_px + 48, top_px + 18), name, colour, font, "lm")
        draw.text((picture.width - 12, top_px + 18), f"{share:.0%}", colour, font, "rm")
    return np.asarray(picture)


def uncertainty_with_legend(bound_ciede2000: Array) -> Array:
    picture, draw, left_px = _beside_legend(uncertainty_picture(bound_ciede2000))
    font, top_px, height_px = _font(LEGEND_TEXT_PX), 130, 350
    draw.multiline_text((left_px, 14), "95 % error bound,\nin CIEDE2000", PLAIN, font)
    scale = np.linspace(UNCERTAINTY_LIMIT, 0, height_px)[:, None].repeat(48, axis=1)
    picture.paste(Image.fromarray(uncertainty_picture(scale)), (left_px, top_px))
    for share, suffix in ((0, ""), (0.5, ""), (1, " or more")):
        place_px = left_px + 62, top_px + height_px * (1 - share)
        draw.text(place_px, f"{share * UNCERTAINTY_LIMIT:g}{suffix}", PLAIN, font, "lm")
    return np.asarray(picture)


def _beside_legend(rgb8: Array) -> tuple[Image.Image, ImageDraw.ImageDraw, int]:
    """The picture at a fixed height with room on its right, and where that room begins."""
    width_px = min(max(round(SIDE_PX * rgb8.shape[1] / rgb8.shape[0]), 1), 4 * SIDE_PX)
    picture = Image.new("RGB", (width_px + LEGEND_PX, SIDE_PX), BACKGROUND)
    picture.paste(Image.fromarray(rgb8).resize((width_px, SIDE_PX), Image.Resampling.NEAREST))
    return picture, ImageDraw.Draw(picture), width_px + 20


def _wrapped(text: str, font: Any, width_px: int) -> list[str]:
    """With as many letters to a line as fit."""
    tries = (
        textwrap.wrap(text, letters) for letters in range(width_px * 5 // 2 // font.size, 0, -2)
    )
    return next(lines for lines in tries if all(font.getlength(x) <= width_px for x in lines))


@cache
def _font(size_px: int) -> Any:
    return ImageFont.load_default(size_px)
