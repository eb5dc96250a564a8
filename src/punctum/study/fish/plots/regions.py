"""Foci by anatomical region: in one larva, in each group, and between two groups."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.text import p_text
from punctum.fish.growth import in_order
from punctum.stats.groups import LEVEL
from punctum.study.fish.averages import averages, marks_table
from punctum.study.fish.measures import COUNT_PREFIX
from punctum.study.fish.plots.maps import MANY_DOTS
from punctum.study.fish.tables import Group
from punctum.study.group_plot import GOLDEN_RATIO
from punctum.study.legends import legend_below, wrapped
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot
from punctum.study.style import colour, ink

CHT = "caudal haematopoietic tissue"
MOST_PANELS = 4
BAND = 0.8
"""How much of a region's row its groups share."""


def larva_regions_plot(larvae: pd.DataFrame) -> Plot:
    """Count one larva's metastases by region. ``larvae`` has a row for each of its colours."""
    counts = _counts(larvae, ["colour"])
    return Plot(
        "Metastases by region",
        "The number of metastases in each region of one larva. A region that was out of the frame "
        f"is not listed.{_key(counts['region'])}",
        partial(_draw_larva, counts=counts),
        lambda: counts,
        height_mm=_height(counts["region"].nunique(), len(larvae)),
    )


def group_regions_plot(groups: Sequence[Group], order: Sequence[str]) -> Plot:
    """Count each larva's metastases by region, with a panel for each colour and late time point."""
    larvae = pd.concat(group.larvae.assign(panel=group.occasion) for group in groups)
    times = in_order(group.time_point for group in groups)
    panels = [group.occasion for time in times for group in groups if group.time_point == time]
    panels = list(dict.fromkeys(panels))[-MOST_PANELS:]
    dots = _counts(larvae[larvae["panel"].isin(panels)], ["panel", "group", "image"])
    bars = averages(dots, ["panel", "group", "region"], "metastases")
    bars = bars.rename(columns={"value": "metastases"})
    sizes = "; ".join(group.title for group in groups if group.occasion in panels)
    return Plot(
        "Metastases by region",
        f"Dots are larvae: {sizes}. Diamonds show the mean, and lines its 95% confidence interval. "
        "A larva "
        f"counts only for the regions that were in its frame.{_key(dots['region'])}",
        partial(_draw_groups, dots=dots, bars=bars, panels=panels, order=order),
        partial(marks_table, dots, bars),
        folded=True,
        width_mm=COLUMN_MM if len(panels) == 1 else PAGE_MM,
        height_mm=_height(dots["region"].nunique(), dots["group"].nunique()),
    )


def contrast_plot(
    title: str,
    caption: str,
    label: str,
    table: pd.DataFrame,
    dots: pd.DataFrame,
    colours: Mapping[str, str],
) -> Plot:
    """Show two groups' means by region, and their differences.

    ``table`` is a contrast between the two groups that ``colours`` names. ``dots`` has a row for
    each larva and ``region``, with its ``group`` and ``value``.
    """
    means = table.melt("region", ["a", "b"], "group")
    means["group"] = means["group"].map(dict(zip("ab", colours, strict=True)))

    def data() -> pd.DataFrame:
        differences = table[["region", "difference", "low", "high", "p_adjusted"]]
        differences = differences.rename(columns={"difference": "value"}).assign(mark="difference")
        marks = pd.concat([marks_table(dots, means), differences], ignore_index=True)
        return marks.rename(columns={"value": label})

    a, b = colours
    return Plot(
        title,
        f"{caption} Right: {b} less {a}, with its 95% confidence interval. p-values of up to "
        f"{LEVEL} are given; they are from permutations, adjusted over all the regions."
        + _key(table["region"]),
        partial(_draw_contrast, label=label, table=table, dots=dots, means=means, colours=colours),
        data,
        width_mm=PAGE_MM,
        height_mm=_height(len(table), 2),
    )


def _counts(larvae: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    columns = [name for name in larvae if name.startswith(COUNT_PREFIX)]
    counts = larvae.melt(keys, columns, "region", "metastases").dropna(subset="metastases")
    counts["region"] = counts["region"].str.removeprefix(COUNT_PREFIX)
    return counts.astype({"metastases": float})


def _key(regions: pd.Series) -> str:
    return f" CHT: {CHT}." if (regions == CHT).any() else ""


def _height(regions: int, series: int) -> float:
    return max(50, 18 + 2 * series + regions * (2 + 2.5 * series))


def _name_rows(axes: Axes, regions: pd.Index) -> None:
    names = [wrapped(region.replace(CHT, "CHT"), 20) for region in regions]
    axes.set_yticks(range(len(regions)), names, fontsize="small")
    axes.set_ylim(len(regions) - 0.5, -0.5)


def _rows(table: pd.DataFrame, regions: pd.Index, number: int, count: int) -> np.ndarray:
    """Return the places of one of ``count`` series, each within its region's row."""
    return np.asarray(regions.get_indexer(table["region"]) + BAND * ((number + 0.5) / count - 0.5))


def _draw_series(
    axes: Axes,
    dots: pd.DataFrame,
    bars: pd.DataFrame,
    regions: pd.Index,
    colours: Mapping[str, str],
) -> dict[str, Artist]:
    """Draw each group's ``value`` as dots and means, and return a mark for each group."""
    marks: dict[str, Artist] = {}
    for number, (name, shade) in enumerate(colours.items()):
        own = dots[dots["group"] == name].sort_values(["region", "value"])
        scatter = ((np.arange(len(own)) * GOLDEN_RATIO) % 1 - 0.5) * 0.7 * BAND / len(colours)
        places = _rows(own, regions, number, len(colours)) + scatter
        many = len(dots) > MANY_DOTS
        axes.plot(
            own["value"], places, "o", color=shade, ms=3.5, mew=0, alpha=0.55, rasterized=many
        )
        own = bars[bars["group"] == name]
        places = _rows(own, regions, number, len(colours))
        if "low" in own:
            axes.hlines(places, own["low"], own["high"], shade, linewidth=1)
        (marks[name or "No group"],) = axes.plot(
            own["value"], places, "D", color=shade, mec=ink(), mew=0.5, ms=4.5
        )
    return marks


def _draw_larva(figure: Figure, counts: pd.DataFrame) -> None:
    axes, regions = figure.add_subplot(), pd.Index(counts["region"].unique())
    dyes, marks = counts.groupby("colour", sort=False), {}
    for number, (dye, own) in enumerate(dyes):
        places = _rows(own, regions, number, len(dyes))
        bars = axes.barh(places, own["metastases"], BAND / len(dyes), color=colour(number))
        marks[dye] = bars[0]
    _name_rows(axes, regions)
    axes.set(xlim=(0, max(axes.get_xlim()[1], 1)), xlabel="Metastases")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if len(marks) > 1:
        legend_below(figure, marks)


def _draw_groups(
    figure: Figure, dots: pd.DataFrame, bars: pd.DataFrame, panels: list[str], order: Sequence[str]
) -> None:
    dots, bars = (table.rename(columns={"metastases": "value"}) for table in (dots, bars))
    regions, present = pd.Index(dots["region"].unique()), set(dots["group"])
    colours = {name: colour(number) for number, name in enumerate(order) if name in present}
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        own_dots, own_bars = (table[table["panel"] == panel] for table in (dots, bars))
        marks = _draw_series(axes, own_dots, own_bars, regions, colours)
        axes.set_title(wrapped(panel, 20), fontsize="small")
        axes.set_xlabel("Metastases\nper larva")
    grid[0].xaxis.set_major_locator(MaxNLocator(4, integer=True))
    _name_rows(grid[0], regions)
    if len(marks) > 1:
        legend_below(figure, marks)


def _draw_contrast(
    figure: Figure,
    label: str,
    table: pd.DataFrame,
    dots: pd.DataFrame,
    means: pd.DataFrame,
    colours: Mapping[str, str],
) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    regions, rows = pd.Index(table["region"]), np.arange(len(table))
    legend_below(figure, _draw_series(left, dots, means, regions, colours))
    _name_rows(left, regions)
    left.set_xlabel(wrapped(label, 28))
    right.axvline(0, color=ink(), linewidth=0.6, linestyle=":")
    right.hlines(rows, table["low"], table["high"], ink(), linewidth=1)
    right.plot(table["difference"], rows, "o", color=ink(), markersize=4)
    for row in rows[table["p_adjusted"] <= LEVEL]:
        text, margin = f" {p_text(table['p_adjusted'].iloc[row])}", right.get_yaxis_transform()
        right.text(1, row, text, va="center", fontsize="small", transform=margin)
    right.set_xlabel("Difference")
    for axes in (left, right):
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
