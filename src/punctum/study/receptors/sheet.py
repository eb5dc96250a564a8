"""A flow experiment's sheet: reading it, and bringing a study's tubes into line with it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.fcs import count_data_sets, is_fcs
from punctum.io.tables import read_table
from punctum.store.record import Record
from punctum.store.study import with_added
from punctum.study.receptors.populations import Source, read_tube
from punctum.study.receptors.record import (
    BEADS,
    COLUMNS,
    CONTROL,
    FILE,
    FILE_COLUMNS,
    FURTHER_COLUMNS,
    Place,
    TubeRecord,
    place_named,
)

Row = dict[str, str]

HEADINGS = {
    FILE: "file|filename|filepath",
    "condition": "condition|group|treatment|dose",
    "replicate": "replicate|animal|mouse",
    CONTROL: "control|controlfile|unstained",
    BEADS: "beads|beadsfile|beadfile",
    "bead_levels": "beadlevels",
    "unused_levels": "unusedlevels",
    "time_point": "timepoint",
}
"""Besides the columns' own names: in lower case, and with only their letters."""
MAX_SHEET_BYTES = 2_000_000
# A table with more rows for each file than this has a row a cell.
MAX_ROWS_PER_FILE = 50


def is_sheet(path: Path) -> bool:
    """Whether a file lists tubes, and not cells."""
    with suppress(InputError, OSError):
        if path.stat().st_size <= MAX_SHEET_BYTES and not is_fcs(path):
            table = read_table(path)
            files = [table[heading] for heading in table if _column(heading) == FILE]
            return bool(files) and len(table) <= MAX_ROWS_PER_FILE * files[0].nunique()
    return False


def read_rows(path: Path) -> list[Row]:
    """Read a sheet's cells as they are written."""
    table = read_table(path, text=list(read_table(path)))
    # A heading that is a column's own name comes before one that only may mean it.
    own = {heading.strip().lower() for heading in table}
    columns: dict[str, str] = {}
    for heading in table:
        column = _column(heading)
        if column in own and column != heading.strip().lower():
            column = heading
        if columns.setdefault(column, heading) != heading:
            raise InputError(f"{path.name}: '{columns[column]}' and '{heading}' mean the same.")
    if FILE not in columns:
        raise InputError(f"{path.name} needs a column 'file' that names each tube's file.")
    rows = [
        {column: "" if pd.isna(row[h]) else str(row[h]).strip() for column, h in columns.items()}
        for row in table.to_dict("records")
    ]
    if not rows:
        raise InputError(f"{path.name} has headings, but lists no tubes.")
    if nameless := [number for number, row in enumerate(rows, 1) if not row[FILE]]:
        raise InputError(f"{path.name}: row {nameless[0]} names no file.")
    return rows


def _column(heading: str) -> str:
    letters = re.sub("[^a-z]", "", heading.lower())
    known = {column: HEADINGS.get(column, column) for column in (*COLUMNS, *FURTHER_COLUMNS)}
    return next((c for c, words in known.items() if re.fullmatch(words, letters)), heading)


def tubes_from(rows: Iterable[Row], folder: Path, by_path: bool = True) -> list[TubeRecord]:
    """Make a tube for each distinct row, and for each data set of a file that holds several.

    Tubes are named by their files as the rows give them, or else as briefly as tells them apart.
    """
    distinct: dict[object, Row] = {}
    for given in (each for whole in rows for each in _data_sets(whole, folder)):
        row = given | {"channel": given.get("channel") or _stain(given, folder)}
        same = row | {FILE: str(place_named(row[FILE], folder))}
        distinct.setdefault(tuple(sorted(same.items())), row)
    rows = _with_controls_channels(list(distinct.values()), folder)
    names = [row[FILE] for row in rows] if by_path else _brief_names(rows, folder)
    repeats, taken, tubes = Counter(names), set[str](), []
    for number, (name, row) in enumerate(zip(names, rows, strict=True)):
        if repeats[name] > 1 and (receptor := row.get("receptor") or row["channel"]):
            name = f"{name} ({receptor})"
        name = named_apart(name, taken)
        taken.add(name)
        tubes.append(TubeRecord(name, row=number, from_names=row).with_row(row, folder))
    return tubes


def named_apart(name: str, taken: Iterable[str]) -> str:
    """Return the name, with a number if it is taken."""
    taken, numbered, number = set(taken), name, 1
    while numbered in taken:
        number += 1
        numbered = f"{name} ({number})"
    return numbered


def _data_sets(row: Row, folder: Path) -> list[Row]:
    path, part = place_named(row[FILE], folder)
    with suppress(InputError):  # The run names a file that cannot be read.
        if part is None and is_fcs(path) and (count := count_data_sets(path)) > 1:
            return [row | {FILE: f"{row[FILE]} [{number}]"} for number in range(1, count + 1)]
    return [row]


def _stain(row: Row, folder: Path) -> str:
    """Return the channel that is named after the row's receptor, if there is one."""
    with suppress(InputError):
        if row.get("receptor"):
            tube = read_tube(Source.at(row[FILE], *place_named(row[FILE], folder)))
            return tube.channel(row["receptor"]).name
    return ""


def _with_controls_channels(rows: list[Row], folder: Path) -> list[Row]:
    """Give a control's row that names no channel that of the tubes which it serves."""
    served: dict[Place, set[str]] = {}
    for row in rows:
        if row.get(CONTROL) and row["channel"]:
            served.setdefault(place_named(row[CONTROL], folder), set()).add(row["channel"])
    only = {place: channels.pop() for place, channels in served.items() if len(channels) == 1}
    return [
        row | {"channel": row["channel"] or only.get(place_named(row[FILE], folder), "")}
        for row in rows
    ]


def _brief_names(rows: Sequence[Row], folder: Path) -> list[str]:
    paths = [(folder / row[FILE]).resolve() for row in rows]
    repeats = Counter(path.name for path in set(paths))
    return [p.name if repeats[p.name] == 1 else f"{p.parent.name}/{p.name}" for p in paths]


def with_tubes(record: Record[TubeRecord], tubes: Iterable[TubeRecord]) -> Record[TubeRecord]:
    """Add tubes after the others, with the gates and compensation that those have."""
    included = [tube for tube in record.specimens if tube.state != "excluded"]
    gates, matrices = included[0].gates if included else (), {tube.spillover for tube in included}
    spillover = matrices.pop() if len(matrices) == 1 else None
    last = max((tube.row for tube in record.specimens), default=-1)
    for row, tube in enumerate(tubes, last + 1):
        name = named_apart(tube.name, record.by_name)
        shared = replace(tube, gates=gates, spillover=tube.spillover or spillover)
        record = with_added(record, [replace(shared, name=name, row=row)])
    return record


def following(record: Record[TubeRecord], listed: Sequence[TubeRecord]) -> Record[TubeRecord]:
    """Bring a study into line with the tubes that its sheet now lists.

    Hand work stays, and so does a cell that was typed in the panel, until the sheet changes it.
    """
    earlier = {tube.name: earlier_self(record, tube) for tube in listed}
    new = [tube for tube in listed if earlier[tube.name] is None]
    in_order = sorted(with_tubes(record, new).specimens, key=lambda tube: tube.row)
    added = iter(in_order[len(record.specimens) :])
    tubes = [_updated(earlier[tube.name] or next(added), tube) for tube in listed]
    taken = [tube.name for tube in tubes]
    for tube in in_order[: len(record.specimens)]:
        if not tube.from_names:  # It was added in the panel.
            tubes.append(replace(tube, name=named_apart(tube.name, taken), row=len(tubes)))
            taken.append(tubes[-1].name)
    return record.with_specimens(tubes)


def earlier_self(record: Record[TubeRecord], tube: TubeRecord) -> TubeRecord | None:
    """Return the study's record of a tube that its sheet lists, if it has one."""
    earlier = record.by_name.get(tube.name)
    is_same = earlier and earlier.from_names and earlier.place(FILE) == tube.place(FILE)
    return earlier if is_same else None


def _updated(old: TubeRecord, new: TubeRecord) -> TubeRecord:
    said, says = old.from_names, new.from_names
    changed = {c: says.get(c, "") for c in said | says if says.get(c, "") != said.get(c, "")}
    if "channel" in changed:
        changed |= {"bead_levels": says.get("bead_levels", "")}
    if "bead_levels" in changed:
        changed |= {"unused_levels": says.get("unused_levels", "")}
    tube = old.with_row({c: text for c, text in changed.items() if c not in FILE_COLUMNS}, Path())
    for role in FILE_COLUMNS:
        if role in changed or old.cell(role) == new.cell(role):
            tube = tube.with_file(role, new.cell(role), new.place(role))
    return replace(tube, name=new.name, row=new.row, from_names=says)


def folder_of(record: Record[TubeRecord], tube: TubeRecord) -> Path:
    """Return the folder from which a tube's row names files: its sheet's, or else its own."""
    return (record.source or tube.files[FILE].path).parent


def name_in_sheet(record: Record[TubeRecord], tube: TubeRecord, path: Path) -> str:
    """Name a file as it would be typed in a tube's row."""
    folder = folder_of(record, tube)
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def sheet_table(tubes: Sequence[TubeRecord]) -> pd.DataFrame:
    """Return a row for each tube, with the standard columns and any others that are in use."""
    labels = (column for tube in tubes for column in tube.labels)
    further = [c for c in (*FURTHER_COLUMNS, *labels) if any(tube.cell(c) for tube in tubes)]
    columns = list(dict.fromkeys([*COLUMNS, *further]))
    return pd.DataFrame([[tube.cell(c) for c in columns] for tube in tubes], columns=columns)
