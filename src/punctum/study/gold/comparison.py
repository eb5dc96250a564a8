"""The measures on which groups of micrographs are compared."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.measures import MEASURES, WORDS, image_row
from punctum.study.groups import compare
from punctum.study.measures import Measure
from punctum.study.output import Output


def compared_measures(images: pd.DataFrame) -> list[Measure[GoldResult]]:
    """Enrichment is undefined with no singletons, and dropping such images would bias a group."""
    if not (images["clustered_share"] == 1).any():
        return list(MEASURES)
    others = [measure for measure in MEASURES if measure.name != "enrichment"]
    return [replace(m, compared="log") if m.name == "enrichment_over_mean" else m for m in others]


def compare_images(results: Sequence[GoldResult]) -> Output:
    """Compare the groups of analysed images."""
    images = pd.DataFrame(map(image_row, results))
    return compare(images, compared_measures(images), WORDS)
