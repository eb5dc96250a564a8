"""The tests of clustering, each beside what random placement gives."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import p_text
from punctum.base.units import length_unit
from punctum.spatial.distances import DistanceTest
from punctum.spatial.neighbours import Hopkins, NeighbourTests
from punctum.study.style import ink

HOPKINS_BINS = np.linspace(0, 1, 41)


def draw_envelope(
    figure: Figure,
    table: pd.DataFrame,
    curve: str,
    pixel_size_nm: float | None = None,
    *,
    title: str = "",
    null: str = "Random",
) -> None:
    """Draw the ``curve`` "K", "L" or "g" with its envelope. L is drawn less the radius."""
    factor, unit = length_unit(pixel_size_nm)
    radii = table["radius"].to_numpy() * factor
    power, label = {
        "K": (2, f"K(r) ({unit}²)"),
        "L": (1, f"L(r) − r ({unit})"),
        "g": (0, "Pair correlation g(r)"),
    }[curve]
    observed, random, low, high = (
        table[curve + ending].to_numpy() * factor**power - (radii if curve == "L" else 0)
        for ending in ("", "_random", "_low", "_high")
    )
    axes = figure.add_subplot()
    axes.plot(radii, observed, "C0", zorder=3, label="Observed")
    axes.plot(radii, random, color=ink(), linestyle="--", linewidth=1, label=null)
    axes.fill_between(radii, low, high, color="C7", alpha=0.3, lw=0, label="95% global envelope")
    axes.set(xlabel=f"Radius r ({unit})", ylabel=label, xlim=(0, radii[-1]))
    axes.set_title(title, fontsize="medium")
    axes.legend(fontsize="small")


def draw_distances(
    figure: Figure,
    test: DistanceTest,
    label: str,
    pixel_size_nm: float | None,
    null: str,
    tested: bool,
) -> None:
    """Draw the share of particles within each distance. ``null`` names the simulated curve."""
    factor, unit = length_unit(pixel_size_nm)
    table = test.table
    distances = table["distance"] * factor
    axes = figure.add_subplot()
    axes.plot(distances, table["observed"], "C0", drawstyle="steps-post", label="Observed")
    axes.plot(distances, table["random"], color=ink(), linestyle="--", linewidth=1, label=null)
    if "best_fit" in table:
        axes.plot(distances, table["best_fit"], "C1:", label="Random, best-fit area")
    axes.set(xlabel=f"{label} ({unit})", ylabel="Share of particles within", ylim=(0, 1.02))
    axes.set_xlim(left=0)
    means = f"{test.mean.observed * factor:,.1f} against {test.mean.expected * factor:,.1f}"
    p_value = f", {p_text(test.mean.p_value)}" if tested else ""
    axes.set_title(f"Mean {means} {unit}{p_value}", fontsize="medium")
    axes.legend(loc="lower right", fontsize="small")


def draw_hopkins(figure: Figure, tests: NeighbourTests, centroids: Hopkins | None) -> None:
    """Draw Hopkins's statistic for many small samples of particles, and of cluster centroids."""
    axes = figure.add_subplot()

    def histogram(draws: np.ndarray, style: dict[str, Any], label: str) -> None:
        shares = np.histogram(draws, HOPKINS_BINS)[0] / len(draws)
        axes.stairs(shares, HOPKINS_BINS, label=label, **style)

    histogram(tests.hopkins_draws, {"color": "C0", "fill": True}, "Particles")
    if centroids is not None:
        histogram(centroids.draws, {"color": "C2", "linewidth": 1.5}, "Cluster centroids")
    histogram(tests.random_hopkins_draws, {"color": ink(), "linestyle": "--"}, "Random")
    axes.set(xlabel="Hopkins statistic (near 1 is clustered)", ylabel="Share of samples")
    axes.set_xlim(0, 1)
    axes.legend(loc="upper left", fontsize="small")
