"""The methods of a study of gold particles."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from punctum.base.text import count_of
from punctum.gold.settings import GoldSettings
from punctum.gold.sizes import sizes_text
from punctum.io.alignment import TURNS
from punctum.spatial.corrections import score_threshold
from punctum.store.specimen import places_key
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.detector_text import detector_methods
from punctum.study.gold.labelling import Labelling
from punctum.study.gold.measures import HAND_WORK, ORIGIN
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import compartment_names
from punctum.study.measures import row_of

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


def methods(
    images: pd.DataFrame,
    specimens: Sequence[Micrograph],
    labelling: Labelling,
    settings: GoldSettings,
) -> str:
    """Describe what gave the rows of a table of images, which are those of ``specimens``."""
    counted = _compartments(labelling, specimens, settings)
    return _paragraphs(images, specimens, counted, settings)


def methods_of_parts(parts: Sequence[GoldResult], left_out: Iterable[str] = ()) -> str:
    """Describe what gave the clusters of one label in one compartment of some images."""
    first, specimens = parts[0], [part.specimen for part in parts]
    images = pd.DataFrame(row_of(part, (*ORIGIN, *HAND_WORK), part.pixel_size_nm) for part in parts)
    counted = [*_outlines(specimens), f"The particles analysed were: {first.subject}.", *left_out]
    return _paragraphs(images, specimens, counted, first.settings)


def exclusions(specimens: Iterable[Micrograph]) -> str:
    """Count those of the micrographs that were excluded by hand, if any were."""
    excluded = sum(specimen.state == "excluded" for specimen in specimens)
    return further(excluded, "excluded by hand") if excluded else ""


def further(count: int, fate: str) -> str:
    """Say what became of some micrographs besides those that were analysed."""
    return f"{count_of(count, 'further micrograph was', 'further micrographs were')} {fate}."


def _paragraphs(
    images: pd.DataFrame,
    specimens: Sequence[Micrograph],
    counted: Iterable[str],
    settings: GoldSettings,
) -> str:
    paragraphs = (
        [*_origin(images, settings), *detector_methods(specimens)],
        _hand_work(images, specimens),
        [*counted, _clusters(settings)],
    )
    return "\n\n".join(filter(None, map(" ".join, paragraphs)))


def _origin(images: pd.DataFrame, settings: GoldSettings) -> Iterator[str]:
    sizes = images["pixel_size_nm"].dropna()
    scale = f" ({_span(sizes)} nm per pixel)" if len(sizes) else ""
    yield f"The analysis comprised {count_of(len(images), 'micrograph')}{scale}."
    for source, how in (("point file", "read from point files"), ("hand", "marked by hand")):
        if count := int((images["points_from"] == source).sum()):
            yield f"Particles were {how}{_in(count, len(images))}."
    if len(detected := images[images["points_from"] == "Punctum"]):
        sensitivity = f"a sensitivity of {_span(detected['sensitivity'])}"
        if (detected["sensitivity"] == GoldSettings().sensitivity).all():
            sensitivity = "its default sensitivity"
        yield (
            f"Gold particles ({sizes_text(settings.diameter)}) were detected with Punctum"
            f"{_in(len(detected), len(images))}, at {sensitivity}."
        )


def _hand_work(images: pd.DataFrame, specimens: Sequence[Micrograph]) -> Iterator[str]:
    """Yield a sentence on each kind of correction and review that there was."""
    tallies = [
        _corrections(specimen.points, sensitivity)
        for specimen, sensitivity in zip(specimens, images["sensitivity"], strict=True)
        if specimen.detected and not specimen.imported_points
    ]
    if corrected := sum(map(bool, tallies)):
        counts = ", ".join(f"{n:,} {verb}" for verb, n in sum(tallies, Counter[str]()).items())
        yield f"Detections were corrected by hand{_in(corrected, len(images))}: {counts}."
    imported = [(s.imported_points, s.points) for s in specimens if s.imported_points]
    for turn, count in Counter(copied.turn for copied, _ in imported if copied.turn).items():
        yield f"The points from files were read {TURNS[turn]}{_in(count, len(images))}."
    if edited := sum(places_key(points) != copied.result for copied, points in imported):
        yield f"The points from files were corrected by hand{_in(edited, len(images))}."
    blind = int(images["reviewed_blind"].sum())
    if seen := int((images["state"] == "reviewed").sum()) - blind:
        yield f"{_of(seen, len(images))} reviewed by eye."
    if blind:
        yield (
            f"{_of(blind, len(images))} reviewed blind, in shuffled order and with names and "
            "groups hidden."
        )


def _corrections(points: pd.DataFrame, sensitivity: float) -> Counter[str]:
    """Count each kind of correction. To accept a near miss raises the count, so it stands apart."""
    source, is_near_miss = points["source"], points["score"] < score_threshold(sensitivity)
    masks = {
        "added": source == "added",
        "accepted from the near misses": (source == "confirmed") & is_near_miss,
        "removed": (source == "removed") & points["score"].notna() & ~is_near_miss,
        "moved": source == "moved",
        "confirmed": (source == "confirmed") & ~is_near_miss,
    }
    return Counter({verb: int(mask.sum()) for verb, mask in masks.items() if mask.any()})


def _clusters(settings: GoldSettings) -> str:
    length = settings.length or f"chosen for each image {RULE_TEXTS[settings.rule]}"
    return (
        f"Particles no further apart than a length L were joined into clusters of at least "
        f"{settings.least_cluster}; L was {length}. A cluster's footprint is the outline of the "
        "links no longer than its longest spanning-tree edge, padded by half that edge "
        f"({GOLD_PAPER}). Enrichment is the density of particles inside the footprints over that "
        "outside them, and enrichment over the mean is the same over that of the whole region. "
        "Values at random are those of as many particles placed at random in the same region "
        f"(seed {settings.seed})."
    )


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{value:.3g}" for value in (values.min(), values.max())))


def _in(count: int, total: int) -> str:
    return "" if count == total else f" in {count:,} of the images"


def _of(count: int, total: int) -> str:
    if count == total:
        return "All images were" if total > 1 else "The image was"
    return f"{count:,} of the images {'was' if count == 1 else 'were'}"


def _outlines(specimens: Sequence[Micrograph]) -> Iterator[str]:
    outlined = [specimen for specimen in specimens if specimen.regions or specimen.named_regions]
    drawn = sum(specimen.outlines_are_drawn for specimen in outlined)
    for count, how in ((drawn, "drawn by hand"), (len(outlined) - drawn, "read from files")):
        if count:
            yield f"Outlines were {how}{_in(count, len(specimens))}."


def _compartments(
    labelling: Labelling, specimens: Sequence[Micrograph], settings: GoldSettings
) -> Iterator[str]:
    labels = labelling.outlines["label"].unique()
    if settings.only:
        yield f"Only the {settings.only} particles were analysed."
    if settings.markers:
        yield f"Markers ({settings.markers}) were not analysed."
    if settings.pool_labels:
        yield "All labels were pooled."
    elif len(labels) > 1:
        yield f"Each label ({', '.join(labels)}) was analysed by itself."
    yield from _outlines(specimens)
    if labelling.is_outlined:
        names = ", ".join(labelling.outlines["compartment"].unique())
        rim = f", with a rim ({settings.rim})" if settings.rim else ""
        yield (
            f"Particles were counted within outlines ({names}){rim}; where outlines overlap, the "
            "smaller owns the particles and the area."
        )
    if any(specimen.imaged_area for specimen in specimens if not compartment_names(specimen)):
        yield "Data strips and padding were left out of the area."
    yield "Density is the number of particles over the area analysed."
    if labelling.has_background:
        yield (
            "Net density is a label's density less its density in the background outlines of the "
            "same image or, where that has none, of the same animal."
        )
