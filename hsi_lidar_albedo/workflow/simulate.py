"""A named scene, simulated under the options of the command line."""

from pathlib import Path
from typing import Any

from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.simulation import render
from hsi_lidar_albedo.simulation.files import require_room, write_simulated
from hsi_lidar_albedo.simulation.options import SimulationSettings
from hsi_lidar_albedo.simulation.scenes import configured_scene


def simulate(
    scene: str = "chart", out: Path | str | None = None, replace: bool = False, **options: Any
) -> render.Simulated:
    """Make what a rig would record of a scene whose albedo is known.

    Parameters
    ----------
    scene
        'chart', 'room', 'yard', or another that `hsi-albedo simulate --help` lists.
    out, replace
        A folder for capture/, lidar/, rig.yaml and truth.npz, and whether to replace an old one.
    **options
        Those of `hsi-albedo simulate`, such as seed, size in pixels, sweeps and light.

    Returns
    -------
    The cube, sweeps and rig, and `truth.albedo` as (size, size, 3) linear sRGB.

    Raises
    ------
    InputError
        If the scene or an option is unknown or out of range, or `out` is taken.

    Examples
    --------
    >>> simulate("yard", "my_yard", size=64, sweeps=2).truth.albedo.shape
    (64, 64, 3)
    """
    configured = configured_scene(scene, SimulationSettings(**options))
    if out:
        require_room(Path(out), replace)
    simulated = render.simulate(configured)
    if out:
        write_simulated(simulated, out, replace, track)
    return simulated
