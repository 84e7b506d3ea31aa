"""The likely cause when the camera and the LiDAR do not show the same thing."""

from collections.abc import Callable

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.fit_evidence import Fit
from hsi_lidar_albedo.method.alignment.pose_search import PoseSearch
from hsi_lidar_albedo.method.rig import Rig

CLEARLY_BETTER = 1.25  # times the gain
_TURN = "set the capture's rotation to {} degrees more, or turn camera_from_lidar with the camera"
_MIRROR = "it was scanned or stored in the other direction"
REARRANGEMENTS: dict[str, Callable[[Array], Array]] = {
    f"lies on its side: {_TURN.format(90)}": lambda image: np.rot90(image, -1),
    f"is upside down: {_TURN.format(180)}": lambda image: np.rot90(image, 2),
    f"lies on its side: {_TURN.format(270)}": np.rot90,
    f"is mirrored left to right: {_MIRROR}": np.fliplr,
    f"is mirrored top to bottom: {_MIRROR}": np.flipud,
    "is mirrored and on its side: its lines and samples are swapped": lambda i: i.swapaxes(0, 1),
    "is mirrored and on its side: check how it was stored": lambda i: np.rot90(i[::-1]),
}


def require_upright(search: PoseSearch, best: Fit) -> None:
    """Refuse a cube that matches the LiDAR far better when it is turned or mirrored."""
    as_given, rivals = search.coarse_top()[0], []
    for cause, rearrange in REARRANGEMENTS.items():
        if rearrange(search.views[0].image).shape == search.views[0].image.shape:
            views = [view.showing(rearrange(view.image)) for view in search.views]
            rival = PoseSearch(views, search.guess, search.spread)
            rivals.append((rival.coarse_top()[0], cause, rival))
    for coarse_gain, cause, rival in sorted(rivals, key=lambda each: -each[0])[:2]:
        if coarse_gain > as_given:
            fit = rival.search()
            if fit.found and fit.gain > CLEARLY_BETTER * best.gain:
                raise InputError(f"by the LiDAR's edges, the cube {cause}")


def looks_inverted(rig: Rig) -> bool:
    """Most rigs have the image's up along the LiDAR's z. Here, only the inverse has."""
    rotation = rig.camera_from_lidar.rotation
    return bool(-rotation[1, 2] < 0.7 < -rotation[2, 1])


def likely_cause(rig: Rig) -> str:
    """For a scan that matches the image under no nearby pose, or is not in its view at all."""
    if looks_inverted(rig):
        return (
            "camera_from_lidar looks inverted. It must take LiDAR points into the camera's frame; "
            "the camera's pose in the LiDAR's frame is its inverse"
        )
    if abs(rig.camera_from_lidar.rotation[2, 2]) > 0.7:
        return (
            "camera_from_lidar points the camera along the LiDAR's z axis. It must lead to the "
            "optical frame (z forward, x right, y down), with the quaternion as x, y, z, w"
        )
    return (
        "the sweeps may be of another scene, or the rig file's camera_from_lidar or focal length "
        "is far off"
    )
