"""The user's experimental groups, compared with the image as the replicate."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd

from punctum.base.text import count_of
from punctum.base.units import physical_factor
from punctum.stats.groups import compare_groups
from punctum.study.group_plots import draw_groups
from punctum.study.output import Output
from punctum.study.style import Drawing

COMPARED = [
    *("image", "group", "density", "clustered_share", "mean_cluster_size"),
    *("enrichment", "enrichment_over_mean"),
]
METHODS = (
    "Experimental groups were compared with the image as the replicate, by Welch's t-test with "
    "Holm's adjustment over all measures and pairs. Density, cluster size and enrichment were "
    "tested on a log scale where all values were positive. Effect sizes carry 95% intervals."
)


class Summarised(Protocol):
    """A ``GoldResult``, or the little of it that a large study keeps."""

    @property
    def group(self) -> str: ...

    @property
    def pixel_size_nm(self) -> float | None: ...

    @property
    def summary(self) -> dict[str, Any]: ...


def compare_experimental_groups(results: Sequence[Summarised]) -> Output:
    """Compare the user's groups on density, clustered share, cluster size and enrichment."""
    grouped = [result for result in results if result.group]
    images = pd.DataFrame([result.summary for result in grouped], columns=COMPARED)
    notes = []
    if ungrouped := len(results) - len(grouped):
        notes.append(f"Left out of the comparison: {count_of(ungrouped, 'image')} with no group.")

    factors, calibrated = common_factors(grouped, power=-2)
    density, unit = ("density_per_um2", "µm²") if calibrated else ("density_per_px2", "px²")
    images[density] = images["density"] * factors
    if not calibrated:
        notes.append("No pixel size is known, so densities assume one magnification.")
    enrichment, enrichment_label = "enrichment", "Enrichment"
    if (images["clustered_share"] == 1).any():
        # Dropping the most clustered images would bias their group.
        enrichment, enrichment_label = "enrichment_over_mean", "Enrichment over the mean"
        notes.append(
            "Some images have no singletons, so enrichment is the density in clusters over the "
            "image's mean density (f_P / f_A), and not over the density outside."
        )
    labels = {
        density: f"Density (per {unit})",
        "clustered_share": "Clustered share",
        "mean_cluster_size": "Mean cluster size",
        enrichment: enrichment_label,
    }
    log = set(labels) - {"clustered_share"}
    comparison = compare_groups(images, labels, log=log, replicates="images")
    notes += [
        f"{label} is undefined in {count_of(missing, 'image')}, left out of that comparison."
        for name, label in labels.items()
        if (missing := int(images[name].isna().sum()))
    ]
    tables = {
        "group_comparison": comparison.pairs,
        "group_means": comparison.summary,
        "compared_images": images[["image", "group", *labels]],
    }
    figures: dict[str, Drawing] = {"groups_compared": partial(draw_groups, comparison=comparison)}
    summary, methods = comparison.sentence(), METHODS
    return Output("Experimental groups", summary, tables, figures, {}, methods, tuple(notes))


def common_factors(results: Sequence[Summarised], power: int) -> tuple[list[float], bool]:
    """Return each image's factor from pixels to a shared unit, and whether that is physical.

    It is physical if any pixel size is known, and an image without one then gets NaN.
    """
    sizes = [result.pixel_size_nm for result in results]
    if not any(sizes):
        return [1.0] * len(sizes), False
    return [physical_factor(power, size) if size else np.nan for size in sizes], True
