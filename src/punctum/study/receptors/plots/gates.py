"""Cells on one or two channels, with the gates that are drawn on those channels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.receptors.gates import Axis, Gate, Polygon, Range
from punctum.receptors.sample import Floats
from punctum.receptors.tubes import Tube
from punctum.study.legends import legend_below
from punctum.study.receptors.plots.axes import SMALL, even_edges, set_axis
from punctum.study.style import colour, ink, plain

N_BINS = 200
MOST_ROOM = 0.2
POINTS_PER_SIDE = 12
GATE_COLOURS = tuple(map(colour, (1, 3, 4, 5, 2, 6)))


@dataclass(frozen=True, eq=False)
class Scatter:
    """Cells counted on a grid of one axis or two.

    ``spans`` has all tubes' least and greatest values. ``n_hidden`` cells have no place.
    """

    axes: tuple[Axis, ...]
    labels: tuple[str, ...]
    edges: tuple[Floats, ...]
    spans: tuple[Floats, ...]
    counts: NDArray[np.intp]
    n_hidden: int

    def shows(self, part: Range | Polygon) -> bool:
        """Whether a part of a gate is on these channels."""
        channels = [axis.channel for axis in self.axes]
        if isinstance(part, Range):
            return part.channel in channels
        return [part.x.channel, part.y.channel] == channels


def count_cells(
    tube: Tube,
    axes: Sequence[Axis],
    extents: Mapping[str, Floats],
    within: Gate | None = None,
    limits: Sequence[Floats] | None = None,
) -> Scatter:
    """Count the cells of a tube or of one population.

    Without ``limits``, each axis spans its channel's ``extents``.
    """
    channels = [tube.channel(axis.channel) for axis in axes]
    chosen = (within or Gate("")).contains(tube)
    index, placed, edges, spans = np.zeros(tube.n_cells), chosen.copy(), [], []
    for side, (axis, channel) in enumerate(zip(axes, channels, strict=True)):
        places = axis.place(channel.values)
        placed &= np.isfinite(places)
        reach = axis.place(extents[axis.channel])
        finite = reach[np.isfinite(reach)] if np.isfinite(reach).any() else np.zeros(1)
        spans.append(axis.value_at([finite.min(), finite.max()]))
        low, high = axis.place(even_edges(axis, spans[-1], 1))
        if limits is not None:
            # Zooming out stops a little beyond the cells, which leaves room for a gate.
            room = MOST_ROOM * (high - low)
            low, high = np.clip(axis.place(limits[side]), low - room, high + room)
        edges.append(axis.value_at(np.linspace(low, high, N_BINS + 1)))
        bins = np.floor((places - low) * N_BINS / (high - low))
        index = N_BINS * index + np.where((bins >= 0) & (bins < N_BINS), bins, np.nan)
    shown = index[chosen & np.isfinite(index)].astype(np.intp)
    counts = np.bincount(shown, minlength=N_BINS ** len(axes)).reshape((N_BINS,) * len(axes))
    labels, n_hidden = tuple(channel.label for channel in channels), chosen.sum() - placed.sum()
    return Scatter(tuple(axes), labels, tuple(edges), tuple(spans), counts, int(n_hidden))


def draw_scatter(figure: Figure, scatter: Scatter, shapes: Mapping[str, Range | Polygon]) -> None:
    """Draw a scatter plot, or a histogram for one axis, with some gates' shapes."""
    axes = figure.subplots()
    _draw(axes, scatter, [Gate(name, (shape,)) for name, shape in shapes.items()])
    if axes.get_legend_handles_labels()[1]:
        axes.legend(fontsize=SMALL, loc="upper left", handlelength=1)


def scatters_of(tube: Tube, gates: Sequence[Gate], extents: Mapping[str, Floats]) -> list[Scatter]:
    """Count a tube's cells on each channel, or pair of channels, that the gates use."""
    scatters: list[Scatter] = []
    for part in (part for gate in gates for part in gate.parts):
        if any(scatter.shows(part) for scatter in scatters):
            continue
        try:
            if isinstance(part, Polygon):
                scatters.append(count_cells(tube, (part.x, part.y), extents))
            else:
                axis = Axis.suiting(part.channel, extents[part.channel])
                scatters.append(count_cells(tube, (axis,), extents))
        except InputError:
            continue  # The run reports a gate whose channel this tube lacks.
    return scatters


def draw_gates(figure: Figure, scatters: Sequence[Scatter], gates: Sequence[Gate]) -> None:
    """Draw some plots of one tube's cells, with its gates."""
    columns = math.ceil(math.sqrt(len(scatters)))
    for number, scatter in enumerate(scatters, 1):
        _draw(figure.add_subplot(-(-len(scatters) // columns), columns, number), scatter, gates)
    keys = {gate.name: Patch(color=_colour_of(number)) for number, gate in enumerate(gates)}
    legend_below(figure, keys)


def scatter_table(scatters: Sequence[Scatter]) -> pd.DataFrame:
    """Return the bins that hold cells, by where they start on each channel."""
    parts = [pd.DataFrame({"panel": [], "cells": []}, dtype=int)]
    for number, scatter in enumerate(scatters, 1):
        filled = np.nonzero(scatter.counts)
        sides = zip(scatter.labels, scatter.edges, filled, strict=True)
        starts = {f"{label}, bin start": edges[bins] for label, edges, bins in sides}
        parts.append(pd.DataFrame({"panel": number, "cells": scatter.counts[filled]} | starts))
    return pd.concat(parts, ignore_index=True)


def _colour_of(number: int) -> str:
    return GATE_COLOURS[number % len(GATE_COLOURS)]


def _draw(axes: Axes, scatter: Scatter, gates: Sequence[Gate]) -> None:
    if len(scatter.axes) == 1:
        axes.stairs(scatter.counts, scatter.edges[0], fill=True, color=colour(0), alpha=0.7)
        axes.set_ylabel("Cells")
    else:
        shades = np.ma.log(scatter.counts.T)
        top = max(math.log1p(scatter.counts.max()), 1.0)
        # The darkest shades are left out, so that single cells show on a dark theme.
        axes.imshow(
            shades,
            vmin=-0.4 * top,
            vmax=top,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            extent=(0, 1, 0, 1),
            transform=axes.transAxes,
        )
    for side in zip("xy", scatter.axes, scatter.edges, scatter.labels, strict=False):
        set_axis(axes, *side)
    drawn: set[Range | Polygon] = set()
    for number, gate in enumerate(gates):
        label = plain(gate.name)
        for part in gate.parts:
            if scatter.shows(part) and part not in drawn:
                drawn.add(part)
                _outline(axes, scatter, part, _colour_of(number), label)
                label = ""
    if scatter.n_hidden:
        hidden = f"{scatter.n_hidden:,} cells are blank, or too low for a log axis"
        axes.set_title(hidden, size=SMALL, color=ink())


def _outline(axes: Axes, scatter: Scatter, part: Range | Polygon, shade: str, label: str) -> None:
    if isinstance(part, Range):
        side = [axis.channel for axis in scatter.axes].index(part.channel)
        span = axes.axhspan if side else axes.axvspan
        low, high = np.clip(part.limits, *scatter.edges[side][[0, -1]])
        span(low, high, color=shade, alpha=0.2, label=label)
        return
    # The sides are straight only on the scales that the gate was drawn on.
    ring = np.vstack([part.places, part.places[:1]])
    sides = np.linspace(ring[:-1], ring[1:], POINTS_PER_SIDE, endpoint=False, axis=1)
    x, y = np.vstack([*sides, ring[:1]]).T
    axes.plot(
        part.x.value_at(x),
        part.y.value_at(y),
        color=shade,
        marker="s",
        ms=3,
        markevery=POINTS_PER_SIDE,
        label=label,
    )
