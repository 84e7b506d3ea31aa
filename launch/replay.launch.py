"""A recorded bag, on simulated time, through the fusion and densifier nodes.

It ends once every capture has its outcome and RViz is closed, and fails unless all were saved.
"""

from pathlib import Path

import yaml
from launch.actions import ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.logging import launch_config

from hsi_lidar_albedo.nodes import launching
from hsi_lidar_albedo.nodes.launching import argument
from launch import LaunchDescription

READ_AHEAD = 50  # messages; the player's own 1000 clouds would take 5 GB


def generate_launch_description():
    return LaunchDescription(
        [
            argument("bag", None, "The recording."),
            argument("rig", None, "The rig file."),
            argument("captures", "", "A folder of captures, for a bag that holds only the LiDAR."),
            argument("topic", "", "The LiDAR's topic, in a bag that has several."),
            argument("rate", "1.0", "Speed of playing."),
            argument("loop", "false", "Start again at the end."),
            argument("delay", "3", "Seconds for the nodes to find the player before it plays."),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    arguments = launching.given_arguments(context)
    plan = launching.ask_for_plan("replay", arguments)
    # A history of its own, so that no sweeps of the rig or of another replay are mixed in.
    history = Path("~/.ros/hsi_lidar_albedo").expanduser()
    history.mkdir(parents=True, exist_ok=True)
    plan["fusion"]["history_folder"] = launching.scratch_folder(history)
    actions = []
    if arguments["config"] == launching.share("config", "nodes.yaml"):  # the user's own stands
        kept = {k: v for k, v in plan["recorded_settings"].items() if k not in plan["fusion"]}
        plan["fusion"] |= kept
        actions += [LogInfo(msg=f"As in the recording, {k} is {v}.") for k, v in kept.items()]
    actions += launching.measuring_nodes(arguments, plan, use_sim_time=True)
    command = [launching.program("replay"), "--namespace", launching.full_topic(arguments, "")]
    if arguments["captures"]:
        actions.append(launching.specim_node(arguments, use_sim_time=True))
    else:
        command += ["--cubes-of", arguments["bag"]]
    command += ["--", *player(arguments, plan["played"])]
    statuses = {}

    def on_exit(event, context):
        statuses[event.action] = event.returncode
        if len(statuses) < len(awaited):
            return None
        # Ctrl-C is the only way out of a loop, and so no failure there.
        if statuses[awaited[0]] and not (context.is_shutdown and arguments["loop"] == "true"):
            raise RuntimeError("not every capture was saved: see above")
        return None if context.is_shutdown else Shutdown(reason="the replay is over")

    replay = ExecuteProcess(cmd=command, name="replay", output="screen", on_exit=on_exit)
    awaited = [replay, *launching.viewer(arguments, on_exit=on_exit)]
    return [*actions, *awaited]


def player(arguments, played):
    profiles = yaml.safe_load(Path(launching.share("config", "replay_qos.yaml")).read_bytes())
    overrides = Path(launch_config.log_dir, "replay_qos.yaml")
    overrides.write_text(yaml.safe_dump({name: profiles[ours] for name, ours in played.items()}))
    remaps = [f"{name}:={launching.full_topic(arguments, ours)}" for name, ours in played.items()]
    command = ["ros2", "bag", "play", arguments["bag"], "--clock", "40"]
    command += ["--rate", arguments["rate"], "--delay", arguments["delay"]]
    command += ["--read-ahead-queue-size", str(READ_AHEAD), "--wait-for-all-acked", "30000"]
    command += ["--qos-profile-overrides-path", str(overrides), "--disable-keyboard-controls"]
    command += ["--topics", *played, "--remap", *remaps]
    return [*command, "--loop"] if arguments["loop"] == "true" else command
