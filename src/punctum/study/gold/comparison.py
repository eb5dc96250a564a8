"""Comparing groups of micrographs, on each label in each compartment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from punctum.stats.groups import LEVEL
from punctum.study.gold.analysis import subject_of
from punctum.study.gold.labelling import ANIMAL, Labelling, with_density_units
from punctum.study.gold.labels import as_word
from punctum.study.gold.measures import COMPARED, NET_DENSITY, WORDS
from punctum.study.groups import FIGURE, compared_if_grouped
from punctum.study.measures import Measure
from punctum.study.output import Output

Row = dict[str, Any]
OVER_MEAN = (
    "Where some images had no particle outside their clusters, groups were compared on enrichment "
    "over the mean, and not on enrichment."
)
KEYS = ["image", "label", "compartment"]


def shared_lengths(parts: Iterable[Row]) -> dict[str, str]:
    """Return each label's one L: the median of the images' own, to two figures."""
    table = pd.DataFrame(parts)
    unit = "nm" if "length_nm" in table else "px"
    if table.empty:
        return {}
    medians = table.groupby("label", sort=False)[f"length_{unit}"].median().dropna()
    return {label: f"{float(f'{length:.2g}'):g} {unit}" for label, length in medians.items()}


def compare_images(
    images: pd.DataFrame, labelling: Labelling, parts: Sequence[Row], lengths: Mapping[str, str]
) -> Output | None:
    """Compare groups on density, and on the clusters that ``parts`` have at ``lengths``."""
    if not labelling.subjects:
        return None
    densities = with_density_units(labelling.images).drop(columns=ANIMAL)
    clusters = pd.DataFrame(parts)
    clusters = clusters[[*KEYS, *clusters.columns.difference(densities.columns)]]
    rows = densities.merge(clusters, on=KEYS, how="left")
    table = images.loc[images["image"].isin(rows["image"]), ["image", *ANIMAL, "pixel_size_nm"]]
    several = len(labelling.subjects) > 1
    measures: list[Measure[Any]] = []
    figures: dict[str, list[Measure[Any]]] = {FIGURE: []}
    origins = {}
    for label, compartment in labelling.subjects:
        own = rows[(rows["label"] == label) & (rows["compartment"] == compartment)]
        subject, own, columns = subject_of(label, compartment), own.set_index("image"), {}
        for measure in _measures(own, labelling.has_background):
            named, figure = measure, FIGURE
            if several:
                name, words = f"{subject}: {measure.name}", f"{measure.label} of {subject}"
                named = replace(measure, name=name, label=words)
            if several and measure.name != (
                "net_density" if labelling.has_background else "density"
            ):
                figure = f"{FIGURE}_{as_word(subject)}"
            measures.append(named)
            figures.setdefault(figure, []).append(named)
            for calibrated in (True, False):
                if (column := measure.column(calibrated)) in own:
                    columns[named.column(calibrated)] = own[column]
                    origins[named.column(calibrated)] = column, label, compartment
        table = table.join(pd.DataFrame(columns), on="image")
    if (output := compared_if_grouped(table, measures, WORDS, figures)) is None:
        return None
    tables = {name: _with_subjects(each, origins) for name, each in output.tables.items()}
    if not output.tables:
        return output
    sentences = [_length_text(lengths), output.methods]
    if any(column == "enrichment_over_mean" for column, *_ in origins.values()):
        sentences.append(OVER_MEAN)
    summary = f"{output.summary} {_caution(tables['group_comparison'], rows)}".strip()
    methods = " ".join(filter(None, sentences))
    return replace(output, summary=summary, tables=tables, methods=methods)


def _caution(pairs: pd.DataFrame, rows: pd.DataFrame) -> str:
    """Say how many particles a clear difference in clusters rests on."""
    is_of_clusters = ~pairs["measure"].str.contains("density")
    clear = pairs.loc[is_of_clusters & (pairs["p_adjusted"] <= LEVEL), KEYS[1:]].drop_duplicates()
    if clear.empty:
        return ""
    counts = rows.merge(clear).groupby(KEYS[1:], sort=False)["particles"]
    spans = [f"{n.min():,} to {n.max():,} of {subject_of(*subject)}" for subject, n in counts]
    return (
        "At one L, a denser label clusters more by chance alone: the images held "
        f"{' and '.join(spans)}."
    )


def _measures(rows: pd.DataFrame, has_background: bool) -> list[Measure[Any]]:
    """Enrichment is undefined with no singletons, and dropping such images would bias a group."""
    unused = "enrichment" if (rows["clustered_share"] == 1).any() else "enrichment_over_mean"
    measures: list[Measure[Any]] = [measure for measure in COMPARED if measure.name != unused]
    return [NET_DENSITY, *measures] if has_background else measures


def _with_subjects(table: pd.DataFrame, origins: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
    """Split the name of each row's measure into the measure, the label and the compartment."""
    if "measure" not in table:
        return table
    cells = [origins[name] for name in table["measure"]]
    first = pd.DataFrame(cells, table.index, ["measure", "label", "compartment"])
    return first.join(table.drop(columns="measure"))


def _length_text(lengths: Mapping[str, str]) -> str:
    if not lengths:
        return ""
    each = [f"{length} for {label}" for label, length in lengths.items()]
    given = ", ".join(each if len(each) > 1 else lengths.values())
    return (
        "To compare groups, all images were clustered again at one L, the median of their own "
        f"({given})."
    )
