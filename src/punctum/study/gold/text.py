"""The methods paragraph of a study of gold particles."""

from collections.abc import Iterator

import pandas as pd

from punctum.base.text import count_of
from punctum.gold.settings import GoldSettings
from punctum.gold.sizes import sizes_text
from punctum.study.gold.labelling import Labelling

GOLD_PAPER = (
    'Güven et al., "Modeling the Cluster Size Distribution of Vascular Endothelial Growth Factor '
    '(VEGF) Receptors"'
)
RULE_TEXTS = {
    "two-scale": "where a dense and a sparse Poisson process, fitted to the edge lengths of the "
    "minimum spanning tree, are equally likely",
    "inflection": "at twice the inflection point of the number of clusters against L",
    "curvature": "at the greatest curvature of the number of clusters against L",
    "neighbours": "as the mean distance to the nearest neighbour plus twice its standard deviation",
}


def methods(images: pd.DataFrame, labelling: Labelling, settings: GoldSettings) -> str:
    """Describe what gave the rows of a table of images."""
    sizes = images["pixel_size_nm"].dropna()
    extremes = " to ".join(dict.fromkeys(f"{size:.3g}" for size in (sizes.min(), sizes.max())))
    scale = f" ({extremes} nm per pixel)" if len(sizes) else ""
    sentences = [f"The study comprised {count_of(len(images), 'micrograph')}{scale}."]
    marked = int((images["points_from"] != "Punctum").sum())
    if marked == len(images):
        sentences.append("Particle coordinates were analysed with Punctum.")
    else:
        if marked:
            sentences.append(f"In {marked:,} of them the particles had been marked beforehand.")
        given = sizes_text(settings.diameter)
        sentences.append(
            f"Gold particles ({given}) were detected with Punctum from their diameter alone; each "
            "image's sensitivity and corrections by hand are given in the tables."
        )
    if settings.only:
        sentences.append(f"Only the {settings.only} particles were analysed.")
    if blind := int(images["reviewed_blind"].sum()):
        which = "All images" if blind == len(images) > 1 else f"{blind:,} of the images"
        sentences.append(
            f"{which} {'was' if blind == 1 else 'were'} reviewed blind, in shuffled order and "
            "with names and groups hidden."
        )
    sentences += _compartments(labelling, settings)
    length = settings.length or f"chosen for each image {RULE_TEXTS[settings.rule]}"
    sentences.append(
        f"Particles no further apart than a length L were joined into clusters; L was {length}. "
        "A cluster's footprint is the outline of the links no longer than its longest "
        f"spanning-tree edge, padded by half that edge ({GOLD_PAPER}). Enrichment is the density "
        "of particles inside the footprints of clusters, over that outside them. A cluster has at "
        f"least {settings.least_cluster} particles."
    )
    return " ".join(sentences)


def _compartments(labelling: Labelling, settings: GoldSettings) -> Iterator[str]:
    labels = labelling.outlines["label"].unique()
    if settings.markers:
        yield f"Markers ({settings.markers}) were not analysed."
    if settings.pool_labels:
        yield "All labels were pooled."
    elif len(labels) > 1:
        yield f"Each label ({', '.join(labels)}) was analysed by itself."
    if labelling.is_outlined:
        names = ", ".join(labelling.outlines["compartment"].unique())
        rim = f", with a rim ({settings.rim})" if settings.rim else ""
        yield (
            f"Particles were counted within outlines ({names}){rim}; where outlines overlap, the "
            "smaller owns the particles and the area."
        )
    if labelling.has_background:
        yield (
            "Net density is a label's density less its density in the background outlines of the "
            "same image or, where that has none, of the same animal."
        )
