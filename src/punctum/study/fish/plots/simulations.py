"""Sweeps and power curves from simulated patterns."""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from punctum.fish.comparison.power import Power
from punctum.fish.comparison.sweeps import N_PERMUTATIONS, Sweep
from punctum.stats.groups import LEVEL
from punctum.study.fish.plots.tests import MEASURE_NAMES, ORANGE, small_axes
from punctum.study.output import Plot
from punctum.study.style import colour, ink

CHANGES = {"shift": "Shift of the hotspot (px)", "width": "Added width of the hotspot (px)"}
SWEPT = {"value": "Each measure", "p_value": "Each measure's p-value"}


def sweep_plot(sweep: Sweep, column: str) -> Plot:
    """Show each measure's ``value`` or ``p_value`` against the change."""
    change = "moves" if sweep.change == "shift" else "widens"
    caption = (
        f"A hotspot {change} in group B, and stays as it is in group A. Dots are simulated pairs "
        f"of groups ({sweep.table['replicate'].nunique()} at each step), and lines join their "
        "medians. Lengths are in template pixels."
    )
    if column == "p_value":
        caption += (
            f" p-values are from {N_PERMUTATIONS} permutations, and the dashed line marks {LEVEL}."
        )
    return Plot(
        f"{SWEPT[column]} as a hotspot {change}",
        caption,
        partial(_draw_sweep, sweep=sweep, column=column),
        lambda: sweep.table[["measure", "step", "replicate", column]].rename(
            columns={"step": "step_px"}
        ),
        height_mm=75,
    )


def power_plot(power: Power, n_experiments: int) -> Plot:
    """Show power against group size."""
    needed = f", and the solid one the {power.needed} larvae that reach it" if power.needed else ""
    return Plot(
        "How many larvae find the difference",
        f"Dots are the share of {n_experiments:,} simulated experiments whose verdict had "
        f"p ≤ {LEVEL}, and the band is its 95% confidence interval. The dashed line marks the "
        f"{power.wanted:.0%} that is wanted{needed}.",
        partial(_draw_power, power=power),
        lambda: power.table,
    )


def _draw_sweep(figure: Figure, sweep: Sweep, column: str) -> None:
    grid = figure.subplots(2, 2, sharex=True)
    for axes, (measure, name) in zip(grid.flat, MEASURE_NAMES.items(), strict=True):
        rows = sweep.table[sweep.table["measure"] == measure]
        axes.plot(rows["step"], rows[column], ".", color=colour(0), markersize=4, alpha=0.6)
        axes.plot(rows.groupby("step")[column].median(), color=colour(0))
        if column == "p_value":
            axes.axhline(LEVEL, color=ink(), linewidth=0.8, linestyle="--")
            axes.set_ylim(-0.05, 1.05)
        small_axes(axes, name.removesuffix(" (px)") if column == "p_value" else name)
    figure.supxlabel(CHANGES[sweep.change], fontsize="medium")
    if column == "p_value":
        figure.supylabel("p-value", fontsize="medium")


def _draw_power(figure: Figure, power: Power) -> None:
    axes, table, shade = figure.add_subplot(), power.table, colour(0)
    axes.fill_between(table["larvae"], table["low"], table["high"], color=shade, alpha=0.25, lw=0)
    axes.plot(table["larvae"], table["power"], "o-", color=shade, markersize=4)
    axes.axhline(power.wanted, color=ink(), linewidth=0.7, linestyle="--")
    if power.needed is not None:
        axes.axvline(power.needed, color=ORANGE, linewidth=0.9)
    axes.set(xscale="log", ylim=(0, 1.03), xlabel="Larvae in each group")
    axes.set_ylabel("Chance of finding the difference")
    axes.set_xticks(table["larvae"], table["larvae"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
