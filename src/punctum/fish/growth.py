"""The order of time points, and the growth of each larva's tumour from its first one."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from punctum.base.errors import InputError

SAME_LARVA = ["group", "experiment", "larva", "colour"]
"""Rows that agree in these are one tumour at several times."""
COLUMNS = [
    *SAME_LARVA, "first_time_point", "time_point", "first_area", "area", "fold_change",
    "intensity_fold_change", "same_imaging", "left_out",
]  # fmt: skip
HOURS_PER_UNIT = {"m": 1 / 60, "d": 24, "w": 168}


def hours(time_point: str) -> float:
    """Return the hours in a time point such as ``4 h``, ``day 2`` or ``3 dpi``, or else NaN."""
    text = time_point.lower().replace(",", ".")
    found = re.search(r"([a-z]*)\W*?(\d+\.?\d*)\s*([a-z]*)", text)
    if not found:
        return np.nan
    return float(found[2]) * HOURS_PER_UNIT.get((found[3] or found[1])[:1], 1)


def in_order(time_points: Iterable[str]) -> list[str]:
    """List time points from the earliest. Those with no number come first, as they are given."""
    return sorted(dict.fromkeys(time_points), key=lambda name: np.nan_to_num(hours(name)))


def measure_growth(larvae: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each larva and later time point, with the fold change of its tumour's area.

    ``larvae`` has a row for each image and colour, with ``SAME_LARVA``, ``time_point``, the
    tumour's ``area`` in pixels and its ``intensity``, ``pixel_size`` (NaN if unknown), and
    ``imaging``, which is equal for images that were taken alike. The areas returned are in the
    square of the pixel size's unit, or else in pixels. Where there is no fold change, ``left_out``
    says why.
    """
    timed = larvae[larvae["time_point"] != ""]
    if (twice := timed.duplicated([*SAME_LARVA, "time_point"])).any():
        larva, time_point = timed.loc[twice, ["larva", "time_point"]].iloc[0]
        raise InputError(f"The larva '{larva}' has more than one image at {time_point}.")
    rows = []
    for _, own in timed.groupby(SAME_LARVA, sort=False):
        by_time = own.set_index("time_point", drop=False)
        first, *later = (by_time.loc[time_point] for time_point in in_order(own["time_point"]))
        rows += [_step(first, then) for then in later]
    return pd.DataFrame(rows, columns=COLUMNS)


def _step(first: pd.Series, then: pd.Series) -> dict[str, object]:
    before, after = (
        row["area"] * np.nan_to_num(row["pixel_size"], nan=1) ** 2 for row in (first, then)
    )
    alike = bool(first["imaging"] == then["imaging"])
    why = _why_not(first, then)
    comparable = alike and not why and first["intensity"] > 0
    return {
        **then[SAME_LARVA],
        "first_time_point": first["time_point"],
        "time_point": then["time_point"],
        "first_area": before,
        "area": after,
        "fold_change": np.nan if why else after / before,
        "intensity_fold_change": then["intensity"] / first["intensity"] if comparable else np.nan,
        "same_imaging": alike,
        "left_out": why,
    }


def _why_not(first: pd.Series, then: pd.Series) -> str:
    if np.isnan([hours(first["time_point"]), hours(then["time_point"])]).any():
        return "time points without a number have no order"
    for row in (first, then):
        if np.isnan(row["area"]):
            return f"not measured at {row['time_point']}"
    if np.isnan(first["pixel_size"]) != np.isnan(then["pixel_size"]):
        return "only one of the two images has a pixel size"
    return "" if first["area"] > 0 else f"no tumour at {first['time_point']}"
