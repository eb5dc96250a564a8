"""Experimental groups side by side, with a dot for each replicate."""

import math
import textwrap
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from punctum.base.text import p_text
from punctum.stats.groups import GroupComparison
from punctum.study.group_text import (
    bracketed,
    caption_text,
    is_cut_at_zero,
    panel_letter,
    title_text,
)
from punctum.study.output import COLUMN_MM, MM_PER_INCH, PAGE_MM, Plot
from punctum.study.style import colour, ink

DOT_SPREAD = 0.2
GOLDEN_RATIO = (1 + 5**0.5) / 2
DECADES_FOR_LOG_AXIS, DECADES_FOR_WHOLE_TICKS = 1.5, 3
AXIS_MM, GROUP_MM, LETTER_MM, MOST_LYING_MM, PANEL_HEIGHT_MM = 18, 9, 1.7, 70, 55


def groups_plot(
    comparison: GroupComparison,
    replicates: pd.DataFrame,
    specimens: pd.DataFrame | None,
    replicates_word: str,
    specimens_word: str,
) -> Plot:
    """Show a comparison's labelled measures. ``specimens`` are given if replicates average them."""
    count, panel_mm = len(comparison.labels), _panel_mm(comparison)
    width = COLUMN_MM if count * panel_mm <= COLUMN_MM else PAGE_MM
    columns = max(int(width // panel_mm), 1)
    return Plot(
        title_text(comparison),
        caption_text(comparison, replicates_word, "" if specimens is None else specimens_word),
        partial(draw_groups, comparison=comparison, specimens=specimens),
        partial(_marks, comparison, replicates, specimens),
        width_mm=width,
        height_mm=(PANEL_HEIGHT_MM + _name_room(comparison)[1]) * math.ceil(count / columns) + 5,
    )


def draw_groups(
    figure: Figure, comparison: GroupComparison, specimens: pd.DataFrame | None = None
) -> None:
    """Draw each measure: any specimens faintly, the replicates, and each estimate's interval."""
    panels = panel_grid(figure, len(comparison.labels), _panel_mm(comparison) / PANEL_HEIGHT_MM)
    columns = len({axes.get_position().x0 for axes in panels})
    room_mm = MM_PER_INCH * figure.get_figwidth() / columns
    for axes, measure in zip(panels, comparison.labels, strict=True):
        _draw_measure(axes, comparison, measure, specimens, room_mm)


def panel_grid(figure: Figure, count: int, aspect: float) -> list[Axes]:
    """Add axes in the grid that leaves most room for panels of this width over height."""
    width, height = figure.get_size_inches()
    rows = max(
        range(1, count + 1),
        key=lambda rows: min(width / math.ceil(count / rows) / aspect, height / rows),
    )
    panels = [figure.add_subplot(rows, math.ceil(count / rows), n + 1) for n in range(count)]
    for number, axes in enumerate(panels if count > 1 else []):
        letter = panel_letter(number)
        axes.annotate(letter, (0, 1), (-20, 8), "axes fraction", "offset points", weight="bold")
    return panels


def _panel_mm(comparison: GroupComparison) -> float:
    return AXIS_MM + _name_room(comparison)[0]


def _name_room(comparison: GroupComparison) -> tuple[float, float]:
    """Return the width that a panel's names take in mm, and the height if they must stand."""
    first = comparison.summary["measure"].value_counts().index[0]
    names = _names(comparison, comparison.summary[comparison.summary["measure"] == first])
    longest = LETTER_MM * max(len(line) for name in names for line in name.split("\n"))
    lying = len(names) * max(GROUP_MM, longest + LETTER_MM)
    return (lying, 0) if lying <= MOST_LYING_MM else (len(names) * GROUP_MM, longest)


def _names(comparison: GroupComparison, summary: pd.DataFrame) -> list[str]:
    cells = summary[["group", comparison.within] if comparison.within else ["group"]].to_numpy()
    return [
        "\n".join(textwrap.fill(part, 14, break_long_words=False) for part in cell)
        for cell in cells
    ]


def _marks(
    comparison: GroupComparison, replicates: pd.DataFrame, specimens: pd.DataFrame | None
) -> pd.DataFrame:
    """Return a row for each dot and bar."""
    labels = comparison.labels
    parts = [
        table.melt(list(table.columns.difference(list(labels), sort=False)), var_name="measure")
        .dropna(subset="value")
        .assign(mark=mark)
        for mark, table in (("dot", replicates), ("faint dot", specimens))
        if table is not None
    ]
    bars = comparison.summary[comparison.summary["measure"].isin(labels)]
    bars = bars.drop(columns=["mean", "sd", "median"]).rename(columns={"centre": "value"})
    marks = pd.concat([bars.assign(mark="bar"), *parts], ignore_index=True)
    marks["measure"] = marks["measure"].map(labels)
    marks = marks.mask(marks == "").dropna(axis="columns", how="all")
    first = ["measure", "mark", "group"]
    return marks[[*first, *marks.columns.drop(first)]]


def _draw_measure(
    axes: Axes,
    comparison: GroupComparison,
    measure: str,
    specimens: pd.DataFrame | None,
    room_mm: float,
) -> None:
    summary = comparison.summary[comparison.summary["measure"] == measure]
    values = comparison.values[comparison.values["measure"] == measure]
    keys = ["group", comparison.within] if comparison.within else ["group"]
    groups = list(dict.fromkeys(comparison.summary["group"]))
    for place, cell in enumerate(summary[keys].to_numpy()):
        shade = colour(groups.index(cell[0]))
        if specimens is not None:
            own = specimens.loc[(specimens[keys] == cell).all(axis=1), measure]
            draw_dots(axes, place, own, shade, size=3, alpha=0.3)
        own = values.loc[(values[keys] == cell).all(axis=1), "value"]
        draw_dots(axes, place, own, shade, size=6, alpha=0.9)
    places = np.arange(len(summary))
    axes.vlines(places + 1.6 * DOT_SPREAD, summary["low"], summary["high"], ink(), linewidth=1.2)
    axes.plot(places + 1.6 * DOT_SPREAD, summary["centre"], "_", color=ink(), markersize=7)

    on_log = len(values) > 0 and (summary["scale"] == "log").all()
    drawn = pd.concat([values["value"], summary["low"], summary["high"]]).dropna()
    decades = np.ptp(np.log10(drawn.to_numpy(float))) if on_log else 0
    if decades > DECADES_FOR_LOG_AXIS:
        axes.set_yscale("log")
        axes.minorticks_off()
        if decades < DECADES_FOR_WHOLE_TICKS:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.12g}")
    if is_cut_at_zero(comparison, measure):
        axes.set_ylim(bottom=-0.03 * axes.get_ylim()[1])
    lying_mm, standing_mm = _name_room(comparison)
    rotation = 90 if standing_mm or AXIS_MM + lying_mm > room_mm else 0
    names = _names(comparison, summary)
    if rotation and not standing_mm:  # In a narrow panel there is no room for second lines.
        names = [name.replace("\n", " ") for name in names]
    axes.set_xticks(places, names, rotation=rotation, parse_math=False)
    axes.set_xlim(-0.5, len(summary) - 0.4)
    axes.set_ylabel(textwrap.fill(comparison.labels[measure], 20), parse_math=False)
    cells, pairs = [tuple(cell) for cell in summary[keys].to_numpy()], bracketed(comparison)
    for _, pair in pairs[pairs["measure"] == measure].iterrows():
        at = [pair[key] for key in keys[1:]]
        a, b = (cells.index((pair[group], *at)) for group in ("group_a", "group_b"))
        _draw_bracket(axes, a, b, p_text(pair["p_adjusted"]))


def _draw_bracket(axes: Axes, left: int, right: int, text: str) -> None:
    above = axes.get_xaxis_transform()
    xs, ys = [left, left, right, right], [1, 1.02, 1.02, 1]
    axes.plot(xs, ys, color=ink(), linewidth=0.8, transform=above, clip_on=False)
    axes.text((left + right) / 2, 1.04, text, transform=above, ha="center", fontsize="small")


def draw_dots(
    axes: Axes, place: int, values: pd.Series, shade: str, size: float, alpha: float
) -> None:
    """Draw values side by side at one place on the x axis."""
    dots = values.dropna().sort_values().to_numpy(float)
    # Steps of the golden ratio put neighbouring values far apart, the same way every time.
    offsets = ((np.arange(len(dots)) * GOLDEN_RATIO + 0.5) % 1 - 0.5) * 2 * DOT_SPREAD
    axes.plot(place + offsets, dots, "o", color=shade, ms=size, mew=0, alpha=alpha)
