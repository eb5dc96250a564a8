"""How each larva's tumour grew, and how far it spread."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, StrMethodFormatter

from punctum.fish.growth import SAME_LARVA, hours, in_order
from punctum.study.fish.averages import averages, marks_table
from punctum.study.group_plot import DOT_SPREAD, draw_dots, panel_grid
from punctum.study.legends import legend_below, wrapped
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import colour, ink, plain

LINE_STYLES = ("-", "--", ":", "-.")
BAR_STEP = 0.035
"""Between the groups' bars at one time point, as a share of the time axis."""
FEWEST_FOR_A_BAR = 3
"""The interval of two larvae is so wide that it would flatten all the lines."""
SPREAD_PANELS_IN_A_ROW = 4


def growth_plot(growth: pd.DataFrame, groups: Sequence[str]) -> Plot:
    """Show each larva's fold changes. ``groups`` lists the groups in the order of their colours."""
    steps = growth.dropna(subset="fold_change")
    starts = steps.drop_duplicates(SAME_LARVA)
    starts = starts.assign(time_point=starts["first_time_point"], fold_change=1.0)
    lines = pd.concat([starts, steps])[[*SAME_LARVA, "time_point", "fold_change"]]
    bars = averages(steps, ["group", "colour", "time_point"], "fold_change", "log")
    bars = bars[bars["n"] >= FEWEST_FOR_A_BAR].rename(columns={"value": "fold_change"})
    larvae = starts.drop_duplicates(["group", "experiment", "larva"]).groupby("group", sort=False)
    sizes = ", ".join(f"{n} in {name}" if name else f"{n}" for name, n in larvae.size().items())
    caption = (
        f"Each line is one larva (n = {sizes}): the area of its injected mass and all its foci, "
        "over that at its first time point. The dotted line marks no change."
    )
    if len(bars):
        caption += (
            f" Bars show the {bars['average'].iloc[0]} at the time point beside them, with its "
            f"95% confidence interval, where there are {FEWEST_FOR_A_BAR} larvae or more."
        )
    return Plot(
        "Growth of each larva's tumour",
        caption,
        partial(_draw_growth, lines=lines, bars=bars, groups=groups),
        partial(marks_table, lines, bars),
        height_mm=65 + 3 * len(starts.drop_duplicates(["group", "colour"])),
    )


def spread_plot(dots: pd.DataFrame, bars: pd.DataFrame, groups: Sequence[str]) -> Plot:
    """Show the ``value`` of each larva's measures, beside the `measure_averages` in ``bars``."""
    kinds = bars.drop_duplicates("measure").groupby("average", sort=False)["measure"]
    centres = " or ".join(
        f"the {average}" + (f" ({', '.join(map(_bare, labels))})" if len(kinds) > 1 else "")
        for average, labels in kinds
    )
    sizes = bars.groupby(["group", "time_point"], sort=False)["n"].agg(["min", "max"])
    sizes_text = ", ".join(
        (f"{least} to {most}" if least < most else f"{most}")
        + (f" in {group}" if group else "")
        + (f" at {time}" if time else "")
        for (group, time), (least, most) in sizes.iterrows()
    )
    return Plot(
        "Size and spread of the tumours",
        f"Dots are larvae (n = {sizes_text}). Bars show {centres} with its 95% confidence "
        "interval. Burden is the summed area of the metastases, and spread the distance from the "
        "injection site to the farthest.",
        partial(_draw_spread, dots=dots, bars=bars, groups=groups),
        partial(marks_table, dots, bars),
        width_mm=PAGE_MM,
        height_mm=55 * math.ceil(bars["measure"].nunique() / SPREAD_PANELS_IN_A_ROW),
    )


def _bare(label: str) -> str:
    return label.split(" (")[0].lower()


def _draw_growth(
    figure: Figure, lines: pd.DataFrame, bars: pd.DataFrame, groups: Sequence[str]
) -> None:
    axes, times, marks = figure.add_subplot(), in_order(lines["time_point"]), {}
    dyes, step = list(lines["colour"].unique()), BAR_STEP * np.ptp([*map(hours, times)])
    for number, ((group, dye), own) in enumerate(lines.groupby(["group", "colour"], sort=False), 1):
        shade, style = colour(groups.index(group)), LINE_STYLES[dyes.index(dye) % len(LINE_STYLES)]
        # One line with gaps is far quicker to draw than one for each larva.
        x, y = [], []
        for _, larva in own.groupby(["experiment", "larva"], sort=False):
            x += [*map(hours, larva["time_point"]), np.nan]
            y += [*larva["fold_change"], np.nan]
        (line,) = axes.plot(x, y, "o", color=shade, ls=style, ms=4, mew=0, lw=1, alpha=0.7)
        marks[", ".join(filter(None, [group, dye])) or "No group"] = line
        centres = bars[(bars["group"] == group) & (bars["colour"] == dye)]
        beside = np.array([*map(hours, centres["time_point"])]) + number * step
        axes.vlines(beside, centres["low"], centres["high"], shade, linewidth=1.5)
        axes.plot(beside, centres["fold_change"], "_", color=shade, markersize=8, mew=1.5)
    axes.axhline(1, color=ink(), linewidth=0.7, linestyle=":")
    axes.set_xticks([hours(time) for time in times], map(plain, times))
    if lines["fold_change"].min() > 0:  # Halving then looks as large as doubling.
        _use_log_scale(axes)
    axes.set(xlabel="Time point", ylabel="Tumour area (fold change)")
    if len(marks) > 1:
        legend_below(figure, marks)


def _use_log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    span = max(axes.get_ylim()) / min(axes.get_ylim())
    if span < 3:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    elif span < 10:
        axes.yaxis.set_major_locator(LogLocator(subs=[1, 1.5, 2, 3, 5, 7]))
    elif span < 1000:
        axes.yaxis.set_major_locator(LogLocator(subs=[1, 2, 5]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.minorticks_off()


def _draw_spread(
    figure: Figure, dots: pd.DataFrame, bars: pd.DataFrame, groups: Sequence[str]
) -> None:
    measures = bars.groupby("measure", sort=False)
    for axes, (label, cells) in zip(panel_grid(figure, len(measures), 0.8), measures, strict=True):
        keys, own = cells[["group", "time_point"]].to_numpy(), dots[dots["measure"] == label]
        for place, (group, time) in enumerate(keys):
            values = own.loc[(own["group"] == group) & (own["time_point"] == time), "value"]
            draw_dots(axes, place, values, colour(groups.index(group)), size=5, alpha=0.9)
        beside = np.arange(len(cells)) + 1.6 * DOT_SPREAD
        axes.vlines(beside, cells["low"], cells["high"], ink(), linewidth=1.2)
        axes.plot(beside, cells["value"], "_", color=ink(), markersize=7)
        names = [wrapped(", ".join(filter(None, key)) or "All larvae", 14) for key in keys]
        is_crowded = len(names) * max(map(len, names)) > 16
        axes.set_xticks(range(len(cells)), names, rotation=90 if is_crowded else 0)
        axes.set_xlim(-0.5, len(cells) - 0.4)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_ylabel(wrapped(label, 26))
