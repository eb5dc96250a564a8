"""Outline all that is over the threshold, divide it into the mass and foci, and add faint cells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import skimage
from numpy.typing import NDArray

from punctum.fish.foci.outlines import FOCUS, MASS, SURE, Kind, Outline
from punctum.fish.foci.pixels import Pixels, by_label, pieces_of
from punctum.fish.foci.signal import Mask, Signal, distance_from, piece_at
from punctum.fish.foci.spots import NEAR_MISS, Spot
from punctum.fish.foci.threshold import Threshold
from punctum.fish.planes import Plane

OFF_BODY = 0.6
"""The highest score of an object beside the body."""

_SMALLEST_MASS = 0.013**2  # In square body lengths, at half its height.
_CELLS_IN_A_MASS = 3
# No cell is wider than this, in body lengths or, at a low magnification, in pixels.
_WIDEST_CELL, _WIDEST_CELL_PX = 0.02, 7
_HALF_HEIGHT_AREA = 2 * np.pi * np.log(2)  # Of a Gaussian spot, in square sigmas.
_HUDDLE = 3  # Pieces lie together if their span is under this many roots of their area.
_LOBE = 0.25  # A further piece of the mass has this share of the largest one's area.
_IN_SITE = 0.25
_OVER_TISSUE = 7  # A gut or a yolk outshines the rest of the body by less.
_MOST_OF_THE_SIGNAL = 2 / 3
_HALO_STEP = 1.03
_HALO = 0.6  # A patch that light of this share of its own height joins to the mass is part of it.
_THICKEST_CELLS = 0.009  # In body lengths. A piece with a wider inner circle is a solid tumour.
_TWO_CELLS_PX = 8
_NEARLY = 0.45
_DIP = 0.1  # Two cells are parted by a dip of this share of the dimmer one's height.

Labels = NDArray[np.int32]


def segment(
    signal: Signal, threshold: Threshold, spots: Sequence[Spot], injection_region: str | None
) -> tuple[Outline, ...]:
    """Return a larva's objects, the mass first. With no ``injection_region``, all are foci.

    Every pixel of the body that is over the threshold is in exactly one of them. ``spots`` are
    those of the larva's survey.
    """
    over = (signal.smooth > threshold.level) & ~signal.shared
    pieces = _pieces(signal, over)
    mass = _mass(signal, pieces, threshold, injection_region) if injection_region else []
    mass += _in_halo(signal, [piece for piece in pieces if piece not in mass], mass)
    outlines = [_outline(signal, Pixels.union(mass), MASS, SURE)] if mass else []
    taken = set(mass)
    for piece in pieces:
        if piece not in taken:
            outlines += [_outline(signal, cell, FOCUS, SURE) for cell in _split(signal, piece)]
    return tuple(_with_cells(signal, outlines, spots, threshold))


def cell_at(signal: Signal, y: float, x: float, sigma: float) -> Pixels:
    """Return the pixels of a spot in the image that rise above half its height."""
    reach = int(4 * sigma) + 2
    centre = np.round([y, x]).astype(int) - signal.origin
    row, column = np.clip(centre, 0, np.subtract(signal.light.shape, 1))
    top, left = max(row - reach, 0), max(column - reach, 0)
    smooth = signal.smooth[top : row + reach + 1, left : column + reach + 1]
    rows, columns = np.indices(smooth.shape)
    away = np.hypot(rows - (row - top), columns - (column - left))
    background = float(np.median(smooth[away >= min(3 * sigma, away.max())]))
    half = (smooth[row - top, column - left] + background) / 2
    lit = (smooth > max(half, background)) & (away <= 2 * sigma)
    return Pixels.of_mask(
        piece_at(lit, row - top, column - left), signal.origin + np.array([top, left])
    )


def _pieces(signal: Signal, over: Mask) -> list[Pixels]:
    """Return the connected pieces on and beside the larva, each whole.

    Only a tumour that is joined to something larger, far out in the water, is cut at the skin.
    """
    pieces = []
    for piece in pieces_of(over, signal.origin):
        near, on_body = signal.at(signal.searched, piece), signal.at(signal.body, piece)
        if not near.all() and on_body.mean() < 0.5 and _has_tumour_on_body(signal, piece):
            for part in (on_body, ~on_body):
                pieces += pieces_of(*Pixels.at(piece.yx[part]).boxed())
        elif near.any():
            pieces.append(piece)
    return pieces


def _has_tumour_on_body(signal: Signal, piece: Pixels) -> bool:
    return bool(signal.at(signal.body, piece).sum() > 2 * _SMALLEST_MASS * signal.length**2)


def _is_in_larva(signal: Signal, piece: Pixels) -> bool:
    return signal.at(signal.with_fins, piece).mean() >= 0.5 or _has_tumour_on_body(signal, piece)


def _outline(signal: Signal, pixels: Pixels, kind: Kind, score: float) -> Outline:
    outline = Outline(pixels, signal.peak_of(pixels), kind, round(score, 3))
    if kind == MASS or _is_in_larva(signal, pixels):
        return outline
    return replace(outline, score=min(outline.score, OFF_BODY), is_beside=outline.counts())


def _mass(
    signal: Signal, pieces: list[Pixels], threshold: Threshold, injection_region: str
) -> list[Pixels]:
    """Return the largest piece in the injection region, with any of a like size.

    Pieces of a cell's size are the mass only if they are bright, together, and most of the signal.
    """
    site = signal.site(injection_region)
    site_area = int(site.sum())
    own = [piece for piece in pieces if _is_in_larva(signal, piece)]
    inside = [
        piece
        for piece in own
        if signal.at(site, piece).sum() > _IN_SITE * min(len(piece), site_area)
        and _core(signal, piece) > _OVER_TISSUE * signal.tissue
    ]
    if not inside:
        return []
    largest = max(map(len, inside))
    lobes = [piece for piece in inside if len(piece) >= _LOBE * largest]
    # The experiment's usual spot may be the mass itself, so other pieces here must be as wide.
    areas = sorted(_half_height_area(signal, piece) for piece in own)
    usual = _HALF_HEIGHT_AREA * (threshold.cell_sigma / signal.length) ** 2
    cell = min(usual, float(np.median(areas[:-1] or [0])))
    widest = max(_WIDEST_CELL, _WIDEST_CELL_PX / signal.length) ** 2
    least = max(_SMALLEST_MASS, min(_CELLS_IN_A_MASS * cell, widest))
    if wide := [lobe for lobe in lobes if _half_height_area(signal, lobe) >= least]:
        return wide
    lobes = [lobe for lobe in lobes if _core(signal, lobe) > 2 * (threshold.level - signal.black)]
    is_most = sum(map(len, lobes)) > _MOST_OF_THE_SIGNAL * sum(map(len, own))
    return lobes if is_most and len(lobes) <= 2 and _lie_together(lobes) else []


def _lie_together(pieces: list[Pixels]) -> bool:
    yx = Pixels.union(pieces).yx
    return len(pieces) == 1 or bool(np.hypot(*np.ptp(yx, axis=0)) < _HUDDLE * np.sqrt(len(yx)))


def _core(signal: Signal, piece: Pixels) -> float:
    return float(np.percentile(signal.at(signal.smooth, piece), 90)) - signal.black


def _half_height_area(signal: Signal, piece: Pixels) -> float:
    values = signal.at(signal.smooth, piece) - signal.black
    return float((values > _core(signal, piece) / 2).sum() / signal.length**2)


def _in_halo(signal: Signal, pieces: list[Pixels], mass: list[Pixels]) -> list[Pixels]:
    """Return the ripples in the light around the mass, and not the cells that stand clear of it."""
    by_level = defaultdict(list)
    for piece in pieces if mass else ():
        values = signal.at(signal.smooth, piece) - signal.black
        if 0 < _HALO * values.max() <= values.min():
            # In steps, so that a thousand ripples need only a few looks at the image.
            by_level[int(np.log(_HALO * values.max()) // np.log(_HALO_STEP))].append(piece)
    ripples = []
    for step, alike in by_level.items():
        lit = (signal.smooth > signal.black + _HALO_STEP**step).view(np.uint8)
        joined = cv2.connectedComponents(lit)[1]
        halos = {int(signal.at(joined, lobe).max()) for lobe in mass} - {0}
        ripples += [piece for piece in alike if signal.at(joined, piece).max() in halos]
    return ripples


def _split(signal: Signal, piece: Pixels) -> list[Pixels]:
    """Part touching cells at the dips between them or, where they are saturated, at their necks."""
    if len(piece) < _TWO_CELLS_PX:
        return [piece]
    mask, first = piece.boxed(1)
    depth = distance_from(~mask)
    if depth.max() > max(_THICKEST_CELLS * signal.length, 4):
        return [piece]
    relief = np.zeros(mask.shape, dtype=np.float32)
    relief[mask] = signal.at(signal.smooth, piece) - signal.black
    if (relief > 0.98 * relief.max()).sum() > 0.2 * len(piece):
        relief = depth
    tops = _tops(relief, least_dip=signal.grain if relief is not depth else 0.5)
    if tops.max() < 2:
        return [piece]
    return by_label(skimage.segmentation.watershed(-relief, tops, mask=mask, connectivity=2), first)


def _tops(relief: Plane, least_dip: float) -> Labels:
    """Number the maxima from which no way leads to a higher one without a dip."""
    tops = np.zeros(relief.shape, dtype=np.int32)
    maxima = np.argwhere((relief > 0) & (relief == cv2.dilate(relief, np.ones((3, 3), np.uint8))))
    for y, x in maxima[np.argsort(-relief[*maxima.T], kind="stable")]:
        plateau = piece_at(relief > relief[y, x] - max(_DIP * relief[y, x], least_dip), y, x)
        if not tops[plateau].any() and relief[plateau].max() <= relief[y, x]:
            tops[y, x] = tops.max() + 1
    return tops


def _likeness(signal: Signal, spot: Spot, threshold: Threshold) -> float:
    """Score a spot by its own shape and noise, and against the experiment's cells."""
    # At the threshold, shape no longer matters. The nearer to it, the less it does.
    nearness = spot.height / max(threshold.level - signal.black, signal.step)
    shape = spot.score * np.clip(nearness / _NEARLY, 1, 1 / _NEARLY)
    # Patches of glow are wider than cells, so what is wide must also be brighter.
    width = np.sqrt(max(spot.sigma / threshold.cell_sigma, 1))
    return float(min(shape, spot.height / max(threshold.faintest * width, signal.step)))


def _with_cells(
    signal: Signal, outlines: list[Outline], spots: Sequence[Spot], threshold: Threshold
) -> list[Outline]:
    """Add the spots under the threshold, and widen those just over it to half their height."""
    outlines = list(outlines)
    owners = np.full(signal.light.shape, -1, dtype=np.int32)
    for number, outline in enumerate(outlines):
        owners[*(outline.pixels.yx - signal.origin).T] = number
    for spot in spots:
        score = _likeness(signal, spot, threshold)
        if score < NEAR_MISS:
            continue
        centre = np.round([spot.y, spot.x]).astype(int) - signal.origin
        owner = int(owners[*np.clip(centre, 0, np.subtract(owners.shape, 1))])
        if owner >= 0 and outlines[owner].kind == MASS:
            continue
        cell = cell_at(signal, spot.y, spot.x, spot.sigma)
        unowned = (signal.at(owners, cell) < 0) & ~signal.at(signal.shared, cell)
        free = Pixels.at(cell.yx[unowned])
        if owner >= 0:
            outlines[owner] = replace(outlines[owner], pixels=outlines[owner].pixels | free)
        elif unowned.mean() > 0.75:
            owner = len(outlines)
            outlines.append(_outline(signal, free, FOCUS, min(score, SURE)))
        owners[*(free.yx - signal.origin).T] = owner
    return outlines
