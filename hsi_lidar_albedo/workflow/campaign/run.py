"""A folder of captures and recordings, turned into results with an index page."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart, whole_file
from hsi_lidar_albedo.formats.capture import Capture
from hsi_lidar_albedo.formats.checksum import lidar_checksum
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.lidar import open_lidar
from hsi_lidar_albedo.formats.result_folder import SPECTRA_FILE, is_result, read_summary
from hsi_lidar_albedo.formats.rig_file import rig_from_dict
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.report.campaign_page import MARK, campaign_page
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.timing.pairing import Interval
from hsi_lidar_albedo.workflow.campaign import search
from hsi_lidar_albedo.workflow.campaign.workers import Failures, Tasks, attempt, run_here
from hsi_lidar_albedo.workflow.measure import Job, numbered

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    measured: list[str]
    skipped: list[str]  # done by an earlier run
    failures: dict[str, str]


@dataclass(frozen=True)
class Campaign:
    """Its paths are absolute, since workers may run elsewhere."""

    captures: Path
    recordings: Path
    out: Path
    rig: Rig
    settings: Settings
    capture_settings: CaptureSettings
    lidar_settings: LidarSettings
    replace: bool = False
    spectra: bool = False
    track: Track = untracked

    def run(self, run_tasks: Callable[[Tasks], Failures] = run_here) -> Outcome:
        captures = self._find_captures()
        tasks: dict[str, Callable[[], object]] = {}
        outcome = Outcome([], [], {})

        def plan(name: str) -> None:
            captures[name] = self._as_taken(captures[name])
            if self._is_done(name, captures[name]):
                outcome.skipped.append(name)
            else:
                job = self._job(captures[name], self._recording_of(captures[name]))
                tasks[name] = partial(job.save, self.out / name, self.replace, self.spectra)

        def fail(name: str, cause: str) -> None:
            outcome.failures[name] = cause
            logger.warning("%s: %s", name, cause)

        for name in captures:
            if cause := attempt(partial(plan, name)):
                fail(name, cause)
        for name, cause in self.track(run_tasks(tasks) if tasks else (), "captures", len(tasks)):
            if cause:
                fail(name, cause)
            else:
                outcome.measured.append(name)
        self._write_index(outcome)
        return outcome

    def _find_captures(self) -> dict[str, tuple[Path, ...]]:
        """Whatever would spoil the whole run is refused here, before any work."""
        for folder in (self.captures, self.recordings):
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder")
            if folder.resolve().is_relative_to(self.out.resolve()):
                require_apart(self.out, [folder])
        loose = [path for path in self.capture_settings.paths().values() if path.is_file()]
        captures = search.find_scenes(self.captures, loose)
        if not captures:
            raise InputError(f"there are no captures under {self.captures}")
        if not self._recordings:
            raise InputError(f"there is no bag or pcap under {self.recordings}: see --lidar")
        require_apart(self.out, [*chain(*captures.values()), *self._recordings])
        index = self.out / "index.html"
        if is_result(self.out) or (index.exists() and MARK.encode() not in index.read_bytes()):
            raise InputError(f"{self.out} holds something other than a campaign: choose another")
        return captures

    def _as_taken(self, captures: tuple[Path, ...]) -> tuple[Path, ...]:
        if len(captures) == 1:
            return captures
        return tuple(sorted(captures, key=lambda path: self._exposure_ns(path) or (0, 0)))

    def _exposure_ns(self, capture: Path) -> Interval | None:
        return Capture.open(capture, self.capture_settings).interval_ns

    def _job(self, captures: tuple[Path, ...], recording: Path) -> Job:
        """A recording is never taken whole on a guess, as it is for a single capture."""
        lidar = self.lidar_settings
        if lidar.pairing == "auto":
            lidar = replace(lidar, pairing="exposure")
        return Job(captures, recording, self.rig, self.settings, self.capture_settings, lidar)

    def _is_done(self, name: str, captures: tuple[Path, ...]) -> bool:
        if self.replace or not is_result(self.out / name):
            return False
        summary, job = read_summary(self.out / name), self._job(captures, captures[0])
        options = [f.name for kind in (CaptureSettings, LidarSettings) for f in fields(kind)]
        before = {k: v for k, v in summary["inputs"].items() if k in (*options, "rig_checksum")}
        before |= summary["settings"] | {"spectra": (self.out / name / SPECTRA_FILE).exists()}
        now = job.provenance() | asdict(self.settings)
        now |= {"spectra": self.spectra or before["spectra"]}
        # A release may change a profile, which the rig file's checksum does not show.
        before["LiDAR profile"] = rig_from_dict(summary["rig"]).lidar
        now["LiDAR profile"] = self.rig.lidar
        if changed := sorted(key for key in before | now if before.get(key) != now.get(key)):
            raise InputError(f"its result was made with another {changed[0]}: add --replace")
        self._require_same_files(summary["inputs"], job)
        return True

    def _require_same_files(self, inputs: Mapping[str, str], job: Job) -> None:
        after_last = f"{numbered('capture', len(job.captures))}_checksum"
        now = job.capture_checksums() | {after_last: None}
        with suppress(InputError):  # a result outlives a recording that was moved to an archive
            now["lidar_checksum"] = lidar_checksum(self._recording_of(job.captures))
        for key, checksum in now.items():
            if inputs.get(key) != checksum:
                raise InputError(
                    f"its {key.partition('_')[0]} files have changed since its result was made: "
                    "remove that result, or add --replace"
                )

    def _recording_of(self, captures: tuple[Path, ...]) -> Path:
        """A scene's may have been made at any time from its first capture to its last."""
        folder = search.scene_folder(captures[0], self.captures)
        own = [path for path in self._recordings if folder and path.is_relative_to(folder)]
        if len(own) == 1:
            return own[0]
        if self.lidar_settings.pairing == "static":
            return search.nearest_recording(captures[0], self._recordings)
        if not (exposures := [*filter(None, map(self._exposure_ns, captures))]):
            raise InputError("the capture has no time of day: see --pairing static")
        if not self._spans:
            raise InputError(f"no recording under {self.recordings} can be read")
        pairing = self.lidar_settings.as_pairing()
        for exposure in exposures:
            with suppress(InputError):
                return search.recording_during(captures[0], exposure, self._spans, pairing)
        whole = min(exposures)[0], max(exposures)[1]
        return search.recording_during(captures[0], whole, self._spans, pairing)

    @cached_property
    def _recordings(self) -> list[Path]:
        return search.find_recordings(self.recordings)

    @cached_property
    def _spans(self) -> dict[Path, Interval]:
        spans = {}
        for path in self.track(self._recordings, "recordings", len(self._recordings)):
            try:
                with open_lidar(path, self.rig.lidar, self.lidar_settings.topic or None) as source:
                    spans[path] = source.span_ns or (0, 0)
            except (InputError, OSError) as error:
                logger.warning("a recording is left out: %s", error)
        return spans

    def _write_index(self, outcome: Outcome) -> None:
        names = sorted(outcome.measured + outcome.skipped)
        figures = {name: read_summary(self.out / name)["figures"] for name in names}
        page = campaign_page(self.captures.name, figures, dict(sorted(outcome.failures.items())))
        with whole_file(self.out / "index.html", replace=True) as draft:
            draft.write_text(page, "utf-8")
