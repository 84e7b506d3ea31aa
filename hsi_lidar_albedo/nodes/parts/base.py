"""What the nodes share: topics with QoS overrides, diagnostics, and a thread for long work."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.nodes.parts.messages import key_values

Status = tuple[bytes, str, Mapping[str, object]]  # a level, a summary and figures
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
QUEUE_POLICIES = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY)
OVERRIDES = QoSOverridingOptions((*QUEUE_POLICIES, QoSPolicyKind.RELIABILITY))
MAX_PROBLEMS = 100
RCLPYS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service")


def latched(depth: int = 1) -> Any:
    """Reliable, and kept for subscribers that come later."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def keep_newest(held: dict[Any, Any], count: int) -> None:
    while len(held) > count:
        del held[next(iter(held))]


def required_path(value: str, parameter: str) -> Path:
    if not value:
        raise InputError(f"the parameter '{parameter}' is required")
    return Path(value).expanduser().absolute()


def explain(error: BaseException) -> str:
    """A refusal speaks for itself. Anything else is a fault of ours, so its trace is shown."""
    if isinstance(error, InputError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"internal error: {error!r}"


def own_statuses(diagnostics: Any, namespace: str) -> dict[str, Any]:
    """Those of a DiagnosticArray in this namespace, by name: 'fusion', 'fusion: cube', ..."""
    prefix = namespace.rstrip("/") + "/"
    return {s.name.removeprefix(prefix): s for s in diagnostics.status if s.name.startswith(prefix)}


class AlbedoNode(Node):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        # Declaring all that was given is the one public way to learn its names.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.given_parameters = self.get_parameters_by_prefix("").keys() - RCLPYS_OWN_PARAMETERS
        for given in self.given_parameters:
            self.undeclare_parameter(given)
        self._problems: dict[str, tuple[bytes, str, float]] = {}
        self._worker = ThreadPoolExecutor(1)
        self._jobs = 0
        self._calls: deque[Callable[[], object]] = deque()
        self._called = self.create_guard_condition(self._make_calls)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 20)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.every(1.0, self._diagnose)

    def status(self) -> Status:
        raise NotImplementedError

    def output(self, message_type: type, topic: str, qos: Any = None, events: Any = None) -> Any:
        """A publisher, latched unless told otherwise."""
        return self.create_publisher(
            message_type,
            topic,
            qos or latched(),
            event_callbacks=events,
            qos_overriding_options=OVERRIDES,
        )

    def input(
        self,
        message_type: type,
        topic: str,
        receive: Callable[[Any], None],
        qos: Any,
        overrides: Any = OVERRIDES,
        raw: bool = False,
    ) -> Any:
        """A subscription that turns a malformed message into a diagnostic."""

        def guarded(message: Any) -> None:
            with self.reporting(topic, for_s=10):
                receive(message)

        return self.create_subscription(
            message_type, topic, guarded, qos, qos_overriding_options=overrides, raw=raw
        )

    def every(self, period_s: float, work: Callable[[], None]) -> None:
        """A timer that runs on while simulated time is paused."""

        def guarded() -> None:
            with self.reporting("timer", for_s=10):
                work()

        self.create_timer(period_s, guarded, clock=self._steady_clock)

    def in_background(
        self, work: Callable[[], object], then: Callable[[Future[Any]], object] = Future.result
    ) -> None:
        """Jobs run one at a time, off the thread that takes messages. `then` runs back on it."""

        def finish(future: Future[Any]) -> None:
            self._jobs -= 1
            then(future)

        self._jobs += 1
        self._worker.submit(work).add_done_callback(lambda job: self.soon(partial(finish, job)))

    def soon(self, call: Callable[[], object]) -> None:
        """From any thread: make the call on the one that takes messages."""
        self._calls.append(call)
        self._called.trigger()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @contextmanager
    def reporting(self, subject: str, for_s: float = float("inf")) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(subject, explain(error), for_s=for_s)

    def report(
        self, subject: str, text: str, level: bytes = ERROR, for_s: float = float("inf")
    ) -> None:
        """Show a problem in the diagnostics until it is cleared or its time is up."""
        earlier = self._problems.pop(subject, None)
        self._problems[subject] = level, text, time.monotonic() + for_s
        keep_newest(self._problems, MAX_PROBLEMS)
        if level == ERROR and (earlier is None or earlier[1] != text):
            self.get_logger().error(f"{subject}: {text}")

    def clear(self, subject: str) -> None:
        self._problems.pop(subject, None)

    def _make_calls(self) -> None:
        while self._calls:
            with self.reporting("background work"):
                self._calls.popleft()()

    def _diagnose(self) -> None:
        now_s, name = time.monotonic(), self.get_fully_qualified_name()
        self._problems = {key: p for key, p in self._problems.items() if p[2] > now_s}
        level, summary, figures = self.status()
        statuses = [
            DiagnosticStatus(level=level, name=name, message=summary, values=key_values(figures))
        ]
        for subject, (level, text, _) in self._problems.items():
            statuses.append(DiagnosticStatus(level=level, name=f"{name}: {subject}", message=text))
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
