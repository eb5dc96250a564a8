"""Figures 3 to 10 of Güven et al., for a study's own images.

``images`` has a row per image: particles, length, mean_cluster_size, clustered_share and
enrichment_over_mean (f_P / f_A).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.model import TYPE_SUFFIXES, Array
from punctum.gold.domains.regrouping import Regrouping
from punctum.study.gold.domains.plots.fit import (
    MODEL_NAMES,
    TYPE_COLOURS,
    TYPE_NAMES,
    as_percent,
    draw_bars,
    use_log_scale,
)
from punctum.study.style import ink, plain

LARGEST_DOT = 60
SMALLEST_DELTA = 0.01
TITLE_CHARACTERS = 24
AXIS_LABELS = {
    "f_s": "f_S (%)",
    "p_succ_h": "p_succ, H (%)",
    "p_succ_l": "p_succ, L (%)",
    "n_d_h": "N_DH",
    "n_d_l": "N_DL",
}
GROUP_PLOTS = [
    ("f_s", "p_succ_h"),
    ("p_succ_l", "p_succ_h"),
    ("n_d_h", "p_succ_h"),
    ("n_d_l", "p_succ_l"),
]


@dataclass(frozen=True)
class GroupExample:
    """One image of a group: its particles, its outlines in (x, y), and its three sets of counts."""

    group: int
    name: str
    points: Array
    outlines: Sequence[shapely.Geometry]
    observed: Array
    own_fit: Array
    group_fit: Array


def draw_lengths(figure: Figure, images: pd.DataFrame, unit: str) -> None:
    """Figure 3: the cluster length against the particle count and the mean cluster size."""
    by_count, by_size = figure.subplots(1, 2, sharey=True)
    by_count.plot(images["particles"], images["length"], "o", ms=4, alpha=0.7)
    by_size.plot(images["mean_cluster_size"], images["length"], "o", ms=4, alpha=0.7)
    by_count.set(xlabel="Particles", ylabel=f"Cluster length L ({unit})")
    by_count.update_datalim([(0, 0)], updatex=False)
    by_size.set(xlabel="Mean cluster size")


def draw_enrichment(figure: Figure, images: pd.DataFrame) -> None:
    """Figure 4: f_P / f_A against cluster size (also the colour) and the clustered share."""
    images = images[images["enrichment_over_mean"] > 0]
    by_size, by_share = figure.subplots(1, 2, sharey=True)
    dots = {"s": _dot_areas(images["particles"]), "c": images["mean_cluster_size"], "lw": 0}
    for axes, x in (by_size, dots["c"]), (by_share, 100 * images["clustered_share"]):
        axes.scatter(x, images["enrichment_over_mean"], cmap="cool", alpha=0.8, **dots)
    by_size.set(xlabel="Mean cluster size", ylabel="Enrichment, f_P / f_A")
    by_share.set(xlabel="Clustered (%)")
    use_log_scale(by_size, "y")


def draw_distances(figure: Figure, analyses: Sequence[DomainAnalysis]) -> None:
    """Figure 5: each image's Delta with one type against two. Larger dots have more particles."""
    axes = figure.add_subplot()
    deltas = np.array([[fit.distance for fit in a.fits.values()] for a in analyses])
    deltas = deltas.clip(min=SMALLEST_DELTA)
    areas = _dot_areas(np.array([a.best.observed.sum() for a in analyses]))
    for n_types, label in {1: "one type is enough", 2: "two types are needed"}.items():
        rows = np.array([a.n_types == n_types for a in analyses])
        one, two = deltas[rows].T
        axes.scatter(one, two, s=areas[rows], c=f"C{n_types - 1}", alpha=0.7, lw=0, label=label)
    ends = [deltas.min(), deltas.max()]
    axes.plot(ends, ends, ":", color=ink(), linewidth=1)
    axes.set(xlabel="Δ, one type", ylabel=f"Δ, two types (at least {SMALLEST_DELTA})")
    use_log_scale(axes, "xy")
    axes.legend(fontsize="small", loc="upper left")


def draw_examples(figure: Figure, examples: Sequence[tuple[str, DomainAnalysis]]) -> None:
    """Figure 5's bar plots: a few named images under both models."""
    column = figure.subplots(len(examples), sharex=True, squeeze=False)[:, 0]
    for axes, (name, analysis) in zip(column, examples, strict=True):
        fitted = {MODEL_NAMES[n]: fit.expected[0] for n, fit in analysis.fits.items()}
        draw_bars(axes, analysis.best.observed[0], fitted)
        _title(axes, name)
    column[len(column) // 2].set_ylabel("Particles")
    column[-1].set_xlabel("Cluster size")
    _legend_above(figure, column[0], 3)


def draw_attractiveness(figure: Figure, analyses: Sequence[DomainAnalysis]) -> None:
    """Figure 6: attractiveness against N_D, each image under the model that it needs.

    A hollow dot is a value that the counts do not determine.
    """
    axes = figure.add_subplot()
    for n_types, suffixes in TYPE_SUFFIXES.items():
        tables = [a.parameters(n_types) for a in analyses if a.n_types == n_types]
        for suffix in suffixes if tables else ():
            n_d, pull = (
                np.array([table.at[f"{name}{suffix}", "value"] for table in tables])
                for name in ("n_d", "attractiveness")
            )
            firm = np.array([t.at[f"n_d{suffix}", "status"] == "determined" for t in tables])
            style: dict[str, Any] = {"color": TYPE_COLOURS[suffix], "ms": 4.5, "alpha": 0.8}
            pull = np.where(pull > 0, pull, np.nan)
            axes.plot(n_d[firm], pull[firm], "o", label=TYPE_NAMES[suffix], **style)
            axes.plot(n_d[~firm], pull[~firm], "o", fillstyle="none", **style)
    axes.plot([], [], "o", color=ink(), ms=4.5, fillstyle="none", label="N_D uncertain")
    axes.set(xlabel="Domains, N_D", ylabel="Attractiveness")
    use_log_scale(axes, "xy")
    axes.legend(fontsize="small", loc="upper right")


def draw_regrouping(figure: Figure, groups: Regrouping) -> None:
    """Figure 7: the parameters of each image (dots) and of its group (numbered stars)."""
    own = pd.DataFrame([fit.parameters for fit in groups.own_fits])
    shared = pd.DataFrame([fit.parameters for fit in groups.fits])
    colours = np.array([f"C{group % 10}" for group in shared.index])
    for axes, (x, y) in zip(figure.subplots(2, 2).flat, GROUP_PLOTS, strict=True):
        axes.scatter(_shown(own, x), _shown(own, y), 9, colours[groups.labels], alpha=0.6, lw=0)
        centres = _shown(shared, x), _shown(shared, y)
        axes.scatter(*centres, 80, colours, marker="*", edgecolors=ink(), lw=0.5)
        axes.set(xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y])
        axes.xaxis.set_major_locator(MaxNLocator(3))
        use_log_scale(axes, "y" if x == "f_s" else "xy")
    for number, centre in enumerate(zip(*centres, strict=True), start=1):
        axes.annotate(
            str(number), centre, (4, 3), textcoords="offset points", size="small", in_layout=False
        )


def draw_group_examples(figure: Figure, examples: Sequence[GroupExample]) -> None:
    """Figures 8 to 10: an image of each group, with its counts under its own and the group fit."""
    rows = figure.subplots(len(examples), 2, width_ratios=[2, 5], squeeze=False)
    for (pattern, counts), example in zip(rows, examples, strict=True):
        rings = shapely.get_rings(shapely.get_parts(np.array(example.outlines)))
        lines = [shapely.get_coordinates(ring) for ring in rings]
        pattern.add_collection(LineCollection(lines, colors=ink(), linewidths=0.4))
        pattern.plot(*example.points.T[::-1], ".", ms=1.5, mew=0, color=f"C{example.group % 10}")
        pattern.set(aspect="equal", xticks=[], yticks=[])
        pattern.invert_yaxis()
        pattern.set_axis_off()
        _title(pattern, f"Group {example.group + 1}")
        fitted = {"own fit": example.own_fit, "group fit": example.group_fit}
        draw_bars(counts, example.observed, fitted)
        counts.set_ylabel("Particles")
        _title(counts, example.name)
    counts.set_xlabel("Cluster size")
    _legend_above(figure, counts, 3)


def draw_all_counts(figure: Figure, analyses: Sequence[DomainAnalysis]) -> None:
    """Draw every image's six observed counts against those of its own fits."""
    axes = figure.add_subplot()
    observed = np.ravel([a.best.observed for a in analyses])
    for n_types, label in MODEL_NAMES.items():
        fitted = np.ravel([a.fits[n_types].expected for a in analyses])
        axes.plot(observed, fitted, ".", ms=4, alpha=0.6, label=label)
    axes.axline((0, 0), slope=1, linestyle=":", color=ink(), linewidth=1)
    axes.set(xlabel="Observed particles in a size range", ylabel="Fitted particles")
    axes.legend(fontsize="small", loc="upper left")


def _shown(parameters: pd.DataFrame, name: str) -> Array:
    values = parameters[name].to_numpy()
    return values if name.startswith("n_d") else as_percent(values)


def _dot_areas(counts: Array | pd.Series) -> Array:
    counts = np.asarray(counts, float)
    return np.maximum(LARGEST_DOT * counts / counts.max(initial=1), 4)


def _title(axes: Axes, text: str) -> None:
    short = text if len(text) <= TITLE_CHARACTERS else f"…{text[1 - TITLE_CHARACTERS :]}"
    # A given height spares matplotlib a slow search for one.
    axes.set_title(plain(short), fontsize="small", y=1, pad=2)


def _legend_above(figure: Figure, axes: Axes, columns: int) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, fontsize="small", frameon=False
    )
