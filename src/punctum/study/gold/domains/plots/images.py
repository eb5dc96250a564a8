"""Figures 3 to 6 of Güven et al., for a study's own images."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.intervals import DETERMINED
from punctum.gold.domains.model import TYPE_SUFFIXES
from punctum.study.gold.domains.plots.fit import (
    MODELS,
    TYPE_OF_SUFFIX,
    TYPES,
    TYPES_TEXT,
)
from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.gold.domains.text import counterpart, with_plain_ranges
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import colour, ink

SMALLEST_DELTA = 0.01
MEAN_SIZE = "Mean cluster size\n(particles)"
Named = Sequence[tuple[str, DomainAnalysis]]


def lengths_plot(images: pd.DataFrame, unit: str, lengths: str) -> Plot:
    """``images`` has the images' rows, and ``lengths`` says at what L they were clustered."""
    data = images[["image", "group", f"length_{unit}", "particles", "mean_cluster_size"]]
    caption = (
        f"Each dot is an image (n = {len(data)}). Particles no further apart than L share a "
        f"cluster, and the mean size leaves out singletons. {lengths} {counterpart('Figure 3')}"
    )
    draw = partial(_draw_lengths, data=data, unit=unit)
    title = "The cluster length against the number of particles and the size of clusters"
    return Plot(title, caption, draw, data.copy, folded=True)


def _draw_lengths(figure: Figure, data: pd.DataFrame, unit: str) -> None:
    by_count, by_size = figure.subplots(1, 2, sharey=True)
    for axes, column in (by_count, "particles"), (by_size, "mean_cluster_size"):
        axes.plot(data[column], data[f"length_{unit}"], "o", color=ink(), ms=5, mew=0, alpha=0.6)
    by_count.set(xlabel="Particles", ylabel=f"Cluster length L ({unit})")
    by_count.set_ylim(0, 1.1 * data[f"length_{unit}"].max() or 1)
    by_size.set(xlabel=MEAN_SIZE)


def enrichment_plot(images: pd.DataFrame, unit: str, lengths: str) -> Plot:
    """Show the images that have clusters, each coloured by its L."""
    measures = ["mean_cluster_size", "clustered_share", "enrichment_over_mean"]
    data = images[["image", "group", f"length_{unit}", *measures]]
    caption = (
        f"Each dot is an image with clusters (n = {len(data)}), coloured by its cluster length L. "
        "Enrichment is the density in the clusters' footprints over that of the whole region. "
        f"{lengths} {counterpart('Figure 4')}"
    )
    draw = partial(_draw_enrichment, data=data, unit=unit)
    title = "Enrichment against the size of clusters and the share of particles in them"
    return Plot(title, caption, draw, data.copy, folded=True)


def _draw_enrichment(figure: Figure, data: pd.DataFrame, unit: str) -> None:
    by_size, by_share = figure.subplots(1, 2, sharey=True)
    enrichment, lengths = data["enrichment_over_mean"], data[f"length_{unit}"]
    for axes, column in (by_size, "mean_cluster_size"), (by_share, "clustered_share"):
        dots = axes.scatter(data[column], enrichment, 16, lengths, edgecolors=colour(6), lw=0.6)
    by_size.set(xlabel=MEAN_SIZE, ylabel="Enrichment over the mean")
    by_share.set(xlabel="Share in\nclusters", xlim=(0, 1.08), xticks=[0, 0.5, 1])
    use_log_scale(by_size, "y")
    figure.colorbar(dots, ax=by_share, label=f"L ({unit})", fraction=0.1)


def misfits_plot(named: Named) -> Plot:
    """Show how well each model fits each image: as one distance, and count by count."""
    parts = []
    for name, analysis in named:
        one, two = analysis.fits[1], analysis.fits[2]
        counts = with_plain_ranges(one.counts).rename(columns={"fitted": "one_type"})
        counts = counts.assign(
            two_types=two.counts["fitted"],
            types_needed=analysis.n_types,
            delta_one_type=max(one.distance, SMALLEST_DELTA),
            delta_two_types=max(two.distance, SMALLEST_DELTA),
        )
        parts.append(counts.assign(image=name)[["image", *counts]])
    data = pd.concat(parts, ignore_index=True)
    caption = (
        f"Left, the distance Δ between observed and fitted counts in each image with domains (n = "
        f"{len(named)}), drawn as at least {SMALLEST_DELTA}. A mark shows the model that the "
        "bootstrap test finds to be needed. Right, each of those images' six counts under both "
        f"models. Dotted lines mark equality. {counterpart('Figure 5')}"
    )
    draw, title = partial(_draw_misfits, data=data), "The fit of one type of domain against two"
    return Plot(title, caption, draw, data.copy, folded=True, width_mm=PAGE_MM, height_mm=75)


def _draw_misfits(figure: Figure, data: pd.DataFrame) -> None:
    deltas, counts = figure.subplots(1, 2)
    images = data.drop_duplicates("image")[["types_needed", "delta_one_type", "delta_two_types"]]
    for n_types, model in {1: "one_type", 2: "two_types"}.items():
        label, shade, marker = MODELS[model]
        _, one, two = images[images["types_needed"] == n_types].to_numpy().T
        deltas.plot(one, two, marker, color=shade, ms=6, mew=0, alpha=0.8, label=label)
        counts.plot(data["observed"], data[model], marker, color=shade, ms=4, mew=0, alpha=0.7)
    ends = [SMALLEST_DELTA, max(images["delta_one_type"].max(), 1)]
    deltas.plot(ends, ends, ":", color=ink(), linewidth=1)
    deltas.set(xlabel="Δ, one type", ylabel="Δ, two types")
    use_log_scale(deltas, "xy")
    counts.axline((0, 0), slope=1, linestyle=":", color=ink(), linewidth=1)
    counts.set(xlabel="Observed particles", ylabel="Fitted particles")
    legend_below(figure, keys_of(deltas))


def attractiveness_plot(named: Named, unit: str) -> Plot:
    """Show each image's domains under the model that it needs. Areas are in ``unit`` squared."""
    density, rows = f"domains_per_{unit}2", []
    for name, analysis in named:
        found = analysis.parameters(analysis.n_types)
        for suffix in TYPE_SUFFIXES[analysis.n_types]:
            own = found.loc[[f"n_d{suffix}", f"attractiveness{suffix}"]]
            n_d, attractiveness = own["value"]
            is_firm = (own["status"] == DETERMINED).all()
            per_area = n_d / analysis.best.reference_area
            rows.append((name, TYPE_OF_SUFFIX[suffix], per_area, attractiveness, is_firm))
    data = pd.DataFrame(rows, columns=["image", "type", density, "attractiveness", "determined"])
    data = data[np.isfinite(data["attractiveness"]) & (data["attractiveness"] > 0)]
    caption = (
        f"Each mark is a type of domain in one of {count_of(data['image'].nunique(), 'image')}, "
        "under the model that the image needs. Attractiveness is the density inside a domain over "
        "the image's mean density. "
    )
    if not data["determined"].all():
        caption += "A mark is open if the counts do not determine both values well. "
    if (data["type"] != "single").any():
        caption += f"{TYPES_TEXT} "
    caption += counterpart("Figure 6")
    draw = partial(_draw_attractiveness, data=data, unit=unit)
    title = "The attractiveness of domains against their number"
    return Plot(title, caption, draw, data.copy, folded=True)


def _draw_attractiveness(figure: Figure, data: pd.DataFrame, unit: str) -> None:
    axes = figure.add_subplot()
    for kind, (label, shade, marker) in TYPES.items():
        own = data[data["type"] == kind]
        if own.empty:
            continue
        places, firm = own[[f"domains_per_{unit}2", "attractiveness"]], own["determined"]
        axes.plot(*places[firm].to_numpy().T, marker, color=shade, ms=5.5, label=label)
        axes.plot(*places[~firm].to_numpy().T, marker, color=shade, ms=5.5, fillstyle="none")
    axes.set(xlabel=f"Domains per {unit.replace('u', 'µ')}²", ylabel="Attractiveness (fold)")
    use_log_scale(axes, "xy")
    if len(data):
        legend_below(figure, keys_of(axes))
