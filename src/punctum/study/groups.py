"""The one comparison of groups, for every subject. Its n counts replicates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.stats.groups import compare_groups
from punctum.store.findings import listed
from punctum.store.specimen import Specimen
from punctum.study.group_plot import groups_plot
from punctum.study.group_text import answer_table, methods_text
from punctum.study.measures import Measure, compared_labels
from punctum.study.output import Output

TITLE = "Experimental groups"
FIGURE = "groups_compared"
Figures = Mapping[str, Sequence[Measure[Any]]]
"""The measures that each figure shows, by its name. A report opens with the first figure."""


@dataclass(frozen=True)
class Words:
    """What a subject calls a specimen and a replicate. The replicate's word is also its column."""

    specimen: str
    specimens: str
    replicate: str
    replicates: str


def sheet_cells(specimen: Specimen, words: Words) -> dict[str, str]:
    """Return the start of a specimen's row in any table."""
    return {
        "image": specimen.name,
        "group": specimen.group,
        words.replicate: specimen.replicate,
        "experiment": specimen.experiment,
        "time_point": specimen.time_point,
    }


def compare(
    table: pd.DataFrame,
    measures: Sequence[Measure[Any]],
    words: Words,
    figures: Figures | None = None,
) -> Output:
    """Compare the groups of a table with a row per specimen, within each time point.

    The specimens of one replicate are averaged. Where none is named, each specimen is its own.
    The summary starts with the first measure, so that should be the one that users ask about.
    """
    rows = table[table["group"] != ""]
    labels = compared_labels(rows, measures)
    for column in (words.replicate, "experiment", "time_point"):
        if 0 < (rows[column] == "").sum() < len(rows):
            raise InputError(
                f"No {column.replace('_', ' ')} is named for "
                f"{listed(rows.loc[rows[column] == '', 'image'])}, but for the others one is. "
                "Fill in the sheet, or give --sheet."
            )
    named = rows[words.replicate] != ""
    identity = ["time_point", "group", "experiment", words.replicate if named.any() else "image"]
    replicates = rows.groupby(identity, sort=False)[list(labels)].mean().reset_index()
    unit, units = words.replicate, words.replicates
    if not named.any():
        unit, units = words.specimen, words.specimens
    log = compared_labels(rows, [measure for measure in measures if measure.compared == "log"])
    shares = [measure.name for measure in measures if measure.compared == "share"]
    comparison = compare_groups(
        replicates,
        labels,
        within="time_point",
        log=log,
        shares=shares,
        block="experiment",
        replicates=units,
    )

    notes = []
    if ungrouped := list(table.loc[table["group"] == "", "image"]):
        notes.append(f"Left out of the comparison, having no group: {listed(ungrouped)}.")
    undefined: dict[int, list[str]] = {}
    for name, label in labels.items():
        is_measured = rows[name].notna().groupby(rows["time_point"]).transform("any")
        if missing := int((rows[name].isna() & (is_measured | ~is_measured.any())).sum()):
            undefined.setdefault(missing, []).append(label)
    for missing, names in undefined.items():
        where = count_of(missing, words.specimen, words.specimens)
        notes.append(f"Undefined in {where}, left out of that comparison: {listed(names)}.")
    problems, unscaled = [], rows.reindex(columns=["pixel_size_nm"]).iloc[:, 0].isna()
    if unscaled.any() and not unscaled.all() and comparison.pairs["p_value"].notna().any():
        problems.append(
            f"Lengths and areas cannot be compared in {listed(rows.loc[unscaled, 'image'])}, "
            "for lack of a pixel size. Give it (--pixel-size)."
        )
    averaged = len(replicates) < len(rows)
    tables = {
        "group_comparison": comparison.pairs,
        "group_means": comparison.summary,
        "compared_images": rows[[*dict.fromkeys(["image", *identity]), *labels]],
    }
    shown = [compared_labels(rows, each) for each in (figures or {}).values()] or [labels]
    plots = {}
    for number, (name, wanted) in enumerate(zip(figures or [FIGURE], shown, strict=True)):
        own = {column: label for column, label in wanted.items() if rows[column].notna().any()}
        if not own:
            continue
        plot = groups_plot(
            replace(comparison, labels=own),
            replicates[[*identity, *own]],
            rows[["image", *identity, *own]] if averaged else None,
            units,
            words.specimens,
        )
        plots[name] = replace(plot, folded=number > 0)
    averaging = words.specimens if averaged else ""
    blocked = replicates["experiment"].nunique() > 1
    return Output(
        TITLE,
        f"{comparison.sentence()} n counts {units}.",
        tables,
        plots,
        methods=methods_text(comparison, unit, averaging, blocked),
        notes=tuple(notes),
        problems=tuple(problems),
        answer=answer_table(comparison, shown[0], units),
    )


def compared_if_grouped(
    table: pd.DataFrame,
    measures: Sequence[Measure[Any]],
    words: Words,
    figures: Figures | None = None,
) -> Output | None:
    """Like `compare`, for a report. There is nothing to compare with fewer than two groups."""
    grouped = table[table["group"] != ""]
    if not grouped.groupby("time_point")["group"].nunique().gt(1).any():
        return None
    try:
        return compare(table, measures, words, figures)
    except InputError as error:
        return Output(TITLE, "", problems=(f"The groups were not compared. {error}",))
