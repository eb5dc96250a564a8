"""Whether the particles are clustered, in every image of a study at once."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.base.units import length_unit
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.pattern.tests import PatternResult
from punctum.study.legends import legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink

Tested = tuple[GoldResult, PatternResult]
MOST_VECTOR_CURVES = 100
GROUP_MM = 5


def clustering_plot(images: Sequence[Tested], groups: Sequence[str]) -> Plot | None:
    """Draw each image's L on the scale of its own envelope, so that one band serves them all."""
    tested = [(result, pattern) for result, pattern in images if pattern.randomness]
    if not tested:
        return None
    shown = [image for image in tested if image[1].pixel_size_nm] or tested
    _, first = shown[0]
    unit, runs = length_unit(first.pixel_size_nm)[1], first.n_simulations
    tallies = []
    for group in groups:
        if own := [pattern.is_clustered for result, pattern in tested if result.group == group]:
            where = f" in {group or 'no group'}" if len(groups) > 1 else ""
            tallies.append(f"{sum(own)} of {count_of(len(own), 'image')}{where}")
    caption = (
        f"Each line is Ripley's L(r) of one image, less its mean over {runs:,} random placements, "
        "in half-widths of their 95% global envelope (the band). Its height is the strength of the "
        "evidence, which grows with the number of particles. An image is clustered if its largest "
        f"departure is above the band. Clustered: {'; '.join(tallies)}. The tests are not adjusted "
        "for the number of images."
    )
    if unscaled := len(tested) - len(shown):
        caption += f" Not drawn, for lack of a pixel size: {count_of(unscaled, 'image')}."
    data = pd.concat(map(_departures, shown), ignore_index=True)
    draw = partial(_draw, data=data, groups=groups, unit=unit)
    title, height = (
        "Clustering in each image, against random placement",
        50 + GROUP_MM * len(groups),
    )
    return Plot(title, caption, draw, data.copy, height_mm=max(height, 65))


def _departures(image: Tested) -> pd.DataFrame:
    result, pattern = image
    assert pattern.randomness is not None
    table = pattern.randomness.table.dropna(subset="L_high")
    (factor, unit), runs = length_unit(pattern.pixel_size_nm), pattern.n_simulations
    middle = (table["L"] + runs * table["L_random"]) / (runs + 1)  # The band counts the image too.
    return pd.DataFrame(
        {
            "image": result.name,
            "group": result.group,
            "pattern": pattern.randomness.verdict,
            f"radius_{unit}": table["radius"] * factor,
            "departure_in_half_widths": (table["L"] - middle) / (table["L_high"] - middle),
        }
    )


def _draw(figure: Figure, data: pd.DataFrame, groups: Sequence[str], unit: str) -> None:
    axes, count = figure.add_subplot(), data["image"].nunique()
    keys: dict[str, Artist] = {"95% envelope": axes.axhspan(-1, 1, color=ink(), alpha=0.15, lw=0)}
    for group, own in data.groupby("group", sort=False):
        curves = own.groupby("image")[[f"radius_{unit}", "departure_in_half_widths"]]
        lines = LineCollection(
            [curve.to_numpy() for _, curve in curves],
            colors=colour(groups.index(group)),
            linewidths=0.8,
            alpha=0.8,
            rasterized=count > MOST_VECTOR_CURVES,
        )
        name = str(group or "No group") if len(groups) > 1 else "Images"
        keys[name] = axes.add_collection(lines)
    axes.autoscale_view()
    axes.set(xlabel=f"Radius r ({unit})", ylabel="L(r) above random\n(envelope half-widths)")
    axes.set_xlim(left=0)
    axes.locator_params(nbins=5)
    legend_below(figure, keys)
