"""The beads' histogram, the calibration line and its residuals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.receptors.beads import MAX_RESIDUAL, BeadCalibration
from punctum.receptors.gates import Axis
from punctum.receptors.sample import Floats
from punctum.study.receptors.plots.axes import SMALL, bars, even_edges, set_axis
from punctum.study.style import colour, ink

N_BINS = 200


def draw_calibration(figure: Figure, calibration: BeadCalibration) -> None:
    """Draw the calibration. The histogram is drawn even if the levels do not match its peaks."""
    if calibration.fault:
        _draw_histogram(figure.subplots(), calibration)
        return
    grid = figure.subplot_mosaic([["beads", "beads"], ["line", "residuals"]])
    _draw_histogram(grid["beads"], calibration)
    levels = calibration.table.query("molecules > 0")
    log = Axis("", "log")
    ends = levels["molecules"].to_numpy()[[0, -1]] * [0.6, 1.6]
    line = 10**calibration.intercept * ends**calibration.slope
    grid["line"].plot(ends, line, color=ink(), lw=0.8)
    grid["line"].text(
        0.06, 0.85, f"slope {calibration.slope:.3f}", size=SMALL, transform=grid["line"].transAxes
    )
    set_axis(grid["line"], "y", log, line, "Fluorescence")
    grid["residuals"].axhspan(
        -100 * MAX_RESIDUAL, 100 * MAX_RESIDUAL, color=colour(6), alpha=0.25, lw=0
    )
    grid["residuals"].set_ylabel("Residual (%)")
    for name, column in (("line", "signal"), ("residuals", "residual_percent")):
        for used, rows in levels.groupby("used"):
            marker, shade = ("o", colour(0)) if used else ("x", colour(1))
            grid[name].plot(rows["molecules"], rows[column], marker, color=shade, ms=4)
        set_axis(grid[name], "x", log, ends, "Molecules per bead")
        grid[name].tick_params(labelsize=SMALL - 1)


def calibration_table(calibration: BeadCalibration) -> pd.DataFrame:
    """Return the bins and the levels that `draw_calibration` draws."""
    _, edges, heights = _histogram(calibration)
    bins = bars("bin", "fluorescence", edges, heights).rename(columns={"cells": "beads"})
    levels = calibration.table.query("molecules > 0").rename(columns={"signal": "fluorescence"})
    levels = levels[["fluorescence", "molecules", "residual_percent", "used"]].assign(mark="level")
    return pd.concat([bins, levels], ignore_index=True)


def _histogram(calibration: BeadCalibration) -> tuple[Axis, Floats, Floats]:
    beads = calibration.beads
    axis = Axis("", "log") if beads[0] > 0 else Axis("", "asinh", -beads[0] / 2 or 1.0)
    edges = even_edges(axis, beads[[0, -1]], N_BINS)
    return axis, edges, np.diff(beads.searchsorted(edges)).astype(float)


def _draw_histogram(axes: Axes, calibration: BeadCalibration) -> None:
    axis, edges, heights = _histogram(calibration)
    axes.stairs(heights, edges, fill=True, color=colour(0))
    for border in calibration.borders:
        axes.axvline(border, color=ink(), lw=0.6, ls=":")
    set_axis(axes, "x", axis, edges, f"{calibration.channel}, fluorescence units")
    axes.set_ylabel("Beads")
    axes.yaxis.set_major_locator(MaxNLocator(2))
