"""Tables of foci, read as their study would count them."""

from collections import Counter
from pathlib import Path

import pandas as pd

from punctum.fish.comparison.cohort import SEEN
from punctum.io.export import unguard_formulas
from punctum.io.points import NAME_COLUMNS
from punctum.io.tables import read_table

LARVAE_FILE = "larvae.csv"
WHOSE = ["image", "larva", "group", "time_point", "experiment", "colour"]
"""The columns in which an exported focus names its row of the larvae."""


def is_denied(cells: pd.Series) -> pd.Series:
    """Tell which cells say no."""
    return cells.astype(str).str.strip().str.lower().isin(["false", "0", "0.0", "no"])


def larvae_beside(path: Path, metastases: pd.DataFrame) -> pd.DataFrame | None:
    """Return the larvae that were exported with a table, if their counts are still its rows."""
    beside = path.with_name(LARVAE_FILE)
    if not {*WHOSE, "metastasis"} <= set(metastases) or not beside.is_file():
        return None
    larvae = unguard_formulas(read_table(beside, text=NAME_COLUMNS)).infer_objects()
    if not {*WHOSE, *SEEN, "foci", "included"} <= set(larvae):
        return None
    larvae = larvae[~is_denied(larvae["included"])]
    stated = Counter(dict(zip(_owners(larvae), larvae["foci"], strict=True)))
    return larvae if stated == Counter(_owners(metastases)) else None


def colours_in(table: pd.DataFrame) -> list[str]:
    """List the colours of an exported table, if any of its larvae has several."""
    if not set(WHOSE) <= set(table) or not (table.groupby("image")["colour"].nunique() > 1).any():
        return []
    return list(table["colour"].dropna().unique())


def _owners(table: pd.DataFrame) -> list[tuple[str, ...]]:
    cells = table[WHOSE].astype(object).where(table[WHOSE].notna(), "").astype(str)
    return list(cells.itertuples(index=False, name=None))
