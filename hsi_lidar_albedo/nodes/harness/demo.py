"""`make demo`: the four nodes on the simulated rig, with nothing but the ROS wheels."""

import math
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hsi_lidar_albedo.method.pipeline import warm_up
from hsi_lidar_albedo.msg import Metrics
from hsi_lidar_albedo.nodes.harness.graph import Graph, keep_discovery_local
from hsi_lidar_albedo.nodes.harness.probe import Probe
from hsi_lidar_albedo.simulation.files import CAPTURE, LIDAR, RIG, write_simulated
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.variations import imperfect


def stage_rig(folder: Path, results: Path, size: int = 512) -> dict[str, dict[str, Any]]:
    """Simulate the chart into an empty folder. Gives each node's parameters."""
    rig, captures = folder / "rig", folder / "captures"
    write_simulated(simulate(imperfect(make_scene("chart", size=size))), rig)
    captures.mkdir()
    (rig / CAPTURE).rename(captures / "chart")
    rig_file, state = str(rig / RIG), str(folder / "state")
    return {
        "densifier": {"results": str(results)},
        "fusion": {
            "rig": rig_file,
            "history_folder": state,
            "pairing": "afterwards",
            "wait_s": 2.0,
            "chart": "auto",
        },
        "specim": {"rig": rig_file, "captures": str(captures), "ledger_folder": state},
        "lidar": {"source": str(rig / LIDAR), "loop": True},
    }


def main(results: Path, size: int = 512) -> None:
    keep_discovery_local()
    print("Simulating the rig and starting its nodes. The first run also compiles.", flush=True)
    warm_up()  # once here, rather than in two nodes at once
    with TemporaryDirectory(prefix="hsi-albedo-") as folder, Graph() as graph:
        for node, parameters in stage_rig(Path(folder), results, size).items():
            graph.start(node, **parameters)
        metrics = _await_metrics(graph)
    if math.isnan(metrics.chart_ciede2000):
        raise SystemExit(f"the chart was not found: see {metrics.result_folder}")
    print(f"Error on the simulated chart: {metrics.chart_ciede2000:.2f} CIEDE2000")
    print(f"Report: {Path(metrics.result_folder, 'report.html')}")


def _await_metrics(graph: Graph) -> Any:
    with Probe(graph.namespace) as probe:
        metrics, outcomes = probe.listen(Metrics, "albedo/metrics"), probe.outcomes
        probe.wait(lambda: metrics or graph.ended() or any(not o.saved for o in outcomes))
    if ended := graph.ended():
        raise SystemExit(f"no result: {' and '.join(ended)} stopped")
    if not metrics:
        raise SystemExit(f"no result: {outcomes[0].detail}")
    return metrics[0]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped too
    try:
        main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    except KeyboardInterrupt:
        raise SystemExit(130) from None
