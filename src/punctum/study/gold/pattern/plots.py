"""The tests of one image, each beside what random placement gives."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of, p_text
from punctum.base.units import length_unit
from punctum.study.gold.pattern import text
from punctum.study.gold.pattern.tests import Distances, PatternResult, mixing_key
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink

HOPKINS_BINS = np.linspace(0, 1, 41)
CURVES = {"observed": "", "random": "_random", "low": "_low", "high": "_high"}
MEANINGS = {
    "L": "L(r) − r lies above the band where particles have more neighbours within r than chance "
    "gives",
    "K": "K(r) is the mean number of neighbours within r, over the density",
    "g": "g(r) is the density of neighbours at r, over the mean density",
}


def pattern_plots(result: PatternResult) -> dict[str, Plot]:
    """Return every test's figure. All are folded but the one that gives the verdict."""
    plots = {}
    if test := result.randomness:
        plot = partial(_envelope_plot, result, test.table, text.particles(result), shuffled=False)
        verdict = f"{text.VERDICTS[test.verdict]}, {p_text(test.p_value)} (global envelope test)."
        leading = plot("L", "Clustering against random placement", verdict)
        plots["ripley_L"] = replace(leading, folded=False)
        plots["ripley_K"] = plot("K", "Ripley's K against random placement")
        plots["pair_correlation"] = plot("g", "Pair correlation against random placement")
    for (first, second), cross in result.mixing.items():
        if cross:
            around = f"{len(cross.to_first.distances):,} particles of {second} around "
            around += f"{len(cross.to_second.distances):,} of {first}"
            plot = partial(_envelope_plot, result, cross.table, around, shuffled=True)
            verdict = f"The labels {text.MIXING[cross.verdict]}, {p_text(cross.p_value)}."
            key = mixing_key(first, second)
            plots[f"{key}_L"] = plot("L", f"Mixing of {first} and {second}", verdict)
            plots[f"{key}_K"] = plot("K", f"Cross K of {first} and {second}")
    plots |= {each.name: _distance_plot(result, each) for each in result.distances()}
    if result.neighbours:
        plots["hopkins"] = _hopkins_plot(result)
    return plots


def _envelope_plot(
    result: PatternResult,
    table: pd.DataFrame,
    counted: str,
    curve: str,
    title: str,
    verdict: str = "",
    *,
    shuffled: bool,
) -> Plot:
    factor, unit = length_unit(result.pixel_size_nm)
    power, label, ending = {
        "K": (2, f"K(r) ({unit}²)", f"_{unit}2"),
        "L": (1, f"L(r) − r ({unit})", f"_{unit}"),
        "g": (0, "Pair correlation g(r)", ""),
    }[curve]
    radii = table["radius"] * factor
    less = radii if curve == "L" else 0
    columns = {name + ending: table[curve + e] * factor**power - less for name, e in CURVES.items()}
    data = pd.DataFrame({f"radius_{unit}": radii} | columns)
    caption = (
        f"The solid line is observed, for {counted}. The dashed line is the mean of "
        f"{text.simulated(result, shuffled)}, and the band their 95% global envelope, which a "
        f"curve leaves by chance 1 time in 20. {MEANINGS[curve]}. {verdict}"
    )
    draw = partial(_draw_envelope, data=data, unit=unit, label=label, shuffled=shuffled)
    return Plot(title, caption.strip(), draw, data.copy, folded=True)


def _draw_envelope(
    figure: Figure, data: pd.DataFrame, unit: str, label: str, shuffled: bool
) -> None:
    radii, observed, random, low, high = data.to_numpy().T
    axes = figure.add_subplot()
    axes.plot(radii, observed, color=colour(0), zorder=3, label="Observed")
    axes.plot(radii, random, "--", color=ink(), linewidth=1, label=_null_name(shuffled))
    axes.fill_between(radii, low, high, color=ink(), alpha=0.15, lw=0, label="95% envelope")
    axes.set(xlabel=f"Radius r ({unit})", ylabel=label, xlim=(0, radii[-1]))
    axes.locator_params(nbins=5)
    legend_below(figure, keys_of(axes))


def _distance_plot(result: PatternResult, distances: Distances) -> Plot:
    (factor, unit), test = length_unit(result.pixel_size_nm), distances.test
    data = test.table.assign(distance=test.table["distance"] * factor)
    data = data.rename(columns={"distance": f"distance_{unit}"})
    caption = (
        f"The share of {count_of(len(test.distances), 'particle')} that lie within each distance "
        f"(solid), and that share in {text.simulated(result, distances.shuffled)} (dashed). "
    )
    if "best_fit" in data:
        caption += "The dotted line is random placement in the area that fits best. "
    caption += f"The mean is {test.mean.observed * factor:,.1f} {unit}, against "
    caption += f"{test.mean.expected * factor:,.1f} {unit} by chance"
    if test is result.lines and result.is_clustered:
        caption += f". {text.NOT_INDEPENDENT}"
    else:
        caption += f" ({p_text(test.mean.p_value)}, two-sided Monte Carlo test)."
    draw = partial(_draw_distances, data=data, unit=unit, distances=distances)
    return Plot(f"Distance {distances.words}", caption, draw, data.copy, folded=True)


def _draw_distances(figure: Figure, data: pd.DataFrame, unit: str, distances: Distances) -> None:
    steps, axes = data[f"distance_{unit}"], figure.add_subplot()
    axes.plot(steps, data["observed"], color=colour(0), drawstyle="steps-post", label="Observed")
    axes.plot(steps, data["random"], "--", color=ink(), lw=1, label=_null_name(distances.shuffled))
    if "best_fit" in data:
        axes.plot(steps, data["best_fit"], ":", color=colour(1), label="Best-fit area")
    words = "to the other label" if distances.shuffled else distances.words
    axes.set(
        xlabel=f"Distance {words} ({unit})", ylabel="Share of particles within", ylim=(0, 1.02)
    )
    axes.set_xlim(left=0)
    axes.locator_params(nbins=5)
    legend_below(figure, keys_of(axes))


def _hopkins_plot(result: PatternResult) -> Plot:
    assert result.neighbours is not None
    tests, centroids = result.neighbours, result.centroid_hopkins
    draws = {"particles": tests.hopkins_draws, "random": tests.random_hopkins_draws}
    if centroids is not None:
        draws["centroids"] = centroids.draws
    shares = {name: np.histogram(each, HOPKINS_BINS)[0] / len(each) for name, each in draws.items()}
    data = pd.DataFrame(
        {"hopkins_from": HOPKINS_BINS[:-1], "hopkins_to": HOPKINS_BINS[1:]} | shares
    )
    caption = (
        f"Hopkins's statistic in many small samples of {text.particles(result)} (filled), and of "
        "random placements (dashed). It is near 1 for a clustered pattern. "
    )
    if centroids is not None:
        caption += "The solid line is for the centroids of the clusters and singletons. "
    caption += (
        f"Over all particles it is {tests.hopkins.observed:.2f}, against "
        f"{tests.hopkins.expected:.2f} by chance ({p_text(tests.hopkins.p_value)}, two-sided "
        "Monte Carlo test)."
    )
    draw = partial(_draw_hopkins, data=data)
    return Plot("Hopkins's statistic of clustering", caption, draw, data.copy, folded=True)


def _draw_hopkins(figure: Figure, data: pd.DataFrame) -> None:
    axes = figure.add_subplot()
    axes.stairs(data["particles"], HOPKINS_BINS, color=colour(0), fill=True, label="Particles")
    if "centroids" in data:
        axes.stairs(data["centroids"], HOPKINS_BINS, color=colour(1), lw=1.2, label="Centroids")
    axes.stairs(data["random"], HOPKINS_BINS, color=ink(), linestyle="--", lw=0.8, label="Random")
    axes.set(xlabel="Hopkins's statistic", ylabel="Share of samples", xlim=(0, 1))
    axes.locator_params(nbins=5)
    legend_below(figure, keys_of(axes))


def _null_name(shuffled: bool) -> str:
    return "Shuffled" if shuffled else "Random"
