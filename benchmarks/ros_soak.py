"""Full clouds at 10 Hz with a cube now and then: processor, memory, drops and latency.

python benchmarks/ros_soak.py [--minutes 10] [--cube-every 30]
"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from ros_stage import MEASURING_NODES, run_for, running, verdict
from sensor_msgs.msg import Image

from hsi_lidar_albedo.nodes.parts.base import latched


def soak(minutes, cube_every_s, size):
    with running(size, full_circle=True) as (stage, probe), ThreadPoolExecutor(1) as copier:
        nodes = {node: psutil.Process(stage.graph.processes[node].pid) for node in MEASURING_NODES}
        arrived_s, copies, memory_mb = [], [], []
        probe.node.create_subscription(
            Image, "albedo/dense", lambda _: arrived_s.append(time.monotonic()), latched()
        )
        lidar = stage.drive_lidar(probe)
        run_for(probe, stage.exposure_s + 1)
        began_s, used_s = time.monotonic(), {n: sum(p.cpu_times()[:2]) for n, p in nodes.items()}
        for number in range(max(round(minutes * 60 / cube_every_s), 1)):
            copies.append(copier.submit(stage.capture, f"{number:03d}"))
            run_for(probe, cube_every_s)
            memory_mb.append({n: p.memory_info().rss / 2**20 for n, p in nodes.items()})
        elapsed_s = time.monotonic() - began_s
        cores = {n: (sum(p.cpu_times()[:2]) - used_s[n]) / elapsed_s for n, p in nodes.items()}
        probe.wait(lambda: len(probe.outcomes) >= len(copies))
        lidar.cancel()
        run_for(probe, 4)
        dropped = 1 - int(probe.figures("fusion")["clouds_received"]) / stage.clouds_sent
        saved = sum(outcome.saved for outcome in probe.outcomes)
    print(f"{stage.clouds_sent} simulated clouds of {stage.points} points, {len(copies)} cubes")
    latencies_s = [end_s - copy.result() for copy, end_s in zip(copies, arrived_s, strict=False)]
    return all(
        [
            verdict(f"{saved} of {len(copies)} cubes saved", saved == len(copies)),
            verdict(f"{dropped:.2%} of clouds dropped (under 1 %)", dropped < 0.01),
            report_cores(cores),
            *(report_memory(node, [m[node] for m in memory_mb]) for node in MEASURING_NODES),
            report_latency(latencies_s or [float("inf")]),
        ]
    )


def report_cores(cores):
    shares = ", ".join(f"{node} {share:.3f}" for node, share in cores.items())
    total = sum(cores.values())
    return verdict(f"{total:.3f} of a core (at most 0.25): {shares}", total <= 0.25)


def report_memory(node, memory_mb):
    """Flat: once the latched queues have filled, the later half peaks within 10 % of the first."""
    half = (len(memory_mb) + 1) // 2
    first, later = max(memory_mb[:half]), max(memory_mb[-half:])
    return verdict(f"{node} memory {first:.0f} MB, then {later:.0f} MB", later <= 1.1 * first)


def report_latency(latencies_s):
    text = f"first {latencies_s[0]:.2f}, median {statistics.median(latencies_s):.2f}"
    worst_s = max(latencies_s)
    return verdict(f"capture to dense albedo {worst_s:.2f} s at worst (5 s): {text}", worst_s <= 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--cube-every", type=float, default=30, metavar="SECONDS")
    parser.add_argument("--size", type=int, default=512, help="Of the cube, in pixels.")
    arguments = parser.parse_args()
    raise SystemExit(not soak(arguments.minutes, arguments.cube_every, arguments.size))
