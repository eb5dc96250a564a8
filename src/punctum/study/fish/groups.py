"""Did the tumours of the groups grow and spread alike? The larva is the replicate."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from punctum.base.text import count_of, interval_text, number_text
from punctum.fish.growth import in_order
from punctum.fish.seen import Seen, common_stretch
from punctum.study.fish.analysis import LarvaResult
from punctum.study.fish.averages import measure_averages
from punctum.study.fish.measures import BETWEEN_ROWS, MEASURES, OF_SPREAD, WORDS
from punctum.study.fish.plots.growth import spread_plot
from punctum.study.fish.tables import Tables
from punctum.study.groups import FIGURE, compared_if_grouped
from punctum.study.measures import Measure, compared_labels, row_of
from punctum.study.output import Output

SHEET = ["image", "larva", "group", "time_point", "experiment"]
INTERVALS = (
    "Averages over larvae carry 95% confidence intervals, from Student's t distribution (cut off "
    "at zero) or, for shares, by Clopper and Pearson's method."
)
ASKED_FIRST = ["fold_change", "foci", "has_metastases", "tumour_area"]
"""The measures that users ask about, from the most wanted."""


def groups_output(tables: Tables) -> Output | None:
    """Compare the groups or, if there is only one, say how its larvae's tumours grew and spread."""
    larvae = tables.larvae[tables.larvae["included"]]
    if larvae.empty:
        return None
    table, stretch = _on_one_stretch(larvae, [tables.results[row] for row in larvae.index])
    orders = {"time_point": in_order(table["time_point"]), "group": tables.group_order}
    table = table.sort_values(list(orders), key=lambda cells: cells.map(orders[cells.name].index))
    declared: list[Measure[Any]] = [*MEASURES, *BETWEEN_ROWS]
    compared = {measure.name: measure for measure in declared if measure.compared}
    measures = [compared[name] for name in dict.fromkeys([*ASKED_FIRST, *compared])]
    if tables.colours:
        table, measures = _side_by_side(table, measures, tables.colours)
    measures = [m for m in measures if any(_has_values(table, m.column(c)) for c in (True, False))]
    leading, further = measures[: len(ASKED_FIRST)], measures[len(ASKED_FIRST) :]
    figures = {FIGURE: leading} | ({"further_measures": further} if further else {})
    output = compared_if_grouped(table, measures, WORDS, figures)
    output = output or _described(table, measures, tables)
    methods = " ".join([*stretch, output.methods]).strip()
    return replace(output, notes=(*stretch, *output.notes), methods=methods)


def _described(table: pd.DataFrame, measures: list[Measure[Any]], tables: Tables) -> Output:
    """Give the averages of larvae that have no other group to be set against."""
    means = measure_averages(table, measures)
    drawn = [m for m in measures if m.compared != "share" and not m.name.endswith("fold_change")]
    labels = compared_labels(table, drawn)
    dots = table.rename(columns=labels).melt(SHEET, list(labels.values()), "measure").dropna()
    plot = spread_plot(dots, means[means["measure"].isin(labels.values())], tables.group_order)
    has_growth = bool(tables.growth["fold_change"].notna().any())
    rows = [
        {
            "Measure": row.measure + _whose(row.group, row.time_point),
            "n (larvae)": row.n,
            "Average": f"{number_text(row.value)} ({row.average})",
            "95% interval": interval_text(row.low, row.high),
        }
        for row in _latest(means).itertuples()
    ]
    has_intervals = means["low"].notna().any()
    return Output(
        "",
        " ".join(_sentence(row) for _, row in _told(means, measures).iterrows()),
        {"group_means": means},
        {"spread": replace(plot, folded=has_growth)},
        methods=INTERVALS if has_intervals else "",
        answer=pd.DataFrame(rows),
    )


def _latest(means: pd.DataFrame) -> pd.DataFrame:
    """Keep the last time point of each measure and group."""
    return means.drop_duplicates(["measure", "group"], keep="last")


def _told(means: pd.DataFrame, measures: list[Measure[Any]]) -> pd.DataFrame:
    """Pick growth and the share with metastases, for the opening sentences."""
    labels = [m.label for m in measures if m.name.endswith(("fold_change", "has_metastases"))]
    return _latest(means[means["measure"].isin(labels)])


def _sentence(row: pd.Series) -> str:
    _, _, colour = row.measure.partition(", ")
    whose, larvae = _whose(row.group, row.time_point), count_of(row.n, "larva", "larvae")
    if row.average == "share":
        kind = f"{colour} metastases".strip()
        return f"{row.value * row.n:.0f} of {larvae} had {kind}{whose}."
    figures = f"{row.average} of {larvae}" if row.n > 1 else larvae
    if interval := interval_text(row.low, row.high):
        figures += f", 95% interval {interval}"
    area = f"{colour} tumour area".strip()
    return f"The {area}{whose} was {number_text(row.value)} times its first value ({figures})."


def _whose(group: str, time_point: str) -> str:
    return (f" in {group}" if group else "") + (f" at {time_point}" if time_point else "")


def _has_values(table: pd.DataFrame, column: str) -> bool:
    return column in table and bool(table[column].notna().any())


def _on_one_stretch(
    larvae: pd.DataFrame, results: list[LarvaResult]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Measure each time point's spread on the part of the body that its larvae have in frame."""
    table, stretches = larvae.reset_index(drop=True), []
    for time_point, rows in table.groupby("time_point", sort=False).groups.items():
        stretch = common_stretch(*np.transpose([results[row].seen for row in rows]))
        if all(results[row].seen == Seen() for row in rows):
            continue
        cells = []
        for result in (results[row] for row in rows):
            own = row_of(replace(result, stretch=stretch), OF_SPREAD, result.specimen.pixel_size_nm)
            in_view = result.seen.start <= stretch.start and result.seen.stop >= stretch.stop
            cells.append(own if in_view else dict.fromkeys(own, np.nan))
        spread = pd.DataFrame(cells, index=rows, dtype=float)
        table = table.astype(dict.fromkeys(spread, float))
        table.loc[rows, spread.columns] = spread
        when = f" at {time_point}" if time_point else ""
        stretches.append(f"{stretch.start:.0%} to {stretch.stop:.0%}{when}")
    note = (
        "As some larvae were partly out of frame, metastases were averaged and compared on one "
        "stretch of the body, in the larvae that had all of it in frame. From snout to tail, that "
        f"is {', '.join(stretches)}."
    )
    return table, (note,) if stretches else ()


def _side_by_side(
    table: pd.DataFrame, measures: list[Measure[Any]], colours: tuple[str, ...]
) -> tuple[pd.DataFrame, list[Measure[Any]]]:
    """Give each larva one row, and each measure of each colour a column."""
    wide, own = table[SHEET].drop_duplicates("image").set_index("image", drop=False), []
    for measure in measures:
        for colour in colours:
            rows = table[table["colour"] == colour].set_index("image")
            own.append(
                replace(
                    measure, name=f"{colour} {measure.name}", label=f"{measure.label}, {colour}"
                )
            )
            for calibrated in (True, False):
                if measure.column(calibrated) in rows:
                    wide[own[-1].column(calibrated)] = rows[measure.column(calibrated)]
    return wide.reset_index(drop=True), own
