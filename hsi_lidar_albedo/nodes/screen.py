"""The screen node: what the operator reads in RViz, as pictures that are never empty."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.msg import Metrics, Outcome
from hsi_lidar_albedo.nodes.parts.base import (
    ERROR,
    OK,
    WARN,
    AlbedoNode,
    Status,
    latched,
    own_statuses,
)
from hsi_lidar_albedo.nodes.parts.layers import OnDemand
from hsi_lidar_albedo.nodes.parts.messages import image_message, image_pixels
from hsi_lidar_albedo.report import screen_pictures as pictures
from hsi_lidar_albedo.report.headline import headline_text
from hsi_lidar_albedo.report.screen_pictures import BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Colour

SILENCE_S = 5.0  # a node reports every second
NOTABLE_PERCENT = 5
COLOURS = {OK: FAINT, WARN: DOUBTFUL, ERROR: BAD}
NODES = {"specim": "Camera", "fusion": "Fusion", "densifier": "Densifier"}
Paragraph = tuple[str, Colour]


def _uncertainty(bound: Array) -> Array:
    if np.isnan(bound).all():
        return pictures.placeholder("This method gives none")
    return pictures.uncertainty_with_legend(bound)


PANELS: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "photograph": ("camera/image", srgb_bytes),
    "albedo": ("albedo/dense", srgb_bytes),
    "status": ("albedo/status", pictures.status_with_legend),
    "uncertainty": ("albedo/uncertainty", _uncertainty),
}


class ScreenNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("screen")
        self._outcome: Any = None
        self._refusals: set[str] = set()  # the nodes go on reporting these, but they are old news
        self._metrics: Any = None
        self._heard: dict[str, tuple[float, dict[str, Any]]] = {}  # by node: when, and what
        self._said: list[Paragraph] = []
        self._notice = OnDemand(self, Image, "screen/notice")
        for name, (topic, picture) in PANELS.items():
            panel = OnDemand(self, Image, f"screen/{name}")
            panel.offer(lambda: image_message(pictures.placeholder("No result yet"), Header()))
            self.input(Image, topic, partial(_show, panel, picture), latched())
        self.input(Outcome, "outcome", self._take_outcome, latched(50))
        self.input(Metrics, "albedo/metrics", partial(setattr, self, "_metrics"), latched())
        self.input(DiagnosticArray, "/diagnostics", self._take_statuses, 50)
        self.every(0.25, self._update_notice)

    def status(self) -> Status:
        return OK, " ".join(text for text, _ in self._of_the_last_capture()), {}

    def _take_outcome(self, outcome: Any) -> None:
        self._outcome = outcome
        if not outcome.saved:
            self._refusals.add(outcome.detail)

    def _take_statuses(self, message: Any) -> None:
        statuses = own_statuses(message, self.get_namespace())
        for node in statuses.keys() & NODES:
            self._heard[node] = time.monotonic(), statuses

    def _update_notice(self) -> None:
        if (said := [*self._of_the_last_capture(), *self._of_the_nodes()]) != self._said:
            self._said = said
            self._notice.offer(lambda: image_message(pictures.notice(said), Header()))

    def _of_the_last_capture(self) -> Iterator[Paragraph]:
        outcome, metrics = self._outcome, self._metrics
        if outcome is None:
            yield "No capture yet.", PLAIN
            yield "To aim, bring what matters into the green rings inside the yellow frame.", PLAIN
        elif not outcome.saved:
            yield f"Refused {outcome.name}: {outcome.detail}", BAD
            if metrics:
                yield f"The albedo shown is still that of {metrics.name}.", DOUBTFUL
        else:
            yield f"Saved {outcome.name} in {outcome.detail}", GOOD
            if metrics and metrics.result_folder == outcome.detail:
                figures = {figure.key: figure.value for figure in metrics.figures}
                yield headline_text(figures) + ".", PLAIN
                yield from _warnings(figures)

    def _of_the_nodes(self) -> Iterator[Paragraph]:
        for node, title in NODES.items():
            heard_s, statuses = self._heard.get(node, (-math.inf, {}))
            if time.monotonic() - heard_s > SILENCE_S:
                if statuses or node != "specim":  # a replay may have none
                    yield f"{title}: not answering.", BAD
                continue
            state = statuses[node]
            yield f"{title}: {state.message}.", COLOURS.get(state.level, BAD)
            if dropped := int({v.key: v.value for v in state.values}.get("clouds_dropped", 0)):
                yield f"{dropped} of the LiDAR's sweeps have been lost.", DOUBTFUL
            for name, problem in statuses.items():
                subject = name.removeprefix(f"{node}: ")
                if name != node and problem.message not in self._refusals:
                    yield f"{subject}: {problem.message}", COLOURS.get(problem.level, BAD)


def _show(panel: OnDemand, picture: Callable[[Array], Array], image: Any) -> None:
    panel.offer(lambda: image_message(picture(image_pixels(image)), image.header))


def _warnings(figures: dict[str, str]) -> Iterator[Paragraph]:
    """What the operator can still put right before moving the tripod."""
    if figures.get("alignment") == "undetermined":
        yield "Nothing confirms that the camera and the LiDAR saw the same scene.", DOUBTFUL
    if (clipped_percent := float(figures.get("clipped_percent", 0))) >= NOTABLE_PERCENT:
        yield f"{clipped_percent:.0f} % of the LiDAR's returns are clipped.", DOUBTFUL
