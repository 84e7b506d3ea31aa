"""The scene whose captures are still arriving, on the rig or in a replayed bag."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from hsi_lidar_albedo.method.camera.light import NoInfrared
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pipeline import fuse, spectra_source
from hsi_lidar_albedo.method.result import Fusion
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.workflow.measure import numbered

SCENE_NOTE = "scene"  # a cube's note, and a result's input
DELIVERIES = "delivery_ids"  # a result's input


@dataclass
class OpenScene:
    """A cube without a scene's mark is measured by itself, and is not kept."""

    mark: str = ""
    scan: Scan | None = None
    taken: list[tuple[Cube, Mapping[str, str]]] = field(default_factory=list)

    def has_sweeps_for(self, notes: Mapping[str, str]) -> bool:
        return self.scan is not None and notes.get(SCENE_NOTE) == self.mark

    def fuse(
        self,
        cube: Cube,
        inputs: Mapping[str, str],
        scan_of_cube: Callable[[], Scan],
        rig: Rig,
        settings: Settings,
    ) -> tuple[Cube, Fusion, dict[str, str]]:
        """As `Job.fuse`, with the scene's earlier cubes. One that is refused stays out of it."""
        if (mark := inputs.get(SCENE_NOTE, "")) != self.mark:
            self.mark, self.scan, self.taken = mark, None, []
        scan = self.scan or scan_of_cube()
        if not mark:
            return cube, fuse(cube, scan, rig, settings), dict(inputs)
        # A capture that is sent again takes its own place.
        by_name = {own.name: (own, notes) for own, notes in [*self.taken, (cube, inputs)]}
        taken, cubes = list(by_name.values()), [own for own, _ in by_name.values()]
        try:
            fusion = fuse(cubes, scan, rig, settings)
        except NoInfrared:
            self.scan, self.taken = scan, taken  # the next may bring the lamp
            raise
        self.scan, self.taken = scan, taken
        places = {
            numbered("capture", k): n.get("capture", c.name) for k, (c, n) in enumerate(taken)
        }
        ids = " ".join(notes["delivery_id"] for _, notes in taken)
        return spectra_source(cubes, fusion), fusion, {**inputs, **places, DELIVERIES: ids}


def grew_from(inputs: Mapping[str, str], earlier: Mapping[str, str]) -> bool:
    """Whether a scene's result has every capture that an earlier one had."""
    ids = set(inputs.get(DELIVERIES, "").split())
    return DELIVERIES in earlier and set(earlier[DELIVERIES].split()) <= ids
