"""From tables, layers and masks to the groups that are compared."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.base.text import count_of
from punctum.fish.comparison.cohort import LABELS, SEEN, Cohort, text_labels
from punctum.fish.comparison.settings import AlignSettings, ColumnSettings
from punctum.fish.placement import align, body_pixels
from punctum.fish.template import Template, default_template
from punctum.io.images import read_image
from punctum.io.points import read_points
from punctum.spatial.points import Points, as_yx
from punctum.store.sheet import folded
from punctum.study.fish.compare.exported import LARVAE_FILE, colours_in, is_denied, larvae_beside
from punctum.study.output import Output

_ID = r"(id|no|nr|num|number|name)?"
# Headings are matched in lower case with only their letters, and the first pattern to match wins.
HEADINGS = {
    "group": ("group" + _ID, "cellline|condition|treatment"),
    "experiment": ("experiment" + _ID, "(exp|batch|clutch)" + _ID),
    "time_point": ("timepoint", "time|day|dpi|hpi|dpf|hpf"),
    "fish": ("fish" + _ID, "(larvae?|embryo|animal|zebrafish)" + _ID, "image" + _ID),
}
MAYBE_LARVA = "(sample|specimen|subject|individual|well|replicate|file|label|)" + _ID
NO_LARVA = "region|organ|site|source|kind|type|class|colou?r|channel|hotspot|included|shapetype"
NO_COLUMN = "none"
ALIGNED = "Points were brought from their own template by its snout and tail, given by hand."
PASSED_OVER = {
    "included": "marked not included",
    "metastasis": "marked as no metastases, like the foci in a study's injection region",
}
"""The columns that can take a row out."""
TEMPLATE_COLUMNS = [["template_y", "template_x"], ["template_y_px", "template_x_px"]]


@dataclass(frozen=True)
class Source:
    """Foci with their labels, the larvae if those with no foci are known too, and the template.

    ``site`` is the ``(y, x)`` of the injection, if it is known. ``methods`` says how the foci
    came to be there.
    """

    foci: pd.DataFrame
    larvae: pd.DataFrame | None
    template: Template
    site: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    methods: str = ""

    @classmethod
    def from_tables(
        cls, tables: Mapping[str, pd.DataFrame], columns: ColumnSettings | None = None
    ) -> Self:
        """Join named tables of points. One with no group column is a group of that name."""
        if not tables:
            raise TooFewError("There are no points to compare. Choose tables or Points layers.")
        read = {n: _read(n, t, columns or ColumnSettings()) for n, t in tables.items()}
        listed = {n: own.foci if own.larvae is None else own.larvae for n, own in read.items()}
        _refuse_shared_names(listed)
        foci = pd.concat([own.foci for own in read.values()], ignore_index=True)
        larvae = pd.concat(listed.values(), ignore_index=True)
        spellings = larvae["group"].groupby(larvae["group"].map(folded)).first()
        for table in (foci, larvae):
            table["group"] = table["group"].map(folded).map(spellings)
        return cls(
            foci,
            None if all(own.larvae is None for own in read.values()) else larvae,
            default_template(),
            notes=tuple(dict.fromkeys(note for own in read.values() for note in own.notes)),
            files=tuple(file for own in read.values() for file in own.files),
        )

    def relabelled(self, columns: ColumnSettings) -> Self:
        """Take a study's groups, or its larvae's names, from other columns of its larvae."""
        if self.larvae is None or columns == ColumnSettings():
            return self
        images = self.larvae["image"].to_numpy()
        labels = _labels("The study", self.larvae, columns).set_axis(images)
        larvae, foci = (
            table.assign(**labels.loc[table["image"]].set_axis(table.index))
            for table in (self.larvae, self.foci)
        )
        return replace(self, larvae=larvae, foci=foci)

    def placed(self, mask: NDArray[np.bool_] | None, ends: AlignSettings) -> Self:
        """Account for points made on another template, given by its mask or by its two ends."""
        if mask is not None and ends.snout_x is not None:
            raise InputError("Give either a mask, or a snout and a tail, but not both.")
        if mask is not None:
            return replace(self, template=Template.from_mask(mask))
        y, x = aligned(self.foci, ends, self.template).T
        methods = self.methods if ends.snout_x is None else f"{self.methods} {ALIGNED}".strip()
        return replace(self, foci=self.foci.assign(y=y, x=x), methods=methods)

    def credited(self, output: Output) -> Output:
        """Tell a comparison of these foci which files and which methods they came from."""
        methods = f"{self.methods}\n\n{output.methods}".strip()
        return replace(output, inputs=self.files, methods=methods)

    def cohort(self, time_point: str | None = None) -> Cohort:
        """Take the larvae of one time point."""
        cohort = Cohort.from_table(self.foci, self.larvae, self.template, time_point)
        return replace(cohort, notes=self.notes + cohort.notes)


def aligned(points: Points, ends: AlignSettings, template: Template) -> NDArray[np.float64]:
    """Bring points onto ``template``, if ``ends`` say that they were made on another."""
    if ends.snout_x is None:
        return as_yx(points)
    snout, tail = np.reshape(np.array(ends.ends), (2, 2))
    return align(points, snout, tail, template, belly_up=ends.belly_up)


def read_tables(paths: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """Read tables of points, named by their files, or by folder and file where names repeat."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same table is given twice.")
    stems = [path.stem for path in paths]
    names = [str(p) if stems.count(p.stem) > 1 else p.stem for p in paths]
    tables = [read_points(path) for path in paths]
    for table, path in zip(tables, paths, strict=True):
        table.attrs["file"] = path
    return dict(zip(names, tables, strict=True))


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Read a picture of a template's body."""
    return mask_from(read_image(path).plane(), path.name)


def mask_from(picture: ArrayLike, name: str) -> NDArray[np.bool_]:
    """Take the body from a picture, naming the picture if there is none."""
    try:
        return body_pixels(picture)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _read(name: str, table: pd.DataFrame, columns: ColumnSettings) -> Source:
    """Take the rows of one table that count. A study's export brings its larvae with it."""
    path, notes = table.attrs.get("file"), list(table.attrs.get("notes", ()))
    files = [path] if path else []
    for pattern, why in PASSED_OVER.items():
        for heading in _matching(table, pattern):
            if (denied := is_denied(table[heading])).any():
                notes.append(f"Passed over in {name}, as {why}: {count_of(denied.sum(), 'row')}.")
            table = table[~denied]
    larvae = larvae_beside(path, table) if path else None
    if colours := colours_in(table if larvae is None else larvae):
        notes.append(f"Passed over in {name}: the foci of other colours than {colours[0]}.")
        table = table[table["colour"] == colours[0]]
        larvae = None if larvae is None else larvae[larvae["colour"] == colours[0]]
    if table.empty:
        raise TooFewError(f"{name} has no foci, so there is no pattern to compare.")
    if larvae is None or _is_none(columns.larva_column) or not _has_columns(larvae, columns):
        foci, larvae = _named_group(name, _labels(name, table, columns)), None
        if (foci["fish"] != "").any():
            notes.append("A larva with no foci has no row among the points, and is not counted.")
    else:
        labels = _named_group(name, _labels(name, larvae, columns)).set_axis(larvae["image"])
        foci = labels.loc[table["image"]].reset_index(drop=True)
        larvae = labels.assign(**larvae.set_index("image")[list(SEEN)])
        files.append(path.with_name(LARVAE_FILE))
        notes.append(f"The larvae, also those with no foci, are those of {LARVAE_FILE}.")
    # A table of foci in their images has their places on the template beside those.
    place = next((pair for pair in TEMPLATE_COLUMNS if set(pair) <= set(table)), ["y", "x"])
    y, x = as_yx(table[place].to_numpy()).T
    return Source(foci.assign(y=y, x=x), larvae, default_template(), None, (*notes,), (*files,))


def _has_columns(table: pd.DataFrame, columns: ColumnSettings) -> bool:
    chosen = (columns.larva_column, columns.group_column)
    headings = {str(heading).casefold() for heading in table}
    return all(name.casefold() in headings for name in chosen if name and not _is_none(name))


def _named_group(name: str, labels: pd.DataFrame) -> pd.DataFrame:
    return labels.assign(group=name) if (labels["group"] == "").all() else labels


def _labels(name: str, table: pd.DataFrame, columns: ColumnSettings) -> pd.DataFrame:
    """Return each row's ``LABELS``. A column that gives the groups gives no other label."""
    chosen = {"fish": columns.larva_column, "group": columns.group_column}
    found = {label: _heading(name, table, label, chosen.get(label)) for label in LABELS}
    if found["fish"] is None and not _is_none(columns.larva_column):
        _ask_for_larvae(name, table.drop(columns=[h for h in found.values() if h is not None]))
    used = {k: v for k, v in found.items() if v and (k == "group" or v != found["group"])}
    labels = text_labels(pd.DataFrame({k: table[v] for k, v in used.items()}, table.index))
    if columns.group_column and "fish" in used:
        # Larvae are numbered within their usual groups, so two that now meet may share a name.
        for heading in _matching(table, "|".join(HEADINGS["group"])):
            if heading not in used.values() and table[heading].nunique() > 1:
                within = table[heading].astype(str).to_numpy() + "/" + labels["fish"]
                labels["fish"] = within.where(labels["fish"] != "", "")
    return labels


def _matching(table: pd.DataFrame, pattern: str) -> list[str]:
    return [h for h in table if re.fullmatch(pattern, re.sub("[^a-z]", "", str(h).lower()))]


def _heading(name: str, table: pd.DataFrame, label: str, chosen: str | None) -> str | None:
    if _is_none(chosen):
        return None
    if chosen:
        matches = [h for h in table.columns if str(h).casefold() == chosen.casefold()]
        if not matches:
            raise InputError(f"{name} has no column '{chosen}', but has {list(table.columns)}.")
        return matches[0]
    for pattern in HEADINGS[label]:
        matches = _matching(table, pattern)
        if len(matches) > 1:
            raise InputError(
                f"{name}: the columns {' and '.join(map(repr, matches))} could each be its "
                f"'{label}'. Give the right one that heading."
            )
        if matches:
            return matches[0]
    return None


def _is_none(column: str | None) -> bool:
    return (column or "").casefold() == NO_COLUMN


def _ask_for_larvae(name: str, others: pd.DataFrame) -> None:
    """Ask about a likely column, since shuffling the foci of larvae finds false differences."""
    for heading, column in others.items():
        letters = re.sub("[^a-z]", "", str(heading).lower())
        is_name = re.fullmatch(MAYBE_LARVA, letters) or (
            column.dtype.kind == "O" and not re.fullmatch(NO_LARVA, letters)
        )
        if is_name and 1 < column.nunique() < len(column):
            raise InputError(
                f"{name}: does the column '{heading}' name the larvae? If so, give it as the Larva "
                f"column (--larva-column). If the foci have no larvae, give '{NO_COLUMN}' there."
            )


def _refuse_shared_names(tables: Mapping[str, pd.DataFrame]) -> None:
    """Larvae of one name in two tables might be one larva or two, and a test must know which."""
    named = {name: t.loc[t["fish"] != "", LABELS].drop_duplicates() for name, t in tables.items()}
    larvae = pd.concat(named)
    repeats = larvae[larvae.duplicated(keep=False)]
    if len(repeats):
        first = repeats.iloc[0]
        where = repeats[(repeats == first).all(axis=1)].index.get_level_values(0)
        raise InputError(
            f"The larva '{first['fish']}' of {first['group']} is in {' and '.join(where[:2])}. "
            "If these are two larvae, add an 'experiment' column or rename one."
        )
