from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def local_ros():
    """Discovery stays on this machine, and the kernels are compiled once for all the nodes."""
    from hsi_lidar_albedo.method.pipeline import warm_up
    from hsi_lidar_albedo.nodes.harness.graph import keep_discovery_local

    keep_discovery_local()
    warm_up()


@pytest.fixture(scope="session")
def puck(tmp_path_factory):
    """The folder of the scene that `puck_packets` shows."""
    from simulated_packets import puck_scene

    from hsi_lidar_albedo.simulation.files import write_simulated

    folder = tmp_path_factory.mktemp("puck") / "scene"
    write_simulated(puck_scene(), folder)
    return folder


@pytest.fixture(scope="session")
def running(local_ros, tmp_path_factory):
    """`with running("fusion", ...) as rig`: each node in its own process, all to exit cleanly."""
    from ros_rig import Rig
    from simulated import small_folder

    from hsi_lidar_albedo.nodes.harness.graph import Graph
    from hsi_lidar_albedo.nodes.harness.probe import Probe

    @contextmanager
    def run(*nodes):
        folder, rig_file = tmp_path_factory.mktemp("rig"), small_folder() / "rig.yaml"
        with Graph() as graph, Probe(graph.namespace) as probe:
            rig = Rig(probe, folder)
            usual = {
                "lidar": {"source": small_folder() / "lidar"},
                "specim": {"rig": rig_file, "captures": rig.captures, "ledger_folder": folder},
                "fusion": {"rig": rig_file, "history_folder": folder},
                "densifier": {"results": rig.results},
                "evaluator": {"encoding": "srgb"},
                "screen": {},
            }
            rig.graph = graph
            rig.start = lambda node, **changes: graph.start(node, **usual[node] | changes)
            for node in nodes:
                rig.start(node)
            yield rig
            assert set(graph.stop(*graph.processes)) <= {0}

    return run
