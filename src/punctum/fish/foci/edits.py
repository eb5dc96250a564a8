"""The user's changes to a larva's objects.

An edit names pixels and never an object's number, so the same edits can be replayed on what another
threshold or another version of the method finds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.fish.foci.outlines import FOCUS, MASS, Kind, Outline
from punctum.fish.foci.pixels import Pixels, pieces_of
from punctum.fish.foci.signal import Signal, piece_at

Action = Literal["add", "paint", "erase", "remove", "split", "join", "mass", "focus"]

_MOST_GROWTH = 10  # An object that is this many times larger than what was edited is another.
_SNAP_REACH = 0.004  # In body lengths, as are the next two.
_SURROUNDINGS = 0.08
_RIM = 0.01


@dataclass(frozen=True)
class Edit:
    """One step of hand work.

    ``parts`` is the brush's stroke to paint or erase, the new object to add, the pieces into which
    to split, or the objects to remove, join, or make mass or focus.
    """

    action: Action
    parts: tuple[Pixels, ...]


def apply_edits(
    signal: Signal, outlines: Sequence[Outline], edits: Sequence[Edit]
) -> tuple[Outline, ...]:
    """Replay edits in order. What they paint far from the larva is passed over."""
    objects = list(outlines)
    for edit in edits:
        pixels = signal.within(Pixels.union(edit.parts))
        meant = [one for one in objects if any(_is_meant(one, part) for part in edit.parts)]
        rest = [one for one in objects if one not in meant]
        match edit.action:
            case "add":
                objects = _painted(signal, objects, pixels, next(iter(meant), None))
            case "paint":
                objects = _painted(signal, objects, pixels, _most_touched(objects, pixels))
            case "erase":
                objects = _erased(signal, objects, pixels)
            case "remove":
                foci = _erased(signal, [one for one in rest if one.kind == FOCUS], pixels)
                objects = [one for one in rest if one.kind == MASS] + foci
            case "split":
                objects = [part for one in objects for part in _divided(signal, one, edit.parts)]
            case "join":
                objects = rest + _joined(signal, meant)
            case "mass" | "focus":
                objects = rest + [_as_kind(one, edit.action) for one in meant]
    return tuple(sorted(objects, key=lambda one: (one.kind != MASS, one.peak)))


def object_near(signal: Signal, y: float, x: float, threshold: float) -> Pixels:
    """Return the pixels of what the user points at, whatever its size.

    They are those over the threshold, or over half its height if that is lower. Where nothing
    stands out, they are a dot of about a cell's size.
    """
    reach = max(_SNAP_REACH * signal.length, 2)
    dot = signal.within(Pixels.of_stroke([(y, x)], reach, signal.origin + signal.light.shape))
    if not dot:
        raise InputError("That place is too far from the larva.")
    row, column = signal.peak_of(dot) - signal.origin
    top = float(signal.smooth[row, column])
    if top > threshold:
        return Pixels.of_mask(piece_at(signal.smooth > threshold, row, column), signal.origin)
    # The glow under it is sought ever further out, until the object closes within that reach.
    rows, columns = np.arange(len(signal.light))[:, None], np.arange(signal.light.shape[1])
    away = np.hypot(rows - row, columns - column)
    radius = 3 * reach
    while radius < 2 * _SURROUNDINGS * signal.length:
        ring = signal.smooth[(away > radius) & (away < radius + 2)]
        glow = float(np.median(ring)) if ring.size else top
        piece = piece_at(signal.smooth > (top + glow) / 2, row, column)
        if top - glow > 2 * signal.grain and away[piece].max() < 0.7 * radius:
            return Pixels.of_mask(piece, signal.origin)
        radius *= 1.5
    return signal.within(Pixels.of_stroke([(y, x)], reach / 2, signal.origin + signal.light.shape))


def touched(outlines: Sequence[Outline], pixels: Pixels) -> list[Outline]:
    """Return the objects that share a pixel with a stroke."""
    return [one for one in outlines if one.pixels & pixels]


def cut(outlines: Sequence[Outline], line: Pixels) -> Edit:
    """Return the edit that splits the objects that a line crosses, or takes off a separate piece.

    The line must be more than a pixel wide, as corners connect.
    """
    parts: list[Pixels] = []
    for one in touched(outlines, line):
        if not (left := one.pixels - line):
            continue
        beside = line.grown()
        pieces = [piece for piece in pieces_of(*left.boxed()) if piece & beside]
        pieces += filter(None, [left - Pixels.union(pieces)])
        parts += pieces if len(pieces) > 1 else []
    if not parts:
        raise InputError("To split an object, draw a line right across it.")
    return Edit("split", tuple(parts))


def erasure(signal: Signal, outlines: Sequence[Outline], erased: Pixels) -> Edit:
    """Return the edit that erases pixels of objects, and the background that is nearest to them.

    A lower threshold would otherwise bring back a rim around what was erased.
    """
    reach = max(round(_RIM * signal.length), 2)
    box, first = erased.boxed(reach)
    around = np.argwhere(~box) + first
    around = around[(around >= 0).all(axis=1)]
    to_erased = KDTree(erased.yx).query(around, distance_upper_bound=reach)[0]
    kept = Pixels.union(one.pixels for one in outlines) - erased
    to_kept = KDTree(kept.yx).query(around, distance_upper_bound=reach)[0]
    return Edit("erase", (erased | Pixels.at(around[to_erased < to_kept]),))


def _is_meant(one: Outline, part: Pixels) -> bool:
    """Know an object again, though it may have grown or shrunk since it was edited."""
    shared = one.pixels & part
    if not shared or len(one.pixels) > _MOST_GROWTH * max(len(part), 10):
        return False
    return 2 * len(shared) >= len(one.pixels) or bool(shared & Pixels.at(one.peak))


def _most_touched(objects: list[Outline], pixels: Pixels) -> Outline | None:
    beside = pixels.grown()
    return max(touched(objects, beside), key=lambda one: len(one.pixels & beside), default=None)


def _reshaped(signal: Signal, one: Outline, pixels: Pixels) -> Outline:
    return _as_kind(replace(one, pixels=pixels, peak=signal.peak_of(pixels)), one.kind)


def _painted(
    signal: Signal, objects: list[Outline], pixels: Pixels, target: Outline | None
) -> list[Outline]:
    """Give the pixels that no object has to ``target``, or else to a new focus."""
    free = pixels - Pixels.union(one.pixels for one in touched(objects, pixels))
    if target is not None:
        grown = _reshaped(signal, target, target.pixels | free)
        return [grown if one is target else one for one in objects]
    if not free:
        return objects
    return [*objects, Outline(free, signal.peak_of(free), source="added")]


def _erased(signal: Signal, objects: list[Outline], pixels: Pixels) -> list[Outline]:
    remains = [(one, one.pixels - pixels) for one in objects]
    return [
        one if left == one.pixels else _reshaped(signal, one, left) for one, left in remains if left
    ]


def _divided(signal: Signal, one: Outline, parts: Sequence[Pixels]) -> list[Outline]:
    """Give each of an object's pixels to the nearest part, so that its area is all kept."""
    parts = [part for part in parts if part & one.pixels]
    if len(parts) < 2:
        return [one]
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    nearest = owners[KDTree(np.vstack([part.yx for part in parts])).query(one.pixels.yx)[1]]
    return [
        _reshaped(signal, one, Pixels.at(one.pixels.yx[nearest == n])) for n in range(len(parts))
    ]


def _joined(signal: Signal, objects: list[Outline]) -> list[Outline]:
    if len(objects) < 2:
        return objects
    whole = _reshaped(signal, objects[0], Pixels.union(one.pixels for one in objects))
    return [replace(whole, kind=MASS if any(one.kind == MASS for one in objects) else FOCUS)]


def _as_kind(one: Outline, kind: Kind) -> Outline:
    return replace(one, kind=kind, source="confirmed" if one.source == "detected" else one.source)
