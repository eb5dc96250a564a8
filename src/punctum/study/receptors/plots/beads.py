"""The beads' histogram, the calibration line and its residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.receptors.beads import MAX_RESIDUAL, BeadCalibration
from punctum.receptors.gates import Axis
from punctum.study.receptors.plots.axes import SMALL, even_edges, set_axis
from punctum.study.style import ink, plain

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
        0.04, 0.85, f"slope {calibration.slope:.3f}", size=SMALL, transform=grid["line"].transAxes
    )
    set_axis(grid["line"], "y", log, line, "Signal")
    grid["residuals"].axhspan(-100 * MAX_RESIDUAL, 100 * MAX_RESIDUAL, color="C2", alpha=0.2, lw=0)
    grid["residuals"].set_ylabel("Residual (%)")
    for name, column in (("line", "signal"), ("residuals", "residual_percent")):
        for used, rows in levels.groupby("used"):
            style = "C0o" if used else "C3x"
            grid[name].plot(rows["molecules"], rows[column], style, ms=4)
        set_axis(grid[name], "x", log, ends, "Molecules per bead")


def _draw_histogram(axes: Axes, calibration: BeadCalibration) -> None:
    beads = calibration.beads
    axis = Axis("", "log") if beads[0] > 0 else Axis("", "asinh", -beads[0] / 2 or 1.0)
    edges = even_edges(axis, beads[[0, -1]], N_BINS)
    axes.stairs(np.diff(beads.searchsorted(edges)), edges, fill=True, color="C0")
    for border in calibration.borders:
        axes.axvline(border, color=ink(), lw=0.6, ls=":")
    set_axis(axes, "x", axis, edges, "Fluorescence")
    axes.set_ylabel("Beads")
    axes.set_title(plain(f"{calibration.name}, {calibration.channel}"), size=SMALL + 1)
    axes.yaxis.set_major_locator(MaxNLocator(2))
