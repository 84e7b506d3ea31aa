"""A rig: the LiDAR's driver, the SPECIM, fusion and densifier nodes, and the pose on TF."""

from launch.actions import ExecuteProcess, OpaqueFunction

from hsi_lidar_albedo.nodes import launching
from hsi_lidar_albedo.nodes.launching import argument
from launch import LaunchDescription

CACHE_BYTES = 512 * 2**20  # the recorder's default is less than one cube


def generate_launch_description():
    velodyne_config = launching.share("config", "velodyne.yaml")
    return LaunchDescription(
        [
            argument("rig", None, "The rig file."),
            argument("captures", None, "The folder that captures are copied into."),
            argument("driver", "velodyne", "'none' if you start your own.", "velodyne", "none"),
            argument("model", "", "VLS128, VLP16, VLP32C or HDL32E. By default the rig file's."),
            argument("pcap", "", "Play this file in place of the live sensor."),
            argument("points_topic", "velodyne_points", "The topic of the LiDAR's clouds."),
            argument("record", "", "Record the inputs and the results as this new MCAP bag."),
            argument("velodyne_config", velodyne_config, "Parameters of the Velodyne driver."),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    arguments = launching.given_arguments(context)
    plan = launching.ask_for_plan("rig", arguments)
    actions = [launching.specim_node(arguments), *launching.measuring_nodes(arguments, plan)]
    lidar_topic = arguments["points_topic"]
    if arguments["driver"] == "velodyne":
        actions.append(velodyne_driver(arguments, plan["driver_model"]))
        lidar_topic = "velodyne_packets"
    if arguments["record"]:
        actions.append(recorder(arguments, plan, lidar_topic))
    return [*actions, *launching.viewer(arguments)]


def velodyne_driver(arguments, model):
    given = {"model": model, "frame_id": arguments["lidar_frame"], "pcap": arguments["pcap"]}
    typed = launching.typed({name: text for name, text in given.items() if text})
    return launching.other_node(
        "velodyne_driver",
        "velodyne_driver_node",
        arguments,
        parameters=[arguments["velodyne_config"], typed],
        **launching.RESTARTED,
    )


def recorder(arguments, plan, lidar_topic):
    wanted = [lidar_topic, "cube", "settings", "/tf_static"]
    wanted += ["outcome", "albedo/.*", "camera/.*", "/diagnostics"]
    topics = "|".join(launching.full_topic(arguments, topic) for topic in wanted)
    command = ["ros2", "bag", "record", "--output", arguments["record"]]
    command += ["--storage", "mcap", "--max-cache-size", str(CACHE_BYTES)]
    command += ["--disable-keyboard-controls", "--regex", f"^({topics})$"]
    return ExecuteProcess(
        cmd=command,
        name="recorder",
        additional_env=launching.cloud_listener_environment(plan),
        output="screen",
        sigterm_timeout="60",  # time to write out a full cache on Ctrl-C
        on_exit=launching.failing_the_launch("the recorder has stopped", lambda _: True),
    )
