import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.decoding import decode, fit_size
from hsi_lidar_albedo.formats.images import write_exr
from hsi_lidar_albedo.formats.predictions import read_mask, read_prediction

RGB = np.linspace([0.1, 0.3, 0.9], [0.6, 0.5, 0.2], 24 * 32, dtype=np.float32).reshape(24, 32, 3)
RGBA = np.dstack([RGB, np.full((24, 32), 0.4, np.float32)])


def codes(values, kind):
    return np.rint(values * np.iinfo(kind).max).astype(kind)


def opencv(path, pixels):
    assert cv2.imwrite(str(path), pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])


def pillow(path, pixels):
    Image.fromarray(pixels).save(path)


def jpeg(path, pixels):
    Image.fromarray(pixels).save(path, quality=100, subsampling=0)


def tiff(path, pixels):
    tifffile.imwrite(path, pixels, photometric="rgb")


def exr(path, pixels):
    OpenEXR.File({}, {"RGBA": pixels}).write(str(path))


@pytest.mark.parametrize(
    ("name", "write", "pixels", "tolerance"),
    [
        ("a.png", pillow, codes(RGB, "u1"), 2e-3),
        ("a.PNG", pillow, codes(RGBA, "u1"), 2e-3),
        ("a.png", opencv, codes(RGB, "u2"), 1e-5),
        ("a.png", opencv, codes(RGBA, "u2"), 1e-5),
        ("a.jpg", jpeg, codes(RGB, "u1"), 0.015),
        ("a.tif", tiff, codes(RGBA, "u1"), 2e-3),
        ("a.tiff", opencv, codes(RGB, "u2"), 1e-5),
        ("a.tif", tiff, codes(RGBA, "u2"), 1e-5),
        ("a.tif", tiff, RGB, 0),
        ("a.exr", write_exr, RGB, 0),
        ("a.exr", exr, RGBA.astype(np.float16), 5e-4),
        ("a.npy", np.save, RGBA.astype(">f8"), 0),
        ("a.npy", np.save, RGB.transpose(2, 0, 1)[None], 0),
        ("a.npy", np.save, codes(RGB, "u2"), 1e-5),
    ],
    ids=range(14),
)
def test_every_format_gives_the_same_values(tmp_path, name, write, pixels, tolerance):
    write(tmp_path / name, pixels)
    np.testing.assert_allclose(read_prediction(tmp_path / name, "linear"), RGB, 0, tolerance)


@pytest.mark.parametrize("mode", ["L", "LA", "P"])
def test_grey_and_palette_pictures_become_rgb(tmp_path, mode):
    Image.new("RGB", (8, 6), (51,) * 3).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_allclose(
        read_prediction(tmp_path / "a.png", "linear"), np.full((6, 8, 3), 0.2), 1e-6
    )


@pytest.mark.parametrize(
    ("value", "encoding", "linear"),
    [
        (np.uint8(51), "srgb", 0.033105),
        (np.uint8(51), "gamma2.2", 0.028991),
        (np.float32(0.2), "srgb", 0.033105),
        (np.float64(-1), "log", 0.367879),
    ],
)
def test_encodings(value, encoding, linear):
    assert decode(np.full((1, 1), value), encoding).ravel() == pytest.approx([linear] * 3, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "write", "pixels", "encoding", "cause"),
    [
        ("a.png", pillow, codes(RGB, "u1"), None, "--encoding"),
        ("a.npy", np.save, RGB, None, "--encoding"),
        ("a.npy", np.save, 255 * RGB, "srgb", "from 0 to 1"),
        ("a.npy", np.save, codes(RGB, "i4"), "srgb", "int32"),
        ("a.npy", np.save, np.stack([RGB, RGB]), "linear", "not one image"),
        ("a.npy", np.save, np.array([{}]), "linear", "damaged"),
        ("a.png", pillow, codes(RGB, "u1"), "log", "unsigned"),
        ("a.tif", tiff, RGB.transpose(2, 0, 1), "linear", "planes"),
        ("a.bmp", pillow, codes(RGB, "u1"), "srgb", "not one of"),
    ],
    ids=range(9),
)
def test_what_is_open_to_doubt_is_refused(tmp_path, name, write, pixels, encoding, cause):
    write(tmp_path / name, pixels)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_prediction(tmp_path / name, encoding)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".npy"])
def test_a_cut_file_is_refused(tmp_path, suffix):
    path, noise = (
        tmp_path / f"a{suffix}",
        np.random.default_rng(0).integers(0, 255, (64, 64, 3), "u1"),
    )
    (np.save if suffix == ".npy" else pillow)(path, noise)
    path.write_bytes(path.read_bytes()[:-700])
    with pytest.raises(InputError, match=path.name):
        read_prediction(path, "srgb")


def test_resizing_averages_light_and_keeps_holes():
    stripes = np.zeros((8, 8, 3), np.float32)
    stripes[::2], stripes[0, 0] = 1, np.nan
    small = fit_size(stripes, (4, 4))
    assert np.isnan(small[0, 0]).all()
    assert (small[1:] == 0.5).all()
    assert fit_size(RGB, (48, 64)).mean() == pytest.approx(RGB.mean(), rel=1e-4)
    with pytest.raises(InputError, match="proportion"):
        fit_size(RGB, (32, 24))


def test_masks_in_any_form_agree(tmp_path):
    mask = RGB[..., 0] > 0.3
    drawn_on_nothing = np.dstack([np.full((24, 32, 3), 255), 255 * mask]).astype("u1")
    for index, pixels in enumerate([mask, mask.astype("u1"), drawn_on_nothing]):
        pillow(tmp_path / f"{index}.png", pixels)
        assert (read_mask(tmp_path / f"{index}.png", mask.shape) == mask).all()
    with pytest.raises(InputError, match="must have the truth's 9 x 9"):
        read_mask(tmp_path / "0.png", (9, 9))
