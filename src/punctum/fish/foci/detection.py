"""The foci of a single larva, in one call."""

import pandas as pd
from numpy.typing import ArrayLike

from punctum.fish.foci.measuring import Measured, measure
from punctum.fish.foci.outlines import FOCUS
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import choose_threshold, survey
from punctum.fish.registration import Registration
from punctum.fish.sites import at_its_age


def find_objects(
    fluorescence: ArrayLike,
    registration: Registration,
    injection_region: str | None = "yolk",
    threshold: float | None = None,
) -> pd.DataFrame:
    """Return the mass, foci and near misses: y, x, area, intensity, saturated, voxels, score, kind.

    A score of 1 or more is accepted. ``kind`` is "focus" or, in one row at most, "mass". The mass
    lies in ``injection_region``; with None, there is none. ``threshold`` is in the image's counts,
    and by default is chosen for this larva alone: give all larvae the same one to compare them.
    """
    signal = Signal.of(fluorescence, at_its_age(registration))
    surveyed = survey(signal, injection_region)
    chosen = choose_threshold([surveyed], typed=threshold)
    outlines = segment(signal, chosen, surveyed.spots, injection_region)
    table = pd.DataFrame(measure(signal, outlines, chosen.level), columns=Measured._fields)
    table["score"] = [outline.score for outline in outlines]
    return table.astype(float).assign(kind=pd.Series([o.kind for o in outlines], dtype=str))


def detect(
    fluorescence: ArrayLike,
    registration: Registration,
    injection_region: str | None = "yolk",
    threshold: float | None = None,
) -> pd.DataFrame:
    """Return a larva's foci, without the injected mass: y, x, score, area and intensity.

    ``area`` is the pixels over the threshold, or over half the focus's height if that is lower, and
    ``intensity`` their sum above the local background. The arguments are as for ``find_objects``.
    """
    found = find_objects(fluorescence, registration, injection_region, threshold)
    foci = found[(found["kind"] == FOCUS) & (found["score"] >= 1)]
    return foci[["y", "x", "score", "area", "intensity"]].reset_index(drop=True)
