"""Did the tumours of the groups grow and spread alike? The larva is the replicate."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from punctum.fish.growth import in_order
from punctum.fish.seen import Seen, common_stretch
from punctum.study.fish.analysis import LarvaResult
from punctum.study.fish.measures import BETWEEN_ROWS, MEASURES, OF_SPREAD, WORDS
from punctum.study.fish.plots.growth import draw_spread
from punctum.study.fish.tables import Tables
from punctum.study.groups import compared_if_grouped
from punctum.study.measures import Measure, compared_labels, row_of
from punctum.study.output import Output

SHEET = ["image", "larva", "group", "time_point", "experiment"]


def groups_output(tables: Tables) -> Output | None:
    """Compare the groups or, if there is only one, show how its larvae's tumours spread."""
    larvae = tables.larvae[tables.larvae["included"]]
    if larvae.empty:
        return None
    table, notes = _on_one_stretch(larvae, [tables.results[row] for row in larvae.index])
    order = {time: place for place, time in enumerate(in_order(table["time_point"]))}
    table = table.sort_values("time_point", key=lambda times: times.map(order), kind="stable")
    measures: list[Measure[Any]] = [*MEASURES, *BETWEEN_ROWS]
    measures = [measure for measure in measures if measure.compared]
    if tables.colours:
        table, measures = _side_by_side(table, measures, tables.colours)
    measures = [m for m in measures if any(_has_values(table, m.column(c)) for c in (True, False))]
    if compared := compared_if_grouped(table, measures, WORDS):
        return replace(compared, notes=(*notes, *compared.notes))
    labels = compared_labels(table, measures)
    return Output(
        "", "", figures={"spread": partial(draw_spread, table=table, labels=labels)}, notes=notes
    )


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
        "Spread is plotted and compared on one stretch of the body, in the larvae that have all of "
        f"it in frame. From snout to tail, that is {', '.join(stretches)}."
    )
    return table, (note,) if stretches else ()


def _side_by_side(
    table: pd.DataFrame, measures: list[Measure[Any]], colours: tuple[str, ...]
) -> tuple[pd.DataFrame, list[Measure[Any]]]:
    """Give each larva one row, and each measure of each colour a column."""
    wide, own = table[SHEET].drop_duplicates("image").set_index("image", drop=False), []
    for colour in colours:
        rows = table[table["colour"] == colour].set_index("image")
        for measure in measures:
            own.append(
                replace(
                    measure, name=f"{colour} {measure.name}", label=f"{measure.label}, {colour}"
                )
            )
            for calibrated in (True, False):
                if measure.column(calibrated) in rows:
                    wide[own[-1].column(calibrated)] = rows[measure.column(calibrated)]
    return wide.reset_index(drop=True), own
