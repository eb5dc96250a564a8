"""How each larva's tumour grew, and how far it spread."""

import math
import textwrap
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from punctum.fish.growth import SAME_LARVA, hours, in_order
from punctum.study.group_plot import draw_dots
from punctum.study.style import ink, plain

MOST_NAMED = 10
"""Up to this many larvae of a single group each have a colour and a name."""


def draw_growth(figure: Figure, growth: pd.DataFrame) -> None:
    """Draw a line for each larva, from 1 at its first time point through its fold changes."""
    axes, growth = figure.add_subplot(), growth.dropna(subset="fold_change")
    larvae = [rows for _, rows in growth.groupby(SAME_LARVA, sort=False)]
    names = [", ".join(filter(None, rows.iloc[0][["group", "colour"]])) for rows in larvae]
    if len(set(names)) == 1 and len(larvae) <= MOST_NAMED:
        names = [", ".join(filter(None, rows.iloc[0][["experiment", "larva"]])) for rows in larvae]
    legend = list(dict.fromkeys(names))
    for place, (name, rows) in enumerate(zip(names, larvae, strict=True)):
        axes.plot(
            [hours(time) for time in (rows["first_time_point"].iloc[0], *rows["time_point"])],
            [1, *rows["fold_change"]],
            "o-",
            color=f"C{legend.index(name) % 10}",
            markersize=4,
            linewidth=1.2,
            alpha=0.85,
            label=plain(name) if names.index(name) == place else None,
        )
    axes.axhline(1, color=ink(), linewidth=0.7, linestyle=":")
    times = in_order([*growth["first_time_point"], *growth["time_point"]])
    axes.set_xticks([hours(time) for time in times], map(plain, times))
    if growth["fold_change"].min() > 0:  # Halving then looks as large as doubling.
        axes.set_yscale("log")
        is_narrow = max(axes.get_ylim()) / min(axes.get_ylim()) < 8
        axes.yaxis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10]) if is_narrow else LogLocator(subs=[1, 2, 5])
        )
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="Time point", ylabel="Tumour area (fold change)")
    if any(legend):
        figure.legend(loc="outside right upper", fontsize="small", frameon=False)


def draw_spread(figure: Figure, table: pd.DataFrame, labels: Mapping[str, str]) -> None:
    """Draw each measure with a dot for each larva and a line at the mean, by group and time."""
    columns = math.ceil(math.sqrt(len(labels)))
    cells = list(table.groupby(["time_point", "group"], sort=False))
    names = [plain(", ".join(filter(None, key[::-1])) or "All larvae") for key, _ in cells]
    for number, (column, label) in enumerate(labels.items(), start=1):
        axes = figure.add_subplot(math.ceil(len(labels) / columns), columns, number)
        for place, (_, rows) in enumerate(cells):
            draw_dots(axes, place, rows[column], "C0", size=4.5, alpha=0.9)
            axes.plot(place, rows[column].mean(), "_", color=ink(), markersize=22)
        axes.set_xticks(range(len(cells)), names, rotation=90 if len(cells) > 3 else 0)
        axes.set_xlim(-0.5, len(cells) - 0.5)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.set_ylabel(textwrap.fill(label, 18), parse_math=False)
    figure.supxlabel("Dots: larvae. Lines: means.", fontsize="small")
