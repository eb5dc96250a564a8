"""Calibration from fluorescence to dye molecules, by beads that carry known numbers of them."""

import itertools
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from punctum.base.errors import InputError, TooFewError
from punctum.receptors.peaks import BANDWIDTH, find_valleys
from punctum.receptors.sample import TAIL, Floats, robust_spread
from punctum.receptors.tubes import Detector, Tube

SINGLET_REACH_IN_SD = 3
MIN_BEADS_PER_LEVEL = 20
MAX_BORDER_MOVES = 100
MAX_RESIDUAL = 0.1
# The halves of one Gaussian peak lie 1.14 times their summed spreads apart.
MIN_SEPARATION = 1.4
# A second peak within a level is another level, not doublets, when it holds this share of it.
MIN_SECOND_PEAK_SHARE = 0.25
# Bright levels may lie only 30% apart, which the smoothing that suits cells would merge.
FINE_BANDWIDTH = 0.05
# Between two levels, a slope on log axes this far under 1 means that they share a peak.
MIN_STEP_SLOPE = 0.3
# The standard error of a median over that of a mean, for Gaussian values.
MEDIAN_ERROR = math.sqrt(math.pi / 2)


@dataclass(frozen=True, eq=False)
class BeadCalibration:
    """The line log10 F = slope log10 N + intercept, from N molecules to fluorescence F.

    Attributes
    ----------
    name
        The tube's name.
    channel
        The channel that was calibrated.
    detector
        That channel's settings, which the cells' tubes must share.
    beads
        The single beads' fluorescence, sorted.
    borders
        The fluorescence at which one level ends and the next begins.
    table
        A row for each level: its ``molecules``, the number of ``beads``, their ``median``, the
        ``signal`` above any blank and its ``signal_error``, ``residual_percent`` from the line, and
        whether it was ``used``.
    slope
        Near 1 for a linear detector. NaN if there is a fault.
    intercept
        The log10 of the fluorescence that the line gives one molecule.
    fault
        Why the line cannot be used, or else empty. The beads and borders can be drawn all the same.
    """

    name: str
    channel: str
    detector: Detector
    beads: Floats
    borders: Floats
    table: pd.DataFrame
    slope: float
    intercept: float
    fault: str

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the user should know before trusting the line."""
        used = self._used
        worst = used["residual_percent"].abs().max()
        if len(used) == 2:
            return (f"{self.name}: two levels fix the line, so nothing checks it.",)
        if worst > 100 * MAX_RESIDUAL:
            return (
                f"{self.name}: a bead level lies {worst:.0f}% off the calibration line. "
                "Check the levels, or leave out one that is too dim or too bright to measure.",
            )
        return ()

    @cached_property
    def span(self) -> tuple[float, float]:
        """The molecules of the dimmest and the brightest level in use."""
        return float(self._used["molecules"].min()), float(self._used["molecules"].max())

    def to_molecules(self, fluorescence: Floats) -> Floats:
        """Convert fluorescence to dye molecules.

        Under the dimmest level, molecules are in proportion to fluorescence. The line itself would
        tear apart cells that lie about zero.

        Parameters
        ----------
        fluorescence
            An array, free of background. Values below zero mirror those above it.

        Returns
        -------
        np.ndarray
            Molecules, in the same shape.

        Raises
        ------
        InputError
            If the calibration has a ``fault``.
        """
        if self.fault:
            raise InputError(self.fault)
        gain = 10**self.intercept
        measured = np.maximum(np.abs(fluorescence) / gain, self.span[0] ** self.slope)
        return fluorescence / gain * measured ** (1 / self.slope - 1)

    def to_fluorescence(self, molecules: Floats) -> Floats:
        """Undo `to_molecules`."""
        measured = np.maximum(np.abs(molecules), self.span[0])
        return molecules * 10**self.intercept * measured ** (self.slope - 1)

    def doubts(self, molecules: Floats) -> Floats:
        """Return how far ln N may be out, at 95%, with a row for each independent cause.

        The causes are the line's height, its slope, and which way it goes on under the beads.
        """
        return self._doubts(molecules, self._residuals, self._least_reach)

    def uses_levels_like(self, other: "BeadCalibration") -> bool:
        """Whether both lines use and leave out the same levels, counted from the dimmest."""
        own, theirs = (line.table.query("molecules > 0")["used"] for line in (self, other))
        return np.array_equal(np.flatnonzero(own), np.flatnonzero(theirs))

    def doubt_against(self, other: "BeadCalibration", molecules: float) -> float:
        """Return how far this line's ln N may be from another's for the same cells, at 95%."""
        at = np.array([molecules])
        own, theirs = self.doubts(at), other.doubts(at)
        line = np.hypot(own[:2], theirs[:2])
        if self.uses_levels_like(other):
            # Both lines miss their levels in much the same way, and that part cancels.
            least = math.hypot(self._least_reach, other._least_reach)
            line = self._doubts(at, self._residuals - other._residuals, least)[:2]
        return float(np.linalg.norm([*line, own[2] - theirs[2]]))

    def _doubts(self, molecules: Floats, residuals: Floats, reach: float) -> Floats:
        if freedom := len(residuals) - 2:
            scatter = math.sqrt(residuals @ residuals / freedom)
            reach = max(reach, stdtrit(freedom, 1 - TAIL) * scatter)
        logs = np.log(self._used["molecules"].to_numpy())
        places, centred = np.log(np.maximum(np.abs(molecules), 1)), logs - logs.mean()
        height = np.full(len(places), reach / math.sqrt(len(logs)))
        tilt = reach * (places - logs.mean()) / math.sqrt(centred @ centred)
        bend = (1 / self.slope - 1) * np.minimum(places - logs[0], 0)
        return np.array([height, tilt, bend])

    @cached_property
    def _used(self) -> pd.DataFrame:
        return self.table[self.table["used"]]

    @cached_property
    def _residuals(self) -> Floats:
        return np.log1p(self._used["residual_percent"].to_numpy() / 100)

    @cached_property
    def _least_reach(self) -> float:
        """How far a level's ln N may be out, at 95%, from the error of its median alone."""
        errors = (self._used["signal_error"] / self._used["signal"]).to_numpy() / self.slope
        return float(stdtrit(math.inf, 1 - TAIL) * math.sqrt(np.mean(errors**2)))


def parse_levels(text: str) -> list[float]:
    """Read ``474, 5359, 23843`` or ``474; 5,359; 23,843``."""
    text = text.strip(" ,;")
    words = re.split(r"\s*;\s*|,?\s+" if re.search(r"[;\s]", text) else ",", text) if text else []
    for word in words:
        if not re.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.\d{1,2})?", word):
            raise InputError(f"The bead level '{word}' is unclear. Write it like 5359 or 474.5.")
    return [float(word.replace(",", "")) for word in words]


def calibrate_beads(
    tube: Tube, channel: str, levels: Sequence[float], unused: Collection[float] = ()
) -> BeadCalibration:
    """Fit the line from dye molecules to fluorescence, on a tube of beads.

    Parameters
    ----------
    tube
        The beads, from ``io.read_cells``. Where it has scatter channels, they pick out the single
        beads.
    channel
        The dye's channel, by detector or stain.
    levels
        Molecules a bead for each peak, from the dimmest to the brightest. A first level of 0 is a
        blank, whose fluorescence is taken off the others.
    unused
        Levels to leave out of the line, such as a saturated one.

    Returns
    -------
    BeadCalibration
        The line. If the peaks do not match the levels, nothing is raised: its ``fault`` says why.

    Raises
    ------
    InputError
        If there are not two rising levels, or fewer than 20 beads a level.
    """
    molecules = np.asarray(levels, dtype=float)
    if len(molecules) < 2 or not (molecules[0] >= 0 and (np.diff(molecules) > 0).all()):
        raise InputError("Give two or more bead levels, from the dimmest to the brightest.")
    if unknown := set(unused) - set(levels):
        raise InputError(f"{min(unknown):g} cannot be left out, because it is not a bead level.")
    measured = tube.channel(channel)
    beads = np.sort(measured.values[_singlets(tube) & np.isfinite(measured.values)])
    if len(beads) < MIN_BEADS_PER_LEVEL * len(molecules):
        raise TooFewError(f"{tube.name}: {len(beads)} beads are too few for {len(levels)} levels.")

    used = (molecules > 0) & ~np.isin(molecules, list(unused))
    borders = _borders(beads, used)
    groups = _split(beads, borders)
    medians = _medians(groups)
    signal, errors = medians, np.array([_median_error(group) for group in groups])
    if molecules[0] == 0 and 0 not in unused:
        signal, errors = medians - medians[0], np.hypot(errors, errors[0])
    fault = (
        _peak_fault(groups, used)
        or _signal_fault(signal[used], medians[used], measured.top)
        or _step_fault(molecules[used], signal[used])
    )
    slope = intercept = math.nan
    if not fault:
        slope, intercept = np.polyfit(np.log10(molecules[used]), np.log10(signal[used]), 1)
    fitted = np.sign(signal) * (np.abs(signal) / 10**intercept) ** (1 / slope)
    table = pd.DataFrame(
        {
            "molecules": molecules,
            "beads": [len(group) for group in groups],
            "median": medians,
            "signal": signal,
            "signal_error": errors,
            "residual_percent": 100 * (fitted / np.where(molecules > 0, molecules, np.nan) - 1),
            "used": used,
        }
    )
    fault = fault and f"{tube.name}: {fault}"
    line = float(slope), float(intercept)
    return BeadCalibration(
        tube.name, measured.name, measured.detector, beads, borders, table, *line, fault
    )


def _median_error(group: Floats) -> float:
    return MEDIAN_ERROR * robust_spread(group)[1] / math.sqrt(len(group)) if len(group) else np.nan


def _singlets(tube: Tube) -> np.ndarray:
    """Return the events near the middle of forward and side scatter, where the tube has them."""
    near = np.ones(tube.n_cells, dtype=bool)
    for scatter in tube.scatter_channels():
        if (positive := scatter.values > 0).any():
            logs = np.log(np.where(positive, scatter.values, np.nan))
            median, spread = robust_spread(logs[positive])
            near &= np.abs(logs - median) <= SINGLET_REACH_IN_SD * spread
    return near


def _borders(beads: Floats, used: np.ndarray) -> Floats:
    """Split sorted beads into levels, from equal groups or, failing that, from their peaks."""
    borders = _settle(beads, beads[np.arange(1, len(used)) * len(beads) // len(used)])
    if _peak_fault(_split(beads, borders), used):
        valleys = _valleys(beads)
        if len(valleys) == len(borders):
            return _settle(beads, valleys)
    return borders


def _settle(beads: Floats, borders: Floats) -> Floats:
    """Move each border to the middle of its neighbours' medians, until none moves."""
    for _ in range(MAX_BORDER_MOVES):
        medians = _medians(_split(beads, borders))
        below, above = medians[:-1], medians[1:]
        moved = np.where(below > 0, np.sqrt(np.abs(below * above)), (below + above) / 2)
        if np.isnan(moved).any() or (moved == borders).all():
            break
        borders = moved
    return borders


def _split(beads: Floats, borders: Floats) -> list[Floats]:
    return np.split(beads, beads.searchsorted(borders))


def _medians(groups: list[Floats]) -> Floats:
    return np.array([np.median(group) if len(group) else np.nan for group in groups])


def _valleys(beads: Floats, bandwidth: float = BANDWIDTH) -> Floats:
    positive = beads[beads > 0]
    return np.exp(find_valleys(np.log(positive), bandwidth)) if len(positive) else positive


def _peak_fault(groups: list[Floats], used: np.ndarray) -> str:
    """Say so if the levels in use are not one peak each."""
    advice = f"peaks than the {len(groups)} levels given. Give one level for each peak."
    chosen = list(itertools.compress(groups, used))
    if any(len(group) < MIN_BEADS_PER_LEVEL for group in chosen) or not all(map(len, groups)):
        return f"the beads show fewer {advice}"
    for group, bandwidth in itertools.product(chosen, (BANDWIDTH, FINE_BANDWIDTH)):
        sizes = sorted(map(len, _split(group, _valleys(group, bandwidth))))
        if len(sizes) > 1 and sizes[-2] >= MIN_SECOND_PEAK_SHARE * len(group):
            # With too few peaks, a border within one can leave two others in one group.
            n_peaks = len(_valleys(np.concatenate(groups), bandwidth)) + 1
            return f"the beads show {'fewer' if n_peaks < len(groups) else 'more'} {advice}"
    for (dim, dim_spread), (bright, spread) in itertools.pairwise(map(robust_spread, chosen)):
        if bright - dim < MIN_SEPARATION * (dim_spread + spread):
            return f"the beads show fewer distinct {advice} Leave out levels that overlap."
    return ""


def _signal_fault(signal: Floats, medians: Floats, top: float) -> str:
    if len(signal) < 2:
        return "a line needs at least two bead levels above zero."
    if signal[0] <= 0:
        return "the dimmest level in use has no signal. Leave it out."
    if medians[-1] >= top:
        return "the brightest level in use is saturated. Leave it out."
    return ""


def _step_fault(molecules: Floats, signal: Floats) -> str:
    """Catch a peak split in two, which few beads or coarse steps can hide from `_peak_fault`."""
    slopes = np.diff(np.log(signal)) / np.diff(np.log(molecules))
    if slopes.min() >= MIN_STEP_SLOPE:
        return ""
    dim, bright = molecules[slopes.argmin() :][:2]
    return (
        f"the levels {dim:g} and {bright:g} are about equally bright, so there may be fewer peaks "
        "than levels. Give one level for each peak, or leave out one that is too dim or too bright."
    )
