"""Measuring albedo and scoring against it, from a script or a notebook.

Each function takes what its command takes, with underscores in the names of options. Colour is
linear sRGB under D65, and 1 is a perfect diffuser. Bad input raises `InputError`, and a file that
cannot be opened `OSError`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation import scores
from hsi_lidar_albedo.evaluation.decoding import fit_size
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS
from hsi_lidar_albedo.evaluation.whdr import whdr
from hsi_lidar_albedo.experiments.baselines import baseline
from hsi_lidar_albedo.formats import result_folder
from hsi_lidar_albedo.formats.predictions import read_mask, read_prediction
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.camera.light import region_of
from hsi_lidar_albedo.method.result import Result, each_capture, trusted
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.spectrum import Spectrum, spectrum_of
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.report.result_page import result_cell
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.validation import one_of, validated
from hsi_lidar_albedo.workflow import recording
from hsi_lidar_albedo.workflow.calibrate import calibrate
from hsi_lidar_albedo.workflow.evaluate.batch import evaluate
from hsi_lidar_albedo.workflow.evaluate.scoring import Scoring, scene_judgements
from hsi_lidar_albedo.workflow.measure import Job, complete, paths_of
from hsi_lidar_albedo.workflow.options import chosen_settings
from hsi_lidar_albedo.workflow.simulate import simulate
from hsi_lidar_albedo.workflow.validate import validate

__all__ = ["InputError", "Measurement", "baseline", "calibrate", "evaluate", "measure"]
__all__ += ["measure_bag", "read_result", "score", "simulate", "validate"]


class Measurement(Result):
    """A result that shows itself in a notebook. Its images are upright and float32.

    `albedo`, `albedo_sparse`, `image` and `shading` are (rows, columns, 3). `uncertainty` is
    (rows, columns), in CIEDE2000 at 95 %. `figures`, `rig` and `settings` are as in result.json.
    """

    @property
    def trusted(self) -> Array:
        """(rows, columns) bool: where the albedo may serve as truth. `status` says why not."""
        return trusted(self.status)

    @property
    def captures(self) -> list["Measurement"]:
        """The same albedo with each capture's own `name`, `image` and `shading`."""
        return [Measurement(**vars(own)) for own in each_capture(self)]

    def save(self, out: Path | str, replace: bool = False) -> None:
        """Write a result folder, whole or not at all. Only another result is ever replaced."""
        result_folder.write_result(self, out, replace)

    def spectrum(
        self, x: Any = None, y: Any = None, width: int = 1, height: int = 1, *, mask: Any = None
    ) -> Spectrum:
        """The reflectance spectrum of a pixel, or the mean over a region's trusted pixels.

        Parameters
        ----------
        x, y, width, height
            A pixel's column and row, or a box from its top left corner.
        mask
            In their place, (rows, columns) that is true on the region, or an image file of that.

        Returns
        -------
        `wavelength_nm`, the denoised `reflectance` and its `error` at 95 %, each (bands,). As in
        `uncertainty`, the error leaves out the LiDAR's overall scale. The paper's method has none.

        Raises
        ------
        InputError
            If the place is outside the image, or has no trusted pixel.

        Examples
        --------
        >>> result = read_result("results/room")
        >>> wavelength_nm, reflectance, error = result.spectrum(x=0, y=0, width=80, height=80)
        >>> reflectance.shape, bool(0 < reflectance[wavelength_nm < 900].mean() < 1)
        ((204,), True)
        """
        if (mask is None) == (x is None and y is None):
            raise InputError("give either x and y, or a mask")
        if mask is not None:
            return spectrum_of(self, read_mask(mask, self.status.shape))
        box = validated(list[int], [x, y, width, height], "x, y, width and height")
        region = np.zeros(self.status.shape, bool)
        region[region_of(box, region.shape, "the place")] = True
        return spectrum_of(self, region)

    def _repr_html_(self) -> str:
        return result_cell(self)


def measure(
    capture: Path | str | Sequence[Path | str],
    lidar: Path | str,
    rig: Rig | Path | str,
    settings: Settings | Path | str | None = None,
    *,
    out: Path | str | None = None,
    replace: bool = False,
    spectra: bool = False,
    **options: Any,
) -> Measurement:
    """Measure the albedo of one scene, as `hsi-albedo compute` does.

    Parameters
    ----------
    capture, lidar, rig
        A capture folder or ENVI cube, or a list of them under several lights; a bag, a pcap or
        point files; and a rig or its file.
    settings, **options
        A settings file, and options that override it, such as chart='auto' or clock_offset_s=2.5.
    out, replace, spectra
        A folder to save in, whether to replace a result there, and whether to add an ENVI cube of
        every pixel's raw spectrum. Without `out`, nothing is written.

    Raises
    ------
    InputError
        If the input cannot give a trustworthy albedo. The message names the cause and the remedy.

    Examples
    --------
    >>> result = measure("scene/capture", "scene/lidar", "scene/rig.yaml", chart="auto")
    >>> result.albedo.shape[2], result.figures["chart_ciede2000"] < 2
    (3, True)
    """
    job = Job(paths_of(capture), Path(lidar), read_rig(rig), *chosen_settings(settings, options))
    if spectra and not out:
        raise InputError("spectra=True writes a file, so it needs out")
    result = job.save(Path(out), replace, spectra, track) if out else complete(*job.fuse(track))
    return Measurement(**vars(result))


def measure_bag(
    bag: Path | str,
    rig: Rig | Path | str,
    settings: Settings | Path | str | None = None,
    *,
    out: Path | str | None = None,
    replace: bool = False,
    **options: Any,
) -> dict[str, Measurement | InputError]:
    """`measure` for every cube in a bag that the nodes recorded, saving each inside `out`.

    Gives each cube's result, or its refusal, by name. An unreadable bag raises InputError.
    """
    chosen, folder = chosen_settings(settings, options), Path(out) if out else None
    outcomes = recording.measure_bag(Path(bag), read_rig(rig), chosen, folder, replace)
    return {k: Measurement(**vars(v)) if isinstance(v, Result) else v for k, v in outcomes}


def read_result(folder: Path | str) -> Measurement:
    """Open a result folder, of this release or an earlier one. It needs no other file.

    Raises
    ------
    InputError
        If the folder is no result, is damaged, or is of a newer format.

    Examples
    --------
    >>> result = read_result("results/room")
    >>> result.albedo[result.trusted].shape[1:], result.figures["alignment"]
    ((3,), 'good')
    """
    return Measurement(**vars(result_folder.read_result(folder)))


def score(
    truth: Any,
    prediction: Any,
    mask: Any = None,
    alignment: str = "absolute",
    *,
    encoding: str | None = None,
    against: str = "dense",
    region: str | None = None,
    judgements: Path | str | None = None,
    chart: str = "",
    chart_edition: str = "",
) -> dict[str, float]:
    """Score one predicted albedo. The figures are those of a row of `hsi-albedo evaluate`.

    Parameters
    ----------
    truth
        A result or its folder, of which only trusted pixels count. Or an array or an EXR file,
        with NaN where it is unknown; the options from `against` on then do not apply.
    prediction, encoding
        An array, a CPU tensor or a file: grey or RGB, channels first or last, of any size in
        proportion. Arrays of floats and EXR are linear; all else needs 'linear', 'srgb',
        'gamma2.2' or 'log'. NaN is charged the worst error.
    mask, region
        (rows, columns) that is true where to score, or its file; or the region 'shadow'.
    alignment
        'absolute', or 'scaled' to multiply the prediction by its least-squares `scale` first.
    against, chart, chart_edition
        'dense', 'measured' for the pixels that the LiDAR hit, or 'chart' for a ColorChecker's.
    judgements
        IIW's JSON or NTT-IID's CSV, to add 'whdr'.

    Returns
    -------
    Each metric that the pixels define, such as 'ciede2000', 'lmse' and 'ssim', and their number.

    Raises
    ------
    InputError
        If the encoding is not known, the proportions differ, or no pixel is left to score.

    Examples
    --------
    >>> result = read_result("results/room")
    >>> half = result.albedo.transpose(2, 0, 1)[None] / 2
    >>> [score(result, half, alignment="scaled")[key] for key in ("scale", "ciede2000")]
    [2.0, 0.0]
    """
    truth, prediction = _opened(truth), _opened(prediction)
    prediction = prediction.albedo if isinstance(prediction, Result) else prediction
    native, alignment = (
        read_prediction(prediction, encoding),
        one_of(ALIGNMENTS, alignment, "alignment"),
    )
    if not isinstance(truth, Result):
        if against != "dense" or region or judgements or chart or chart_edition:
            raise InputError("against, region, judgements and chart need a result as the truth")
        truth = read_prediction(truth)
        area = None if mask is None else read_mask(mask, truth.shape)
        return scores.score(truth, native, area, alignment)
    scoring = Scoring([against], region and [region], mask is not None, chart, chart_edition)
    for target in scoring.targets(truth, mask):
        found = target.score(fit_size(native, truth.albedo.shape), alignment)
        if judgements:
            found["whdr"] = whdr(native, scene_judgements(Path(judgements), truth, truth.name))
        return found
    raise InputError(f"{truth.name} has no trusted pixel in the region to score")


def _opened(given: Any) -> Any:
    is_folder = isinstance(given, Path | str) and Path(given).is_dir()
    return read_result(given) if is_folder else given
