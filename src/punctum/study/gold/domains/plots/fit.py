"""One domain fit: its counts, and the range of parameters that fit."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.model import RANGE_NAMES, TYPE_SUFFIXES, Array
from punctum.gold.domains.sampler import ParameterSamples
from punctum.study.style import ink

MODEL_NAMES = {1: "one type", 2: "two types"}
TYPE_NAMES = {"": "one type", "_h": "type H", "_l": "type L"}
TYPE_COLOURS = {"": "C0", "_h": "C1", "_l": "C2"}
MOST_SAMPLES_DRAWN = 2000
SMALLEST_PERCENT = 1e-3


def draw_counts(figure: Figure, analysis: DomainAnalysis) -> None:
    """Draw the observed particles in each size range beside those of each model."""
    axes = figure.add_subplot()
    fitted = {
        f"{MODEL_NAMES[n]}, Δ = {fit.distance:.2f}": fit.expected.sum(axis=0)
        for n, fit in analysis.fits.items()
        if analysis.n_types
    }
    fitted["at random"] = analysis.random_counts
    draw_bars(axes, analysis.best.observed.sum(axis=0), fitted)
    axes.set(xlabel="Cluster size", ylabel="Particles")
    axes.margins(y=0.3)
    axes.legend(fontsize="small", ncols=2, loc="upper center")


def draw_samples(figure: Figure, walk: ParameterSamples) -> None:
    """Draw the free share, and p_succ against N_D, of the sampled models. Stars mark the fit."""
    free, domains = figure.subplots(1, 2, width_ratios=[2, 3])
    samples, best = walk.samples, walk.fit.parameters
    free.hist(100 * samples["f_s"], bins=25, histtype="stepfilled", color="C7")
    free.axvline(100 * best["f_s"], color=ink(), linewidth=1)
    free.set(xlabel="Free, f_S (%)", ylabel="Steps", yticks=[])
    shown = samples.sample(min(len(samples), MOST_SAMPLES_DRAWN), random_state=0)
    for suffix in TYPE_SUFFIXES[walk.fit.model.n_types]:
        n_d, p_succ = f"n_d{suffix}", f"p_succ{suffix}"
        style = {"color": TYPE_COLOURS[suffix], "label": TYPE_NAMES[suffix]}
        domains.plot(shown[n_d], as_percent(shown[p_succ]), ".", ms=2, alpha=0.5, **style)
        domains.plot(best[n_d], as_percent(best[p_succ]), "*", ms=9, color=ink())
    domains.set(xlabel="Domains, N_D", ylabel="p_succ (%)")
    use_log_scale(domains, "xy")
    domains.legend(fontsize="small", markerscale=4, handletextpad=0, loc="upper right")


def draw_bars(axes: Axes, observed: Array, fitted: Mapping[str, Array]) -> None:
    """Draw observed counts in grey, beside each named set of fitted counts."""
    width = 0.8 / (1 + len(fitted))
    lefts = np.arange(len(RANGE_NAMES)) - 0.4
    for index, (label, counts) in enumerate({"observed": observed, **fitted}.items()):
        # One stepped outline for a set of bars draws several times faster than six rectangles.
        edges = (lefts[:, None] + width * np.array([index, index + 1])).ravel()
        heights = np.column_stack([counts, 0 * counts]).ravel()[:-1]
        colour = f"C{index - 1}" if index else "C7"
        axes.stairs(heights, edges, fill=True, color=colour, label=label)
    axes.set_xticks(range(len(RANGE_NAMES)), RANGE_NAMES)


def as_percent(p_succ: Array | float) -> Array:
    """Return percentages for a log axis, on which an empty type would otherwise have no place."""
    return np.maximum(100 * np.asarray(p_succ), SMALLEST_PERCENT)


def use_log_scale(axes: Axes, which: str) -> None:
    """Put "x", "y" or both on a log scale with a few plain labels. Call it after plotting."""
    for name in which:
        axis: Axis = getattr(axes, f"{name}axis")
        low, high = axis.get_data_interval()
        if not 0 < low <= high < np.inf:
            continue
        getattr(axes, f"set_{name}scale")("log")
        if high > 60 * low:
            axis.set_major_locator(LogLocator(numticks=4))
        elif high > 6 * low:
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        else:
            axis.set_major_locator(MaxNLocator(3))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
