"""Foci in a whole larva, and at a place that the user points to."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.foci.mass import find_mass
from punctum.fish.foci.measuring import Focus, measure_piece, measure_spot
from punctum.fish.foci.patch import Array, Mask, Patch, distance_from
from punctum.fish.foci.peaks import Peak, distinct, find_peaks
from punctum.fish.registration import Registration
from punctum.fish.template import default_template
from punctum.spatial.points import as_yx

# All in body lengths.
_MARGIN = 0.07
_SKIN = 0.012  # A focus this far beyond the outline still counts.
_FINS = 0.04  # Up to here it is a near miss, which the user may accept.
_HALO = 0.012  # Around the mass.
_WIDEST = 0.03
_WIDEST_IN_YOLK = 0.011
_SNAP_REACH = 0.012
_USUAL_SIGMA = 0.004

_DOUBTED_SCORE = 0.6


def detect(
    fluorescence: ArrayLike, registration: Registration, injection_region: str | None = "yolk"
) -> pd.DataFrame:
    """Return a larva's foci, without the injected mass: y, x, score, area and intensity.

    ``area`` is the pixels above half a focus's height, and ``intensity`` their summed signal above
    the local background. An 8-bit image is put on the 16-bit scale, so that the two can be pooled.
    """
    found = find_candidates(fluorescence, registration, injection_region)
    foci = found[(found["kind"] == "focus") & (found["score"] >= 1)]
    return foci.drop(columns="kind").reset_index(drop=True)


def find_candidates(
    fluorescence: ArrayLike, registration: Registration, injection_region: str | None = "yolk"
) -> pd.DataFrame:
    """Return foci, near misses and the mass: y, x, score, area, intensity and kind.

    A score of 1 or more is accepted, and near misses go down to 0.25. ``kind`` is "focus" or, in
    one row at most, "mass". The mass must lie in the template's region ``injection_region``; with
    None, no mass is sought.
    """
    patch = Patch.around(fluorescence, registration, registration.outline, _MARGIN)
    body = patch.fill(registration.outline)
    off_body = distance_from(body) / patch.length
    allowed = off_body <= max(_FINS, 3 / patch.length)
    rows = []
    if injection_region is not None:
        mass = find_mass(patch, body, _region(patch, registration, injection_region))
        if mass is not None:
            rows.append((*measure_piece(patch, mass.mask, mass.background), mass.score, "mass"))
            allowed &= distance_from(mass.mask) > _HALO * patch.length
    yolk = _region(patch, registration.with_template(default_template()), "yolk")
    peaks = []
    for peak in find_peaks(patch, allowed, _WIDEST):
        if _at(yolk, peak) and peak.sigma > max(_WIDEST_IN_YOLK * patch.length, 2.5):
            continue
        beyond = _at(off_body, peak) > max(_SKIN, 2 / patch.length)
        peaks.append(replace(peak, score=min(peak.score, _DOUBTED_SCORE)) if beyond else peak)
    rows += [(*measure_spot(patch, p.y, p.x, p.sigma), p.score, "focus") for p in distinct(peaks)]
    table = pd.DataFrame(rows, columns=[*Focus._fields, "score", "kind"])
    numbers = ["y", "x", "score", "area", "intensity"]
    return table[[*numbers, "kind"]].astype(dict.fromkeys(numbers, float) | {"kind": str})


def snap_to_focus(
    fluorescence: ArrayLike, yx: ArrayLike, registration: Registration
) -> Focus | None:
    """Return the spot at or beside a click, or None if nothing there is even a near miss."""
    patch, _, peak = _nearest_peak(fluorescence, yx, registration)
    return None if peak is None else measure_spot(patch, peak.y, peak.x, peak.sigma)


def measure_focus(fluorescence: ArrayLike, yx: ArrayLike, registration: Registration) -> Focus:
    """Measure whatever lies at a place, without moving it."""
    patch, place, peak = _nearest_peak(fluorescence, yx, registration)
    y, x, sigma = *place, max(_USUAL_SIGMA * patch.length, 1)
    if peak is not None and np.hypot(peak.y - y, peak.x - x) <= 1.5 * peak.sigma:
        y, x, sigma = peak.y, peak.x, peak.sigma
    given_y, given_x = as_yx([yx])[0].tolist()
    return measure_spot(patch, y, x, sigma)._replace(y=given_y, x=given_x)


def _nearest_peak(
    fluorescence: ArrayLike, yx: ArrayLike, registration: Registration
) -> tuple[Patch, Array, Peak | None]:
    click = as_yx([yx])
    patch = Patch.around(fluorescence, registration, click, _MARGIN)
    place = patch.from_image(click[0])
    rows, columns = np.indices(patch.light.shape)
    near = np.hypot(rows - place[0], columns - place[1]) <= max(_SNAP_REACH * patch.length, 4)
    peaks = distinct(find_peaks(patch, near, _WIDEST / 2))
    best = min(peaks, key=lambda p: (p.score < 1, np.hypot(*(place - (p.y, p.x)))), default=None)
    return patch, place, best


def _region(patch: Patch, registration: Registration, name: str) -> Mask:
    regions = registration.template.regions
    if name not in regions:
        raise InputError(
            f"The template has no region '{name}' to be the injection region. "
            f"It has: {', '.join(regions) or 'none'}."
        )
    corners = regions[name]
    # Straight sides bend with the larva.
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), 8, endpoint=False, axis=1)
    return patch.fill(registration.to_image(sides.reshape(-1, 2)))


def _at(plane: np.ndarray, peak: Peak) -> float:
    return float(plane[min(round(peak.y), len(plane) - 1), min(round(peak.x), plane.shape[1] - 1)])
