"""One threshold for all the larvae that were imaged alike.

Each larva is first surveyed by itself. The surveys, which need no pixels, then give the threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from punctum.fish.foci.signal import Signal
from punctum.fish.foci.spots import Spot, find_spots
from punctum.fish.planes import shrink

SHARE_OF_CORE = 0.25
_CORE_PERCENTILE = 90
_CELL_AREA = 0.006**2  # In square body lengths.
_TUMOUR_AREA = 0.012**2
_GLOW_WIDTH = 0.07  # In body lengths. What is narrower is no glow of the yolk.
_YOLK_OVER_BODY = 15  # What outshines the rest of the body by more is no glow either.
_OVER_GLOW = 1.5
_OVER_NOISE = 5
_OVER_CONTROLS = 1.2
_FAINTEST_CELL = 0.2  # As a share of the height of the experiment's typical cell.
# Where dim pixels were set to zero, the islands that are left of the glow look just like cells.
_FAINTEST_IF_CLIPPED = 0.35  # As a share of the automatic threshold.
_OTHER_GAIN, _OTHER_PIXEL = 3.0, 1.2
_OTHER_NOISE = 8.0

Origin = Literal["automatic", "typed", "controls"]


@dataclass(frozen=True)
class Survey:
    """How bright one larva is, in its image's counts.

    ``glow`` is the least threshold that clears its noise and autofluorescence, ``core`` the level
    of the bright core of what rises above that, and ``top`` the level of its brightest cell.
    ``bright`` is the area of that signal, in square body lengths. ``depth`` names the kind of
    pixel, and ``clipped`` says that dim ones were set to zero. ``gain_signs`` are its
    noise and its darkest level, which both grow with the camera's gain.
    """

    depth: str
    clipped: bool
    gain_signs: tuple[float, float]
    black: float
    grain: float
    glow: float
    core: float
    top: float
    bright: float
    spots: tuple[Spot, ...]


@dataclass(frozen=True)
class Threshold:
    """The ``level`` above which all is signal, and what a cell below it must look like.

    ``faintest`` is the least height of one, and ``cell_sigma`` the usual width in pixels.
    """

    level: float
    faintest: float
    cell_sigma: float
    origin: Origin = "automatic"


def survey(signal: Signal, injection_region: str | None = "yolk") -> Survey:
    """Measure what the choice of a threshold needs to know of one larva."""
    values = signal.smooth[signal.body] - signal.black
    glow = _least_threshold(signal)
    tumour = round(_TUMOUR_AREA * signal.length**2)
    # The injected mass comes first, lest a brighter metastasis put the threshold above it.
    in_site = values[signal.site(injection_region)[signal.body]] if injection_region else values
    core, bright = _core(in_site[in_site > glow], tumour)
    if bright < tumour:
        core, bright = _core(values[values > glow], tumour)
    cell = min(max(round(_CELL_AREA * signal.length**2), 1), len(values))
    top = np.partition(values, -cell)[-cell] if cell else 0.0
    dtype, clipped = signal.stack.dtype, signal.clipped_noise > 0
    signs = (signal.clipped_noise, signal.step) if clipped else (signal.grain, signal.black)
    return Survey(
        depth="floating-point" if dtype.kind == "f" else f"{8 * dtype.itemsize}-bit",
        clipped=clipped,
        gain_signs=(max(signs[0], signal.step), max(signs[1], signal.step)),
        black=signal.black,
        grain=signal.grain,
        glow=signal.black + glow,
        core=signal.black + core,
        top=signal.black + float(top),
        bright=bright / signal.length**2,
        spots=tuple(find_spots(signal)),
    )


def choose_threshold(
    larvae: Sequence[Survey], controls: Sequence[Survey] = (), typed: float | None = None
) -> Threshold:
    """Return the ``typed`` level, or else one that clears the controls, or else an automatic one.

    The automatic level is a quarter of a typical tumour's bright core, and above the yolk's glow.
    """
    everyone = [*larvae, *controls]
    black = float(np.median([larva.black for larva in everyone]))
    automatic = _automatic(larvae or controls)
    cells = [(s.sigma, s.height) for larva in larvae for s in larva.spots if s.score >= 1]
    sigma, height = np.median(cells or [(1.0, 0.0)], axis=0).tolist()
    faintest = _FAINTEST_CELL * height
    if any(larva.clipped for larva in everyone):
        faintest = max(faintest, _FAINTEST_IF_CLIPPED * automatic)
    faintest, sigma = float(f"{faintest:.2g}"), float(f"{sigma:.1g}")
    if typed is not None:
        return Threshold(typed, faintest, sigma, "typed")
    if controls:
        above = _OVER_CONTROLS * (max(control.top for control in controls) - black)
        noise = _OVER_NOISE * max(larva.grain for larva in everyone)
        return Threshold(_level(black, max(above, noise)), faintest, sigma, "controls")
    return Threshold(_level(black, automatic), faintest, sigma)


def imaging_sets(larvae: Sequence[Survey], pixel_sizes: Sequence[float | None]) -> list[int]:
    """Number the larvae from 0, the commonest first, so that those imaged alike share a number.

    They differ if their kind of pixel does, or if a wide gap parts their pixel sizes or their
    gains. An unknown pixel size parts nothing.
    """
    depths = np.array([larva.depth for larva in larvae])
    sizes = np.log([size or np.nan for size in pixel_sizes])
    sizes = np.nan_to_num(sizes, nan=np.nanmedian(sizes) if np.isfinite(sizes).any() else 0)
    apart = (depths[:, None] != depths) | (np.abs(sizes[:, None] - sizes) > np.log(_OTHER_PIXEL))
    # Either sign of gain alone also moves with a larva's glow, or when its image is resampled.
    signs = np.log([larva.gain_signs for larva in larvae])
    clipped = np.array([larva.clipped for larva in larvae])
    gaps = signs[:, None] - signs
    brighter = (gaps.min(axis=2) > np.log(_OTHER_GAIN)) | (gaps[..., 0] > np.log(_OTHER_NOISE))
    brighter &= clipped[:, None] == clipped
    _, sets = scipy.sparse.csgraph.connected_components(
        ~(apart | brighter | brighter.T), directed=False
    )
    order = sorted(
        set(sets),
        key=lambda one: (-(sets == one).sum(), depths[sets == one][0], signs[sets == one].mean()),
    )
    return [order.index(one) for one in sets]


def _automatic(larvae: Sequence[Survey]) -> float:
    """Return the automatic threshold's height above black."""
    glow = float(np.percentile([larva.glow - larva.black for larva in larvae], 90))
    tumours = [larva for larva in larvae if larva.bright >= _TUMOUR_AREA] or larvae
    cores = np.array([larva.core - larva.black for larva in tumours])
    # Larvae in which the cells did not take, however many, say nothing about a tumour.
    typical = float(np.median(cores[cores >= SHARE_OF_CORE * np.percentile(cores, 80)]))
    return max(SHARE_OF_CORE * typical, glow)


def _least_threshold(signal: Signal) -> float:
    """Return the height above black that the larva's noise and autofluorescence stay under."""
    yolk, tissue = signal.yolk[::2, ::2], signal.tissue
    noise = max(signal.grain, signal.clipped_noise)
    glow = 0.0
    if yolk.any():
        small, pixel = shrink(signal.smooth[::2, ::2], min(1, 400 / signal.length))
        width = round(_GLOW_WIDTH * signal.length / (2 * pixel.mean())) | 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        broad = cv2.resize(cv2.morphologyEx(small, cv2.MORPH_OPEN, disc), yolk.shape[::-1])
        glow = float(np.percentile(broad[yolk], 90)) - signal.black
    glow = min(glow, _YOLK_OVER_BODY * max(tissue, noise))
    return _OVER_GLOW * max(glow, tissue) + _OVER_NOISE * noise


def _core(values: NDArray[np.float32], start: int) -> tuple[float, int]:
    """Return the level that is the bright core of all above a quarter of it, and that area.

    The search starts some way below the top, so that one brilliant cell is passed over.
    """
    if not values.size:
        return 0.0, 0
    ranked = np.sort(values)[::-1]
    place = min(start, len(ranked) // 2)
    for _ in range(20):
        area = int((ranked > SHARE_OF_CORE * ranked[place]).sum())
        place = area * (100 - _CORE_PERCENTILE) // 100
    return float(ranked[place]), area


def _level(black: float, above: float) -> float:
    """Round a threshold, so that it reads well and one more larva seldom moves it."""
    return round(black + above, 1 - int(np.floor(np.log10(above))))
