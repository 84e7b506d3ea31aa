"""A damaged file is read or refused by name, and a fault of ours is never blamed on a file."""

import shutil

import laspy
import numpy as np
import pytest
import tifffile
from input_files import some_points, xyz_of
from measured import measured
from PIL import Image
from pypcd4 import Encoding, PointCloud
from simulated import small

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.images import write_exr
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.points.ply import write_ply
from hsi_lidar_albedo.formats.predictions import read_prediction
from hsi_lidar_albedo.formats.result_folder import read_result, write_result
from hsi_lidar_albedo.method.colour import lab

POINTS = some_points()
PICTURE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)


def write_las(path):
    las = laspy.create(point_format=0)
    las.xyz, las.intensity = xyz_of(POINTS), POINTS["intensity"]
    las.write(path)


def write_pcd(path):
    cloud = PointCloud.from_xyzi_points(np.column_stack([xyz_of(POINTS), POINTS["intensity"]]))
    cloud.save(path, Encoding(path.stem))


CLOUDS = {f"{each}.pcd": write_pcd for each in ("ascii", "binary", "binary_compressed")}
CLOUDS |= {"a.las": write_las, "a.ply": lambda path: write_ply(path, POINTS)}
PICTURES = {name: Image.fromarray(PICTURE).save for name in ("a.png", "a.jpg")}
PICTURES["a.tif"] = lambda path: tifffile.imwrite(path, PICTURE)
PICTURES["a.npy"] = lambda path: np.save(path, PICTURE / 255)
PICTURES["a.exr"] = lambda path: write_exr(path, np.float32(PICTURE / 255))


def refusals(file, read, places=15, within=400):
    """Cut or overwritten here and there, in the header above all."""
    whole, messages = file.read_bytes(), []
    for at in np.random.default_rng(0).integers(0, min(len(whole), within), places):
        for damaged in (
            whole[:at],
            *(whole[:at] + b + whole[at + 2 :] for b in (b"\xff9", b"\0 ")),
        ):
            file.write_bytes(damaged)
            try:
                read()
            except InputError as error:
                messages.append(str(error))
    file.write_bytes(whole)
    return messages


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CLOUDS | PICTURES)
def test_a_damaged_cloud_or_picture(tmp_path, name):
    file = tmp_path / name
    (CLOUDS | PICTURES)[name](file)
    said = refusals(
        file, lambda: list(read_sweeps(file)) if name in CLOUDS else read_prediction(file, "linear")
    )
    assert said
    assert [message for message in said if name not in message] == []


def test_each_file_of_a_damaged_result(tmp_path):
    folder = tmp_path / "room"
    write_result(measured(small("room", size=64)), folder)
    for name in ("albedo.exr", "status.png", "points.ply", "result.json", "spectra_by_group.npz"):
        said = refusals(folder / name, lambda: read_result(folder), places=5)
        assert said
        assert [message for message in said if str(folder) not in message] == []
        shutil.move(folder / name, tmp_path)
        with pytest.raises(InputError, match=name):
            read_result(folder)
        shutil.move(tmp_path / name, folder)


def test_a_fault_in_our_own_code_stays_what_it_is():
    with pytest.raises(ValueError, match=r"^matmul"), reading("a.bag"):
        lab(None)
