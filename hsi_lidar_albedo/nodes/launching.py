"""What the launch files share. It runs on ROS's own Python, so it imports nothing else of ours."""

import atexit
import json
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_path
from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "hsi_lidar_albedo"
PATHS = ("bag", "captures", "config", "pcap", "record", "results", "rig", "velodyne_config")
RESTARTED = {"respawn": True, "respawn_delay": 2.0, "output": "screen"}
REFUSED = 1  # a node's exit status when its parameters are wrong
OPTICAL_FROM_UPRIGHT = (0, 0, 0, 0.5, -0.5, 0.5, 0.5)  # x ahead and z up, as RViz's views expect
DDS_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # 2.x and 3.x
Arguments = Mapping[str, str]
Plan = Mapping[str, Any]


def share(*parts: str) -> str:
    return str(get_package_share_path(PACKAGE).joinpath(*parts))


def program(name: str) -> str:
    return str(Path(get_package_prefix(PACKAGE), "lib", PACKAGE, name))


def ask_for_plan(name: str, arguments: Arguments) -> Any:
    """See launch_plan.py. Its refusal ends the launch."""
    command = [program("launch_plan"), name, json.dumps(arguments)]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def argument(name: str, default: str | None, description: str, *choices: str) -> Any:
    """One with no default is required."""
    choices = ("true", "false") if default in ("true", "false") else choices
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=list(choices) or None
    )


def common_arguments() -> list[Any]:
    return [
        argument("results", "results", "Each result is saved in a new folder inside this one."),
        argument("namespace", "", "The namespace of every node and topic."),
        argument("config", share("config", "nodes.yaml"), "Parameters of the nodes."),
        argument("rviz", "false", "Open RViz."),
        argument("publish_tf", "true", "Publish the rig file's pose on /tf_static."),
        argument("extrinsics", "rig", "Take the pose from the rig file or from TF.", "rig", "tf"),
        argument("lidar_frame", "velodyne", "The frame of the LiDAR's clouds."),
        argument("camera_frame", "specim_optical", "The camera's optical frame."),
        *(
            argument(name, "", f"{description} Overrides the config.")
            for name, description in ask_for_plan("settings", {}).items()
        ),
    ]


def given_arguments(context: Any) -> dict[str, str]:
    """With every path absolute."""
    return {
        name: str(Path(text).expanduser().absolute()) if name in PATHS and text else text
        for name, text in context.launch_configurations.items()
        if isinstance(text, str)
    }


def scratch_folder(parent: Path | None = None) -> str:
    """It is removed when the launch ends."""
    folder = TemporaryDirectory(prefix="hsi-albedo-", dir=parent)
    atexit.register(folder.cleanup)
    return folder.name


def failing_the_launch(reason: str, fatal: Callable[[int], bool]) -> Callable[..., None]:
    """For `on_exit`. Only an exception gives `ros2 launch` a status other than 0."""

    def on_exit(event: Any, context: Any) -> None:
        if fatal(event.returncode) and not context.is_shutdown:
            raise RuntimeError(reason)

    return on_exit


def typed(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Or launch would read each text as YAML."""
    return {key: ParameterValue(value, value_type=type(value)) for key, value in parameters.items()}


def own_node(name: str, arguments: Arguments, parameters: Mapping[str, Any], **options: Any) -> Any:
    """Restarted if it dies: it takes up the capture that it had in hand."""
    return other_node(
        PACKAGE,
        name,
        arguments,
        name=name,
        parameters=[arguments["config"], typed(parameters)],
        on_exit=failing_the_launch(f"{name} cannot start: see above", lambda code: code == REFUSED),
        **RESTARTED,
        **options,
    )


def cloud_listener_environment(plan: Plan) -> dict[str, str]:
    """The user's own choice of transport stands. Local-only discovery makes such a choice too."""
    chosen = os.environ.keys() & {*DDS_PROFILES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_LOCALHOST_ONLY"}
    local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if chosen or local or not plan.get("best_effort_driver"):
        return {}
    return dict.fromkeys(DDS_PROFILES, share("config", "best_effort_clouds.xml"))


def other_node(package: str, executable: str, given: Arguments, **options: Any) -> Any:
    return Node(package=package, executable=executable, namespace=given["namespace"], **options)


def specim_node(arguments: Arguments, **parameters: Any) -> Any:
    """Its ledger lies with the results, so a new results folder means every capture again."""
    given = {
        **{name: arguments[name] for name in ("captures", "rig", "camera_frame")},
        "ledger_folder": str(Path(arguments["results"], ".ledger")),
        **({"with_white": False} if arguments["white_regions"] else {}),
    }
    return own_node("specim", arguments, given | parameters)


def measuring_nodes(arguments: Arguments, plan: Plan, **shared: Any) -> list[Any]:
    """Fusion, the densifier, the screen and the transforms. The first two take `shared`."""
    remappings = [("velodyne_points", arguments.get("points_topic", "velodyne_points"))]
    camera, lidar = arguments["camera_frame"], arguments["lidar_frame"]
    listening = {"remappings": remappings, "additional_env": cloud_listener_environment(plan)}
    actions = [
        own_node("fusion", arguments, plan["fusion"] | shared, **listening),
        own_node("densifier", arguments, {"results": arguments["results"]} | shared),
        own_node("screen", arguments, {}),
        _static_transform(arguments, camera, f"{camera}_upright", OPTICAL_FROM_UPRIGHT),
    ]
    if arguments["publish_tf"] == "true" and arguments["extrinsics"] == "rig":
        # The camera is the child, since a robot's own description may give the LiDAR a parent.
        actions.append(_static_transform(arguments, lidar, camera, plan["lidar_from_camera"]))
    return actions


def viewer(arguments: Arguments, **options: Any) -> list[Any]:
    """RViz, if it was asked for. On simulated time, it would go blank whenever a bag loops."""
    words = ["-d", share("rviz", "albedo.rviz"), "-f", f"{arguments['camera_frame']}_upright"]
    if arguments["rviz"] != "true":
        return []
    return [other_node("rviz2", "rviz2", arguments, arguments=words, output="screen", **options)]


def full_topic(arguments: Arguments, topic: str) -> str:
    namespace = "" if topic.startswith("/") else arguments["namespace"]
    return "/" + "/".join(part for part in f"{namespace}/{topic}".split("/") if part)


def _static_transform(given: Arguments, parent: str, child: str, pose: Sequence[float]) -> Any:
    options = ("--x", "--y", "--z", "--qx", "--qy", "--qz", "--qw")
    words = [w for name, value in zip(options, pose, strict=True) for w in (name, f"{value:.12f}")]
    words += ["--frame-id", parent, "--child-frame-id", child]
    return other_node("tf2_ros", "static_transform_publisher", given, arguments=words, **RESTARTED)
