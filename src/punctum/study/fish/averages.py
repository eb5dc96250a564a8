"""Each group's average at each time point, with its interval. The larva is the replicate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from punctum.stats.groups import share_interval, summarise
from punctum.study.measures import Measure

COLUMNS = ["average", "n", "value", "low", "high"]


def averages(
    table: pd.DataFrame, keys: Sequence[str], column: str, scale: str | None = "linear"
) -> pd.DataFrame:
    """Return a row for each cell of ``keys``. A log scale needs all values to be above zero."""
    known, rows = table.dropna(subset=column), []
    on_log = scale == "log" and bool((known[column] > 0).all())
    average = "share" if scale == "share" else "geometric mean" if on_log else "mean"
    for cell, values in known.groupby(list(keys), sort=False)[column]:
        sample = values.to_numpy(float)
        row = summarise(sample, on_log) | (share_interval(sample) if scale == "share" else {})
        low = np.maximum(row["low"], 0)  # No measure of a larva is negative.
        rows.append((*cell, average, row["n"], row["centre"], low, row["high"]))
    return pd.DataFrame(rows, columns=[*keys, *COLUMNS])


def measure_averages(table: pd.DataFrame, measures: Sequence[Measure[Any]]) -> pd.DataFrame:
    """Average each measure by time point and group. ``measure`` is its label, with its unit."""
    parts = []
    for measure in measures:
        calibrated = measure.column(True) in table
        part = averages(
            table, ["time_point", "group"], measure.column(calibrated), measure.compared
        )
        parts.append(part.assign(measure=measure.axis_label(calibrated)))
    return pd.concat(parts, ignore_index=True)[["measure", "group", "time_point", *COLUMNS]]


def marks_table(dots: pd.DataFrame, bars: pd.DataFrame) -> pd.DataFrame:
    """Join a figure's dots and bars, leaving out the columns that say nothing."""
    marks = pd.concat([dots.assign(mark="dot"), bars.assign(mark="bar")], ignore_index=True)
    marks = marks.mask(marks == "").dropna(axis="columns", how="all")
    return marks.reindex(columns=list(dict.fromkeys(["mark", *marks])))
