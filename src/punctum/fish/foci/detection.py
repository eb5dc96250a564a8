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
    """Outline and measure a larva's injected mass, its foci and the near misses.

    Parameters
    ----------
    fluorescence
        The channel of the cells, in the frame of the registered image. Colours and planes are
        projected by their maximum.
    registration
        Where the larva lies.
    injection_region
        Where the mass lies: a region of the template, "perivitelline space" or "duct of Cuvier".
        With None there is no mass, and everything bright is a focus.
    threshold
        The brightness above which all is signal, in the image's counts. By default it is chosen for
        this larva alone: give all larvae the same one to compare them.

    Returns
    -------
    pd.DataFrame
        A row per object. ``y`` and ``x`` are its centre in image pixels, ``area`` its pixels,
        ``intensity`` their sum above the local background (on the 16-bit scale, for an 8-bit
        image), ``saturated`` how many are at the camera's limit, and ``voxels`` its volume in a
        z-stack, or else NaN. A ``score`` of 1 or more is accepted, and a lower one is a near miss.
        ``kind`` is "focus" or, in one row at most, "mass".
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
    """Return a larva's accepted foci, without the injected mass.

    Parameters
    ----------
    fluorescence
        The channel of the cells, in the frame of the registered image.
    registration
        Where the larva lies.
    injection_region
        Where the mass lies, as for ``find_objects``. Foci in that region are returned too.
    threshold
        In the image's counts. By default it is chosen for this larva alone: give all larvae the
        same one to compare them.

    Returns
    -------
    pd.DataFrame
        A row per focus: ``y`` and ``x`` in image pixels, ``score``, ``area`` and ``intensity``.
        ``area`` is the pixels over the threshold, or over half the focus's height if that is lower,
        and ``intensity`` their sum above the local background.
    """
    found = find_objects(fluorescence, registration, injection_region, threshold)
    foci = found[(found["kind"] == FOCUS) & (found["score"] >= 1)]
    return foci[["y", "x", "score", "area", "intensity"]].reset_index(drop=True)
