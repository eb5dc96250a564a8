"""The sheet: each specimen's group, replicate, experiment and time point."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from punctum.base.errors import InputError
from punctum.io.tables import read_table
from punctum.store.findings import listed
from punctum.store.specimen import SHEET_COLUMNS, S, Specimen

TIME = re.compile(
    r"(?<![a-z\d.])(\d+(?:\.\d+)? ?(?:[hd]p[if]|hrs?|days?|[hd])|day ?\d+)(?![a-z\d])", re.I
)
EXPERIMENT = re.compile(r"(exp(eriment)?|rep(licate)?|batch|clutch)[ _-]?\d+", re.I)
HEADINGS = {
    "name": "image|file|filename|name|specimen",
    "group": "group|condition|treatment|genotype",
    "replicate": "replicate|animal|larva|mouse|fish",
    "experiment": "experiment|batch",
    "time_point": "timepoint|time",
}
"""The headings that a loaded sheet may have, in lower case and with only their letters."""


def folded(text: str) -> str:
    """Return what is left of a name without letter case, spacing and the system's way with é."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def take_from_folders(folders: list[str], column: str, keep: int) -> dict[str, str]:
    """Take out a folder that names a time point or an experiment, but leave ``keep`` of them."""
    pattern = TIME if column == "time_point" else EXPERIMENT
    folder = next(filter(pattern.fullmatch, folders), None)
    if folder is None or len(folders) <= keep:
        return {}
    folders.remove(folder)
    return {column: folder}


def with_names(specimen: S, from_names: Mapping[str, str]) -> S:
    """Fill in the sheet from what the names now say. A cell that was typed stays."""
    untyped = [
        column
        for column in SHEET_COLUMNS
        if getattr(specimen, column) == specimen.from_names.get(column, "")
    ]
    cells = {column: from_names.get(column, "") for column in untyped}
    return replace(with_cells(specimen, cells), from_names=dict(from_names))


def with_cells(specimen: S, cells: Mapping[str, str]) -> S:
    """Set cells of a specimen's row. Columns that are not the sheet's own become its labels."""
    cells = {column: text.strip() for column, text in cells.items()}
    own = {column: cells.pop(column) for column in SHEET_COLUMNS if column in cells}
    return replace(specimen, labels=specimen.labels | cells, **own)  # type: ignore[arg-type]


def spelt_alike(specimens: Iterable[S]) -> list[S]:
    """Give cells that differ only in case or spacing their first spelling, so that they are one."""
    spellings: dict[tuple[str, str], str] = {}
    alike = []
    for specimen in specimens:
        cells = {column: getattr(specimen, column) for column in SHEET_COLUMNS}
        first = {c: spellings.setdefault((c, folded(text)), text) for c, text in cells.items()}
        alike.append(specimen if first == cells else with_cells(specimen, first))
    return alike


def named(specimens: Sequence[S], name: str) -> list[S]:
    """Find the specimen that a user means by its name, its file, or the end of either.

    The name of an image that holds several means them all.
    """
    wanted = folded(name.replace("\\", "/"))
    exact = [
        specimen
        for specimen in specimens
        if wanted in map(folded, (specimen.name, specimen.image_name))
    ]
    found = exact or [s for s in specimens if f"/{wanted}".endswith(_whole_names(s))]
    found = found or [s for s in specimens if any(n.endswith(f"/{wanted}") for n in _names(s))]
    if len(images := dict.fromkeys(specimen.image_name for specimen in found)) > 1:
        raise InputError(f"'{name}' could be {listed(images)}. Give its folder too.")
    if not found:
        raise InputError(f"The study has no image named '{name}'.")
    return found


def read_sheet(path: Path, specimens: Sequence[S]) -> dict[str, dict[str, str]]:
    """Read the cells that a table gives, by each specimen's id. Empty cells say nothing."""
    table = read_table(path, text=list(read_table(path)))
    columns: dict[str, str] = {}
    for heading in table:
        letters = re.sub("[^a-z]", "", heading.lower())
        column = next((c for c, words in HEADINGS.items() if re.fullmatch(words, letters)), heading)
        if columns.setdefault(column, heading) != heading:
            raise InputError(f"{path.name}: '{columns[column]}' and '{heading}' mean the same.")
    if "name" not in columns:
        raise InputError(f"{path.name} needs a column 'image' with the name of each image.")
    rows: dict[str, dict[str, str]] = {}
    for row in table.to_dict("records"):
        cells = {c: row[heading] for c, heading in columns.items() if isinstance(row[heading], str)}
        try:
            meant = named(specimens, cells.pop("name", ""))
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error
        if len(meant) > 1:
            cells.pop("replicate", None)  # Each animal in an image is one of its own.
        for specimen in meant:
            if rows.setdefault(specimen.id, cells) != cells:
                raise InputError(f"{path.name} has rows for {specimen.name} that differ.")
    return rows


def _whole_names(specimen: Specimen) -> tuple[str, ...]:
    """Return the names that a longer path to a specimen ends with."""
    return (f"/{folded(specimen.name)}",) if "/" in specimen.name else ()


def _names(specimen: Specimen) -> list[str]:
    paths = [
        f"/{specimen.name}",
        f"/{specimen.image_name}",
        *(link.path.as_posix() for link in specimen.files.values()),
    ]
    return [folded(str(name)) for p in paths for name in (p, PurePosixPath(p).with_suffix(""))]
