import json

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from hsi_lidar_albedo.cli.main import main
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.rig import Camera

LENS = Camera(512, 512, 920.5, 921.5, 250.0, 260.0, (-0.08, 0.01, 1e-3, 2e-3, 0.0))
OPTICAL_XYZW = [-0.5, 0.5, -0.5, 0.5]  # an optical frame in its body frame
ROS = """image_width: 512
image_height: 512
camera_name: iq
camera_matrix: {rows: 3, cols: 3, data: [920.5, 0, 250, 0, 921.5, 260, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.08, 0.01, 1e-3, 2e-3, 0]}
projection_matrix: {rows: 3, cols: 4, data: [900, 0, 251, 0, 0, 901, 261, 0, 0, 0, 1, 0]}
"""
KALIBR = """cam0:
  camera_model: pinhole
  intrinsics: [920.5, 921.5, 250.0, 260.0]
  distortion_model: radtan
  distortion_coeffs: [-0.08, 0.01, 0.001, 0.002]
  resolution: [512, 512]
  rostopic: /iq/image
"""
CALIB = {
    "camera": {
        "camera_model": "plumb_bob",
        "intrinsics": [920.5, 921.5, 250, 260],
        "distortion_coeffs": LENS.distortion,
    },
    "results": {"T_lidar_camera": [0.1, 0.2, 0.3, *OPTICAL_XYZW]},
}


@pytest.fixture
def calibrate(tmp_path, monkeypatch, capsys):
    """Gives the rig that a step writes, or its refusal."""
    monkeypatch.chdir(tmp_path)

    def run(words, out="out.yaml"):
        failed = main(["calibrate", *words.split(), "--out", out])
        return capsys.readouterr().err if failed else read_rig(out)

    run("init --lidar VLP-16 --offset 0 0 0", "rough.yaml")
    return run


def test_init_puts_what_lies_ahead_of_the_lens_in_the_middle(calibrate):
    rig = calibrate("init --lidar VLS128 --offset 0.1 -0.2 0.3 --turn 0 45 90")
    ahead, above = np.array([[0.1, 0.8, -0.7], [0.1, 0.8, -0.6]])
    middle, higher = rig.project(np.array([ahead, above]))
    assert middle == pytest.approx([255.5, 255.5])
    assert higher[0] == pytest.approx(255.5)
    assert higher[1] < 220
    assert rig.camera.fx == pytest.approx(923.1, abs=0.1)


def test_init_refuses_bad_values_and_keeps_existing_files(calibrate):
    assert "in metres" in calibrate("init --lidar VLS128 --offset 0 10 5")
    assert "SPECIM_IQ or" in calibrate("init --camera FX --lidar VLS128 --offset 0 0 0")
    assert "already exists" in calibrate("init --lidar VLS128 --offset 0 0 0", "rough.yaml")
    assert "never written" in calibrate("import a.yaml --rig rough.yaml --replace", "rough.yaml")
    assert read_rig("rough.yaml").lidar.model == "VLP16"


@pytest.mark.parametrize("text", [ROS, KALIBR, "\ufeff" + ROS.replace("\n", "\r\n")])
def test_a_lens_is_imported_and_the_rest_kept(calibrate, tmp_path, text):
    (tmp_path / "lens.yaml").write_bytes(text.encode())
    rig, rough = calibrate("import lens.yaml --rig rough.yaml"), read_rig("rough.yaml")
    assert (rig.camera, rig.lidar) == (LENS, rough.lidar)
    assert rig.camera_from_lidar == rough.camera_from_lidar


def test_calib_json_is_inverted(calibrate, tmp_path):
    (tmp_path / "calib.json").write_text(json.dumps(CALIB))
    rig = calibrate("import calib.json --rig rough.yaml")
    assert rig.camera == LENS
    assert rig.camera_from_lidar.apply(np.array([2.1, 0.2, 0.3])) == pytest.approx([0, 0, 2])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", ROS.replace("plumb_bob", "equidistant"), "lens model"),
        ("a.yaml", ROS.replace("2e-3, 0]", "2e-3, 0, 0.1, 0, 0]"), "lens model"),
        ("a.yaml", ROS.replace("image_width", "width"), "lacks image_width"),
        ("a.yaml", KALIBR.replace("pinhole", "omni"), "only pinhole"),
        ("a.yaml", KALIBR + KALIBR.replace("cam0", "cam1"), "--camera"),
        ("a.yaml", "fx: 3", "is not a ROS camera file"),
        ("a.json", json.dumps(CALIB).replace("T_lidar", "init_T_lidar"), "only guesses"),
        ("a.json", json.dumps(CALIB).replace("250", "960"), "another size"),
        ("a.json", "{", "not valid JSON"),
    ],
)
def test_what_does_not_fit_is_refused(calibrate, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    assert cause in calibrate(f"import {name} --rig rough.yaml")


def write_static_transforms(path, links):
    store, name = get_typestore(Stores.ROS2_JAZZY), "tf2_msgs/msg/TFMessage"
    make = {key.rpartition("/")[2]: kind for key, kind in store.types.items()}
    with Writer(path, version=8) as bag:
        topic = bag.add_connection("/tf_static", name, typestore=store)
        for time_ns, (parent, child, translation, xyzw) in enumerate(links):
            pose = make["Transform"](make["Vector3"](*translation), make["Quaternion"](*xyzw))
            link = make["TransformStamped"](make["Header"](make["Time"](0, 0), parent), child, pose)
            bag.write(topic, time_ns, store.serialize_cdr(make["TFMessage"]([link]), name))


def test_tf_static_is_chained_through_the_tree(calibrate, tmp_path):
    left = Rotation.from_euler("z", 90, degrees=True).as_quat()
    links = [
        ("base_link", "velodyne", (0, 0, 1), left),
        ("/base_link", "iq_link", (0.5, 0, 0.8), (0, 0, 0, 1)),
        ("iq_link", "iq_optical", (0, 0, 0), OPTICAL_XYZW),
        ("map", "marker", (0, 0, 0), (0, 0, 0, 1)),
    ]
    write_static_transforms(tmp_path / "bag", links)
    for options, cause in [
        ("--camera iq_link", "body frame"),
        ("--camera iq_optcal", "did you mean 'iq_optical'"),
        ("--lidar-frame marker", "no chain"),
    ]:
        assert cause in calibrate(f"import bag --rig rough.yaml {options}")
    pose = calibrate("import bag --rig rough.yaml").camera_from_lidar
    assert pose.apply(np.array([0, -2.5, -0.2])) == pytest.approx([0, 0, 2])
