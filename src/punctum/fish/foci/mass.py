"""The injected mass: wider than a focus, narrower than the yolk's glow."""

from dataclasses import dataclass

import cv2
import numpy as np

from punctum.fish.foci.patch import Mask, Patch, distance_from, piece_at
from punctum.fish.planes import Plane, blur

# Widths are the sigma of a Gaussian spot of the same area, in body lengths.
_NARROWEST, _WIDEST = 0.0075, 0.036
_NARROWEST_PX = 2.0
_CUTS = (0.5, 0.75)  # The higher cut finds a dim mass that stands on a bright glow.
_EXTENT, _LOBE = 0.25, 0.5  # Shares of its height.
_SURROUNDINGS = (0.018, 0.03)
_SIGNIFICANCE = 8.0
_MOST_TRIES = 6


@dataclass(frozen=True)
class Mass:
    """The pixels of the mass, the level of the glow around it, and its score."""

    mask: Mask
    background: float
    score: float


def find_mass(patch: Patch, body: Mask, region: Mask) -> Mass | None:
    """Return the brightest mass that reaches into the injection region, if there is one."""
    if not region.any():
        return None
    narrowest = max(_NARROWEST * patch.length, _NARROWEST_PX)
    smooth = blur(patch.light, narrowest / 3)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(2 * narrowest) | 1,) * 2)
    broad = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, disc)
    base = float(np.percentile(smooth[body | region], 30))
    noise = max(
        1.5 * float(np.median(np.abs((patch.light - smooth)[region]))) / narrowest, patch.step / 4
    )
    untried = region.copy()
    for _ in range(_MOST_TRIES):
        y, x = np.unravel_index(np.where(untried, broad, -np.inf).argmax(), broad.shape)
        height = float(broad[y, x]) - base
        if not untried[y, x] or height < _SIGNIFICANCE * noise:
            break
        for cut in _CUTS:
            core = piece_at(broad >= base + cut * height, int(y), int(x))
            if _width(core, cut) <= _WIDEST * patch.length:
                break
        else:
            break
        mass = _delimit(patch, smooth, broad, core, noise, narrowest)
        # The edge of a brighter tumour that lies outside the region is no injected mass.
        if mass is not None and broad[core].max() - base < 2 * height:
            return mass
        untried &= distance_from(core) > narrowest
    return None


def _delimit(
    patch: Patch, smooth: Plane, broad: Plane, core: Mask, noise: float, narrowest: float
) -> Mass | None:
    """Grow a bright core down toward the glow around it. Return None if it is only a focus."""
    away = distance_from(core) / patch.length
    ring = (away > _SURROUNDINGS[0]) & (away < _SURROUNDINGS[1])
    if not ring.any():
        return None
    background = float(np.percentile(broad[ring], 75))
    y, x = np.unravel_index(np.where(core, broad, -np.inf).argmax(), broad.shape)
    height = float(broad[y, x]) - background
    half = (float(smooth[core].max()) + background) / 2
    if (
        height < _SIGNIFICANCE * noise
        or _width((smooth > half) & (away < _SURROUNDINGS[0]), 0.5) < narrowest
    ):
        return None
    # Other bright lobes belong to it, but not all the glow that joins them.
    joined = piece_at(broad > background + _EXTENT * height, int(y), int(x))
    lobes = joined & (broad > background + _LOBE * height)
    mask = joined & (distance_from(lobes) < _SURROUNDINGS[0] * patch.length)
    return Mass(mask, background, height / (_SIGNIFICANCE * noise))


def _width(piece: Mask, cut: float) -> float:
    """The sigma of the Gaussian spot that has this area at this share of its height."""
    return float(np.sqrt(piece.sum() / (2 * np.pi * np.log(1 / cut))))
