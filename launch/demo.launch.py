"""The nodes on a simulated rig. It needs no hardware, and stays on this machine."""

from launch.actions import LogInfo, OpaqueFunction, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration

from hsi_lidar_albedo.nodes import launching
from hsi_lidar_albedo.nodes.launching import argument
from launch import LaunchDescription


def generate_launch_description():
    domain_id = LaunchConfiguration("domain_id")
    return LaunchDescription(
        [
            argument("size", "512", "Width and height of the simulated cube, in pixels."),
            argument("domain_id", "77", "A ROS_DOMAIN_ID that no real rig uses."),
            *launching.common_arguments(),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            SetEnvironmentVariable("ROS_DOMAIN_ID", domain_id),
            LogInfo(msg=["Simulating the rig. To see its topics, set ROS_DOMAIN_ID=", domain_id]),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    arguments = launching.given_arguments(context)
    plan = launching.ask_for_plan("demo", arguments | {"stage": launching.scratch_folder()})
    camera = plan["specim"] | {"camera_frame": arguments["camera_frame"]}
    return [
        launching.own_node("lidar", arguments, plan["lidar"]),
        launching.own_node("specim", arguments, camera),
        *launching.measuring_nodes(arguments, plan),
        *launching.viewer(arguments),
    ]
