"""A scene in, and what a rig would record of it out."""

from dataclasses import dataclass

from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.simulation.scene import Scene
from hsi_lidar_albedo.simulation.sensors.camera import photograph_scene
from hsi_lidar_albedo.simulation.sensors.imager import References
from hsi_lidar_albedo.simulation.sensors.lidar import Sweeps
from hsi_lidar_albedo.simulation.tracing.world import World
from hsi_lidar_albedo.simulation.truth import Truth


@dataclass(frozen=True, eq=False)
class Simulated:
    scene: Scene
    cube: Cube
    references: References  # as the camera stores them; the cube has them ready for use
    sweeps: Sweeps
    rig: Rig
    truth: Truth


def simulate(scene: Scene) -> Simulated:
    """The same scene always gives the same data, at any thread count."""
    world = World(scene)
    cube, references, truth = photograph_scene(world)
    return Simulated(scene, cube, references, Sweeps(world), scene.rig, truth)
