"""What the launch files need to know of settings, rig files and recordings, as JSON.

`ros2 launch` runs on ROS's own Python, which lacks this package's libraries. So the launch files
ask this program, which runs on the nodes' Python. What cannot work is refused here, before anything
starts.
"""

import json
import sys
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.lidar.in_bag import lidar_topic
from hsi_lidar_albedo.formats.lidar.pcap import check_pcap
from hsi_lidar_albedo.formats.messages.cube import CUBE_TYPE
from hsi_lidar_albedo.formats.messages.lidar import SCAN_TYPE, VELODYNE_MODELS
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.nodes.harness.demo import stage_rig
from hsi_lidar_albedo.settings import Settings, described
from hsi_lidar_albedo.simulation.options import SimulationSettings
from hsi_lidar_albedo.timing.pairing import Pairing

Arguments = dict[str, str]  # the launch arguments, with absolute paths
Plan = dict[str, Any]
DECLARATIONS = (Settings, Pairing)


def describe_settings(_: Arguments) -> Plan:
    return {name: schema["description"] for name, schema in described(*DECLARATIONS).items()}


def plan_rig(arguments: Arguments) -> Plan:
    plan, profile = _plan_measuring(arguments)
    if (record := arguments["record"]) and Path(record).exists():
        raise InputError(f"record:={record} exists, and is never overwritten: name a new folder")
    if arguments["driver"] != "velodyne":
        if arguments["pcap"]:
            raise InputError("pcap:= is played by the Velodyne driver, so leave out driver:=none")
        return plan | {"best_effort_driver": profile.model.startswith("OUSTER")}
    # The rig file decides, since another model's scale would give a wrong albedo.
    if (model := VELODYNE_MODELS.get(profile.model)) is None:
        raise InputError(
            f"the rig's LiDAR is {profile.model}: start its driver, and pass driver:=none"
        )
    if (asked := arguments["model"]) and asked not in (profile.model, model):
        raise InputError(f"model:={asked} contradicts the rig file, which has {profile.model}")
    if arguments["pcap"]:
        check_pcap(Path(arguments["pcap"]), profile)
    plan["fusion"]["lidar_type"] = SCAN_TYPE
    return plan | {"driver_model": model}


def plan_replay(arguments: Arguments) -> Plan:
    """`played` maps a recorded topic to the nodes'. Recorded outcomes would pass for new ones."""
    plan, profile = _plan_measuring(arguments)
    recorded = {}
    with Bag(arguments["bag"]) as bag:
        lidar = lidar_topic(bag, profile, arguments["topic"])
        lidar_type = plan["fusion"]["lidar_type"] = bag.topics[lidar].message_type
        played = {lidar: "velodyne_packets" if lidar_type == SCAN_TYPE else "velodyne_points"}
        if arguments["captures"]:
            if not Path(arguments["captures"]).is_dir():
                raise InputError(f"captures:={arguments['captures']} is not a folder")
            plan["fusion"].setdefault("pairing", "afterwards")
        elif len(cubes := bag.topics_of(CUBE_TYPE)) == 1:
            played[cubes[0]] = "cube"
            recorded = _recorded_settings(bag, cubes[0].rpartition("/")[0] + "/settings")
        else:
            raise InputError(f"the bag has {len(cubes)} cube topics: pass captures:=FOLDER")
        if arguments["extrinsics"] == "tf":
            if "/tf_static" not in bag.topics:
                raise InputError("the bag has no /tf_static: leave out extrinsics:=tf")
            played["/tf_static"] = "/tf_static"
    return plan | {"played": played, "recorded_settings": recorded}


def _recorded_settings(bag: Bag, topic: str) -> Plan:
    """Those that the live run ended with, where they are not the defaults."""
    if topic not in bag.topics_of("std_msgs/msg/String"):
        return {}
    *_, last = bag.messages([topic])
    stored = json.loads(last.message.data)
    defaults = {name: schema["default"] for name, schema in described(*DECLARATIONS).items()}
    return {name: value for name, value in stored.items() if value != defaults.get(name, value)}


def plan_demo(arguments: Arguments) -> Plan:
    """Simulates the rig into the folder `stage`."""
    size = SimulationSettings(size=arguments["size"]).size  # type: ignore[arg-type]
    staged = stage_rig(Path(arguments["stage"]), Path(arguments["results"]), size)
    plan, _ = _plan_measuring(arguments | {"rig": staged["fusion"]["rig"]})
    return plan | staged | {"fusion": staged["fusion"] | plan["fusion"]}


def _plan_measuring(arguments: Arguments) -> tuple[Plan, LidarProfile]:
    """The fusion node's parameters with the camera's pose, and the rig's LiDAR."""
    fusion: Plan = {name: arguments[name] for name in ("rig", "extrinsics", "camera_frame")}
    for kind in DECLARATIONS:
        given: Plan = {name: arguments[name] for name in described(kind) if arguments[name]}
        fusion |= {name: getattr(kind(**given), name) for name in given}
    for name in ("config", "velodyne_config"):
        if name in arguments and not Path(arguments[name]).is_file():
            raise InputError(f"{name}:={arguments[name]} is not a file")
    rig = read_rig(arguments["rig"])
    pose = rig.camera_from_lidar.inverse()
    plan = {"fusion": fusion, "lidar_from_camera": [*pose.translation, *pose.rotation_xyzw]}
    return plan, rig.lidar


PLANS = {"settings": describe_settings, "rig": plan_rig, "replay": plan_replay, "demo": plan_demo}


def main() -> None:
    """Takes the name of a plan, and the launch arguments as JSON."""
    try:
        print(json.dumps(PLANS[sys.argv[1]](json.loads(sys.argv[2]))))
    except (InputError, OSError) as error:
        raise SystemExit(str(error)) from None
