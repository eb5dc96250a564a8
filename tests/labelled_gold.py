"""Scores of a detector on the real, labelled micrographs."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
import shapely
from planted_gold import counts

from punctum.io import read_image


@cache
def micrographs(data_dir):
    """A list of (lab, image, rows of the index, labels), one for each file."""
    folder = data_dir / "gold"
    return [
        (name.split("_")[0], read_image(folder / name).data, sizes, pd.read_csv(labels))
        for name, sizes in pd.read_csv(folder / "index.csv").groupby("file")
        for labels in [(folder / name).with_suffix(".csv")]
    ]


def tally(data_dir, detector):
    """Counts for each lab's whole images, and under "human" for the regions that people labelled.

    ``detector(image, diameters)`` returns a table of places for each diameter.
    """
    totals = defaultdict(lambda: np.zeros(3, int))
    for lab, image, sizes, labels in micrographs(data_dir):
        results = detector(image, sizes["diameter_px"].to_numpy())
        for size, found in zip(sizes.itertuples(), results, strict=True):
            truth = labels[labels["diameter_nm"] == size.diameter_nm] if len(sizes) > 1 else labels
            totals[lab] += counts(found, truth, size.diameter_px)
            if size.n_human:
                corners = pd.read_csv(data_dir / "gold" / size.human_region)[["x", "y"]]
                inside = shapely.contains_xy(shapely.Polygon(corners), found["x"], found["y"])
                human = truth[truth["labelled_by"] == "human"]
                totals["human"] += counts(found[inside], human, size.diameter_px)
    return dict(totals)


def whole_images(totals):
    return sum(count for name, count in totals.items() if name != "human")


def by_size(found, diameters):
    return [found[found["diameter_px"] == diameter] for diameter in diameters]


@cache
def other_sources(data_dir):
    """A list of (name, image, diameter, labels) from other labs. ``none_*`` have no gold."""
    folder = data_dir / "gold-other"
    return [
        (row.name, read_image(folder / row.file).data, row.diameter_px, pd.read_csv(labels))
        for row in pd.read_csv(folder / "index.csv").itertuples()
        for labels in [folder / f"{row.name}.csv"]
    ]
