"""Sees a replay through: it starts the player once the nodes are ready, and awaits every outcome.

Its exit status is 0 only if every capture was saved.
"""

import argparse
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.messages.cube import CUBE_TYPE, delivery_id_of
from hsi_lidar_albedo.nodes.harness.probe import Probe

WORKERS = ("fusion", "densifier")
PATIENCE_S = 15.0  # beyond the fusion node's wait_s, with nothing at work and nothing changing
Tally = tuple[int, dict[str, str], list[str]]  # saved; refused, with why; still without an outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespace", default="/")
    parser.add_argument("--cubes-of", type=Path, help="The bag, unless specim sends the cubes.")
    parser.add_argument("player", nargs="+", help="The command that plays the bag.")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        cubes = _cubes_in(arguments.cubes_of) if arguments.cubes_of else None
        with Probe(arguments.namespace) as probe:
            probe.wait(lambda: all(probe.says(node).startswith("ready") for node in WORKERS))
            _play(probe, arguments.player)
            saved, refused, unfinished = _await_outcomes(probe, lambda: _tally(probe, cubes))
    except (InputError, OSError) as error:
        raise SystemExit(f"replay: {error}") from None
    except KeyboardInterrupt:
        return 130
    for name, cause in refused.items():
        print(f"{name} was refused: {cause}")
    for what in unfinished:
        print(f"No outcome: {what}")
    print(f"{saved} saved, {len(refused)} refused, {len(unfinished)} without an outcome")
    return int(bool(refused or unfinished or not saved))


def _cubes_in(path: Path) -> dict[str, str]:
    """Their names, by delivery id."""
    with Bag(path) as bag:
        cubes = (recorded.message for recorded in bag.messages(bag.topics_of(CUBE_TYPE)))
        return {delivery_id_of(cube): cube.name for cube in cubes}


def _play(probe: Probe, command: list[str]) -> None:
    with subprocess.Popen(command) as player:
        try:
            probe.wait(lambda: player.poll() is not None, float("inf"))
        finally:
            player.terminate()
    if player.returncode:
        raise InputError(f"the player ended with status {player.returncode}")


def _await_outcomes(probe: Probe, tally: Callable[[], Tally]) -> Tally:
    """Until all have one, or until it is plain that the rest never will."""
    last, changed_s = tally(), time.monotonic()

    def is_over() -> bool:
        nonlocal last, changed_s
        if (now := tally()) != last or any(probe.says(n).startswith("working") for n in WORKERS):
            last, changed_s = now, time.monotonic()
        patience_s = PATIENCE_S + float(probe.figures("fusion")["wait_s"])
        return not now[2] or time.monotonic() - changed_s > patience_s

    probe.wait(is_over, float("inf"))
    return last


def _tally(probe: Probe, cubes: dict[str, str] | None) -> Tally:
    if cubes is None:
        return _tally_of_folder(probe)
    heard = {o.delivery_id: o for o in probe.outcomes if o.delivery_id in cubes}
    refused = {outcome.name: outcome.detail for outcome in heard.values() if not outcome.saved}
    saved = sum(outcome.saved for outcome in heard.values())
    return saved, refused, [name for key, name in cubes.items() if key not in heard]


def _tally_of_folder(probe: Probe) -> Tally:
    """By the SPECIM node's word, which counts what an earlier run saved or refused too."""
    figures = probe.figures("specim")
    if not figures:
        return 0, {}, ["the specim node has not started"]
    problems = {
        name.removeprefix("specim: "): status.message
        for name, status in probe.statuses.items()
        if name.startswith("specim: ")
    }
    waiting = figures["waiting_for"].split("/") if figures["waiting_for"] else []
    refused = {name: cause for name, cause in problems.items() if name not in waiting}
    unfinished = [f"{name} ({problems.get(name, 'sent')})" for name in waiting]
    return int(figures["saved"]), refused, unfinished
