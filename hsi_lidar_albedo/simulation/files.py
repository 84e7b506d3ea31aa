"""The files that a simulated rig leaves behind, with the truth beside them."""

from pathlib import Path

import numpy as np

from hsi_lidar_albedo.formats.atomic import require_only_own, whole_folder
from hsi_lidar_albedo.formats.rig_file import write_rig
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.simulation.render import Simulated
from hsi_lidar_albedo.simulation.sensors.cloud_bag import write_cloud_bag
from hsi_lidar_albedo.simulation.sensors.iq_folder import write_iq_folder

CAPTURE, LIDAR, RIG, TRUTH = "capture", "lidar", "rig.yaml", "truth.npz"


def write_simulated(
    simulated: Simulated, folder: Path | str, replace: bool = False, track: Track = untracked
) -> None:
    """Write `capture/`, `lidar/`, `rig.yaml` and `truth.npz`: all of them, or none."""
    require_room(Path(folder), replace)
    with whole_folder(folder, replace) as draft:
        write_iq_folder(simulated, draft / CAPTURE)
        write_cloud_bag(simulated.sweeps, simulated.rig.lidar.field, draft / LIDAR, track)
        write_rig(simulated.rig, draft / RIG)
        np.savez_compressed(draft / TRUTH, **vars(simulated.truth))


def require_room(folder: Path, replace: bool) -> None:
    """Only an earlier simulation may be replaced, and only if nothing has been added to it."""
    held, own = {path.name for path in folder.glob("*")}, {CAPTURE, LIDAR, RIG, TRUTH}
    require_only_own(folder, sorted(held - own if held >= own else held), replace)
