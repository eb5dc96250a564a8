"""Sweeps and power curves from simulated patterns."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from punctum.fish.comparison.power import Power
from punctum.fish.comparison.sweeps import Sweep
from punctum.stats.groups import LEVEL
from punctum.study.fish.plots.tests import MEASURE_NAMES, small_axes
from punctum.study.style import ink

CHANGES = {"shift": "Shift of the hotspot (px)", "width": "Added width of the hotspot (px)"}


def draw_sweep(figure: Figure, sweep: Sweep, column: str) -> None:
    """Draw each measure's ``value`` or ``p_value``: a dot per replicate, and their median."""
    grid = figure.subplots(2, 2, sharex=True)
    for axes, (measure, name) in zip(grid.flat, MEASURE_NAMES.items(), strict=True):
        rows = sweep.table[sweep.table["measure"] == measure]
        axes.plot(rows["step"], rows[column], ".", color="C0", markersize=4, alpha=0.6)
        axes.plot(rows.groupby("step")[column].median(), color="C0")
        if column == "p_value":
            axes.axhline(LEVEL, color="C3", linewidth=0.8, linestyle="--")
            axes.set_ylim(-0.05, 1.05)
        small_axes(axes, name.removesuffix(" (px)") if column == "p_value" else name)
    figure.supxlabel(CHANGES[sweep.change], fontsize="medium")
    if column == "p_value":
        figure.supylabel("p-value", fontsize="medium")


def draw_power(figure: Figure, power: Power) -> None:
    """Draw power against group size, with its interval and the power that is wanted."""
    axes, table = figure.add_subplot(), power.table
    axes.fill_between(table["larvae"], table["low"], table["high"], color="C0", alpha=0.25, lw=0)
    axes.plot(table["larvae"], table["power"], "o-", color="C0", markersize=4)
    axes.axhline(power.wanted, color=ink(), linewidth=0.7, linestyle="--")
    if power.needed is not None:
        axes.axvline(power.needed, color="C3", linewidth=0.9)
    axes.set(xscale="log", ylim=(0, 1.03), xlabel="Larvae a group")
    axes.set_ylabel("Chance of finding the difference")
    axes.set_xticks(table["larvae"], table["larvae"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
