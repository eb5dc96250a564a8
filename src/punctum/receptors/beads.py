"""Calibration from fluorescence to dye molecules, by beads that carry known numbers of them."""

import itertools
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.receptors.peaks import BANDWIDTH, find_valleys
from punctum.receptors.sample import Floats, robust_spread
from punctum.receptors.tubes import Tube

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


@dataclass(frozen=True, eq=False)
class BeadCalibration:
    """The line log10 F = slope log10 N + intercept, from N molecules to fluorescence F.

    ``table`` has a row for each level. ``fault`` says why the line cannot be used, if so; the
    ``beads`` and the ``borders`` between their levels can be drawn all the same.
    """

    name: str
    channel: str
    beads: Floats
    borders: Floats
    table: pd.DataFrame
    slope: float
    intercept: float
    fault: str

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the user should know before trusting the line."""
        used = self.table[self.table["used"]]
        worst = used["residual_percent"].abs().max()
        if len(used) == 2:
            return (f"{self.name}: two levels fix the line, so nothing checks it.",)
        if worst > 100 * MAX_RESIDUAL:
            return (
                f"{self.name}: a bead level lies {worst:.0f}% off the calibration line. "
                "Check the levels, or leave out one that is too dim or too bright to measure.",
            )
        return ()

    def to_molecules(self, fluorescence: Floats) -> Floats:
        """Convert background-free fluorescence. Values below zero mirror those above it."""
        if self.fault:
            raise InputError(self.fault)
        return _molecules(fluorescence, self.slope, self.intercept)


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
    """Fit the line to a tube of beads. ``levels`` rise, and a first level of 0 is a blank."""
    molecules = np.asarray(levels, dtype=float)
    if len(molecules) < 2 or not (molecules[0] >= 0 and (np.diff(molecules) > 0).all()):
        raise InputError("Give two or more bead levels, from the dimmest to the brightest.")
    if unknown := set(unused) - set(levels):
        raise InputError(f"{min(unknown):g} cannot be left out, because it is not a bead level.")
    detector = tube.channel(channel)
    beads = np.sort(detector.values[_singlets(tube) & np.isfinite(detector.values)])
    if len(beads) < MIN_BEADS_PER_LEVEL * len(molecules):
        raise TooFewError(f"{tube.name}: {len(beads)} beads are too few for {len(levels)} levels.")

    used = (molecules > 0) & ~np.isin(molecules, list(unused))
    borders = _borders(beads, used)
    groups = _split(beads, borders)
    medians = _medians(groups)
    blank = medians[0] if molecules[0] == 0 and 0 not in unused else 0.0
    signal = medians - blank
    fault = (
        _peak_fault(groups, used)
        or _signal_fault(signal[used], medians[used], detector.top)
        or _step_fault(molecules[used], signal[used])
    )
    slope = intercept = math.nan
    if not fault:
        slope, intercept = np.polyfit(np.log10(molecules[used]), np.log10(signal[used]), 1)
    fitted = _molecules(signal, slope, intercept)
    table = pd.DataFrame(
        {
            "molecules": molecules,
            "beads": [len(group) for group in groups],
            "median": medians,
            "signal": signal,
            "residual_percent": 100 * (fitted / np.where(molecules > 0, molecules, np.nan) - 1),
            "used": used,
        }
    )
    fault = fault and f"{tube.name}: {fault}"
    return BeadCalibration(
        tube.name, detector.name, beads, borders, table, float(slope), float(intercept), fault
    )


def _molecules(fluorescence: Floats, slope: float, intercept: float) -> Floats:
    return np.sign(fluorescence) * (np.abs(fluorescence) / 10**intercept) ** (1 / slope)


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
            return f"the beads show more {advice}"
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
