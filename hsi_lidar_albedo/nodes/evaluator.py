"""The evaluator node: scores a predicted albedo against the measured one with the same stamp."""

import math
import zlib
from functools import partial
from typing import Any, Literal

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.decoding import decode, fit_size
from hsi_lidar_albedo.evaluation.metrics import ENCODINGS, Encoding
from hsi_lidar_albedo.evaluation.scores import Scorer, error_map
from hsi_lidar_albedo.formats.points.records import stamp_ns
from hsi_lidar_albedo.method.result import trusted
from hsi_lidar_albedo.msg import Scores
from hsi_lidar_albedo.nodes.parts.base import OK, WARN, AlbedoNode, Status, keep_newest, latched
from hsi_lidar_albedo.nodes.parts.layers import Layer
from hsi_lidar_albedo.nodes.parts.messages import image_pixels
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.report.pictures import error_picture
from hsi_lidar_albedo.settings import declared, setting

PHOTOGRAPH, ALBEDO, STATUS = TRUTH = ("camera/image", "albedo/dense", "albedo/status")
PREDICTION = "prediction"
MAX_STAMPS = 16  # truths kept for a slow method, and predictions kept for a slow truth


@declared
class EvaluatorSettings:
    encoding: Literal["", Encoding] = setting(
        "", "How the prediction's values are encoded. Required, since an image does not say."
    )


class EvaluatorNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("evaluator")
        self._encoding = Parameters(self, EvaluatorSettings, fixed=True).value.encoding
        if not self._encoding:
            raise InputError(f"set the parameter 'encoding' to one of {', '.join(ENCODINGS)}")
        self._truths: dict[int, dict[str, Any]] = {}  # by stamp, then by topic
        self._predictions: list[Any] = []
        self._scored = 0
        self._scores = self.output(Scores, "evaluation/scores")
        self._error = Layer(self, "evaluation/error", error_picture)
        for topic in TRUTH:
            self.input(Image, topic, partial(self._take_truth, topic), latched(4))
        live = partial(self._take_prediction, False)
        self._topic = self.input(Image, PREDICTION, live, QoSProfile(depth=MAX_STAMPS)).topic_name
        self._heard_once: dict[tuple[int, int], bool] = {}  # and whether as the latched copy
        self._takes_latched = False
        self.every(0.5, self._follow_method)

    def status(self) -> Status:
        figures = {"scored": self._scored}
        if stamps := [f"{stamp_ns(p.header) / 1e9:.3f}" for p in self._predictions]:
            return WARN, f"no measured albedo yet has the stamp {', '.join(stamps)}", figures
        return OK, "ready", figures

    def _take_truth(self, topic: str, image: Any) -> None:
        parts = self._truths.setdefault(stamp_ns(image.header), {})
        if topic in parts:  # the capture is being processed again: never mix the two results
            for stale in (ALBEDO, STATUS):
                parts.pop(stale, None)
        parts[topic] = image
        keep_newest(self._truths, MAX_STAMPS)
        self._start_ready()

    def _follow_method(self) -> None:
        """A latched prediction may have been sent before its method and this node met.

        One subscription cannot ask for it and still hear methods that do not latch.
        """
        methods = () if self._takes_latched else self.get_publishers_info_by_topic(self._topic)
        if DurabilityPolicy.TRANSIENT_LOCAL in (m.qos_profile.durability for m in methods):
            self._takes_latched = True
            self.input(Image, PREDICTION, partial(self._take_prediction, True), latched(), None)

    def _take_prediction(self, is_latched: bool, image: Any) -> None:
        identity = stamp_ns(image.header), zlib.crc32(image.data)
        if self._heard_once.pop(identity, is_latched) != is_latched:
            return
        self._heard_once[identity] = is_latched
        keep_newest(self._heard_once, MAX_STAMPS)
        self._predictions = [*self._predictions, image][-MAX_STAMPS:]
        self._start_ready()

    def _start_ready(self) -> None:
        predictions, self._predictions = self._predictions, []
        for prediction in predictions:
            parts = self._truths.get(stamp_ns(prediction.header), {})
            if len(parts) == len(TRUTH):
                self.in_background(partial(self._score, prediction, dict(parts)), self._finish)
            else:
                self._predictions.append(prediction)

    def _score(self, image: Any, parts: dict[str, Any]) -> None:
        photograph, truth, status = (image_pixels(parts[topic]) for topic in TRUTH)
        prediction = fit_size(decode(image_pixels(image), self._encoding), truth.shape)
        scorer = Scorer(truth, trusted(status), photograph)
        absolute = scorer.score(prediction)
        scaled = scorer.score(prediction, scorer.fit_scale(prediction))
        error = np.where(scorer.mask, error_map(truth, prediction), np.float32(np.nan))
        self._error.publish(error, image.header)
        message = Scores(header=image.header, names=list(absolute | scaled))
        message.absolute = [float(absolute.get(name, math.nan)) for name in message.names]
        message.scaled = [float(scaled.get(name, math.nan)) for name in message.names]
        self._scores.publish(message)

    def _finish(self, job: Any) -> None:
        with self.reporting(PREDICTION):
            job.result()
            self._scored += 1
            self.clear(PREDICTION)
