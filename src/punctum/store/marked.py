"""Copying in points and outlines that were marked elsewhere, and keeping up with their files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.base.units import size_in
from punctum.io.images import IMAGE_SUFFIXES, read_image
from punctum.io.marked import read_marks
from punctum.io.points import CLASS_COLUMN
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.spatial.corrections import from_marked
from punctum.store.keys import digest
from punctum.store.links import IMAGE, MARKED, OUTLINES, Link, in_role
from punctum.store.points import NO_POINTS
from punctum.store.regions import with_outlines_from, without_outlines
from punctum.store.specimen import (
    Copied,
    S,
    Specimen,
    StudySettings,
    places_key,
)

_REGION_NAME = re.compile(r".*[\s_.\-](regions?|masks?)", re.IGNORECASE)
KEEP_MY_WORK = "Keep my work"
"""The button that does what --accept-changed does."""


@dataclass(frozen=True)
class Importer:
    """Where a file and the hand work on it have both changed, ``keep_hand_work`` settles it."""

    settings: ImportSettings
    keep_hand_work: bool
    notes: list[str]

    def brought_up_to_date(self, specimen: S, files: dict[str, Path]) -> S:
        """Give a specimen what its files of points and of outlines, by role, now hold."""
        marked, outlines = in_role(files, MARKED), in_role(files, OUTLINES)
        if marked and (self.settings.point_files or not specimen.images):
            specimen = self._with_points(specimen, marked)
            self.notes.extend(specimen.imported_points.notes if specimen.imported_points else ())
        elif MARKED in specimen.files:
            specimen = self._without_points(specimen)
        if outlines:
            return self._with_outlines(specimen, outlines)
        return self._without_outlines(specimen) if OUTLINES in specimen.files else specimen

    def _with_points(self, specimen: S, paths: dict[str, Path]) -> S:
        is_new, named = MARKED not in specimen.files, _names(paths.values())
        if is_new and (specimen.points_are_corrected or specimen.state == "reviewed"):
            self.notes.append(f"{named} is not used: {specimen.name} has its own points.")
            return specimen
        links, earlier = {r: Link.to(p) for r, p in paths.items()}, specimen.imported_points
        linked = replace(specimen, files=_unlinked(specimen, MARKED).files | links)
        inputs = self._inputs_key(specimen, links.values())
        if earlier and earlier.inputs == inputs and not is_new:
            return linked
        points = self._read_points(specimen, list(paths.values()))
        table, size = from_marked(points), points.attrs.get("pixel_size_nm")
        copied = Copied(inputs, places_key(table), points.attrs["turn"], points.attrs["notes"])
        linked = replace(linked, imported_points=copied)
        if earlier and earlier.result == places_key(table) and not is_new:
            return linked
        if specimen.points_are_corrected:
            self._refuse(f"{named} now gives other points, but the old ones were corrected.")
            return linked
        recorded = specimen.recorded_pixel_size_nm or size
        linked = replace(linked.in_state("detected"), recorded_pixel_size_nm=recorded)
        return linked.with_points(table).calibrated(self.settings.to_dict())

    def _without_points(self, specimen: S) -> S:
        """Give an image back to detection. The corrections of its imported points stay."""
        links, unlinked = in_role(specimen.files, MARKED).values(), _unlinked(specimen, MARKED)
        released = replace(unlinked.in_state("new"), imported_points=None, detected=None)
        if not specimen.points_are_corrected:
            return replace(released, point_table=NO_POINTS)
        for link in links:
            if fault := link.fault():
                self._refuse(f"{link.path.name} {fault}, but its points were corrected.")
                return unlinked
        columns, points = ["id", "y", "x", "source"], specimen.points
        turn = specimen.imported_points.turn if specimen.imported_points else ""
        as_before = self.settings.to_dict() | {"turn": turn or None, "check_points": False}
        importer = replace(self, settings=ImportSettings.from_dict(as_before))
        table = from_marked(importer._read_points(specimen, [link.path for link in links]))
        as_imported = pd.MultiIndex.from_frame(table[columns])
        return released.with_points(points[~points.set_index(columns).index.isin(as_imported)])

    def _with_outlines(self, specimen: S, paths: dict[str, Path]) -> S:
        links, named = {r: Link.to(p) for r, p in paths.items()}, _names(paths.values())
        earlier = specimen.files.get(OUTLINES)
        if earlier is None and specimen.outlines_are_drawn:
            self.notes.append(f"{named} is not used: {specimen.name} has its own region.")
            return specimen
        linked = replace(specimen, files=_unlinked(specimen, OUTLINES).files | links)
        inputs, imported = self._inputs_key(specimen, links.values()), specimen.imported_outlines
        if imported and imported.inputs == inputs:
            return linked
        read = without_outlines(linked)
        for path in paths.values():
            read = with_outlines_from(read, path, self.settings)
        copied = Copied(inputs, read.outlines_key())
        linked = replace(linked, imported_outlines=copied)
        if imported:
            gives_the_same = imported.result == copied.result
        else:
            gives_the_same = earlier is not None and earlier.content == links[OUTLINES].content
        if gives_the_same:
            return linked
        if specimen.outlines_are_drawn:
            self._refuse(f"{named} now gives other outlines, but the old ones were edited.")
            return linked
        return replace(read, imported_outlines=copied)

    def _without_outlines(self, specimen: S) -> S:
        unlinked = replace(_unlinked(specimen, OUTLINES), imported_outlines=None)
        if not specimen.outlines_are_drawn:
            return without_outlines(unlinked)
        self._refuse(f"{specimen.files[OUTLINES].path.name} is gone, but its outlines were edited.")
        return unlinked

    def _refuse(self, cause: str) -> None:
        if not self.keep_hand_work:
            raise InputError(
                f"{cause} Restore the file, or press {KEEP_MY_WORK} (--accept-changed)."
            )

    def _inputs_key(self, specimen: Specimen, links: Iterable[Link]) -> str:
        frame = ["".join(link.crc32 for link in links), specimen.shape, specimen.pixel_size_nm]
        turn = [self.settings.turn] if self.settings.turn else []
        return digest(repr([*frame, self.settings.unit, self.settings.columns(), *turn]))

    def _read_points(self, specimen: Specimen, paths: list[Path]) -> pd.DataFrame:
        """Read a file of points, or one for each size."""
        image = specimen.image_paths.get(IMAGE) if self.settings.check_points else None
        pixels = None if image is None else read_image(image).plane()
        tables = [
            read_marks(path, self.settings, specimen.pixel_size_nm, specimen.shape, pixels)
            for path in paths
        ]
        name = specimen.name if specimen.images or len(paths) == 1 else ""
        points = pd.concat(map(with_size, tables, (size_of_marks(p, name) for p in paths)))
        notes = tuple(note for table in tables for note in table.attrs["notes"])
        points.attrs = tables[0].attrs | {"notes": notes}
        return points


def size_of_marks(path: Path, image: str) -> str | None:
    """Return the size of gold in a file's name, unless that is only part of its image's name."""
    return size_in(path.stem.casefold().replace(Path(image).stem.casefold(), ""))


def with_size(points: pd.DataFrame, size: str | None) -> pd.DataFrame:
    """Give points the size that their file is named for, as their class."""
    return points if size is None else points.assign(**{CLASS_COLUMN: size})


def with_imported(specimen: S, points: pd.DataFrame, settings: StudySettings) -> S:
    """Replace a specimen's points by some that the user picked a file of, which is not followed.

    If they are of one size, the points that came from files of other sizes stay.
    """
    table = from_marked(points)
    if len(others := of_other_sizes(specimen, points)):
        table = pd.concat([others, table.assign(id=table["id"] + others["id"].max())])
        table = table.reset_index(drop=True)
    recorded = specimen.recorded_pixel_size_nm or points.attrs.get("pixel_size_nm")
    imported = replace(
        _unlinked(specimen, MARKED).in_state("detected"),
        imported_points=Copied("", places_key(table), points.attrs.get("turn", "")),
        recorded_pixel_size_nm=recorded,
    )
    return imported.with_points(table).calibrated(settings)


def of_other_sizes(specimen: Specimen, points: pd.DataFrame) -> pd.DataFrame:
    """Return what a specimen keeps when points of one size join those of other sizes."""
    own = specimen.points
    sizes = set(points[CLASS_COLUMN].map(str).map(size_in)) if CLASS_COLUMN in points else {None}
    if None in sizes or not specimen.imported_points or CLASS_COLUMN not in own:
        return own[:0]
    return own[~own[CLASS_COLUMN].map(str).map(size_in).isin(sizes)]


def open_to_detection(specimen: S) -> S:
    """Make a specimen's imported points its own hand work, so that detection adds to them."""
    return replace(_unlinked(specimen, MARKED), imported_points=None)


def may_be_outlines(path: Path) -> bool:
    """Say whether a file's name leaves open that it holds outlines."""
    return path.suffix.lower() in ROI_SUFFIXES or bool(_REGION_NAME.fullmatch(path.stem))


def by_role(paths: Iterable[Path]) -> dict[str, Path]:
    """Tell one specimen's files of points from its files of outlines. One file may be both.

    There may be a file of points for each size, and a mask for each compartment.
    """
    tables: list[Path] = []
    outlines: list[Path] = []
    selections = []
    for path in paths:
        if path.suffix.lower() not in ROI_SUFFIXES:
            (outlines if may_be_outlines(path) else tables).append(path)
            continue
        rois = read_rois(path)
        if len(rois.points):
            selections.append(path)
        if rois.regions or rois.lines:
            outlines.append(path)
    # ImageJ users often save the same points both as a table and as selections.
    sizes = {size_in(path.stem) for path in tables}
    if None not in sizes:
        taken = sizes | {None} if sizes else set()
        tables += [path for path in selections if size_in(path.stem) not in taken]
    sizes = {size_in(path.stem) for path in tables} - {None}
    are_masks = all(path.name.lower().endswith(IMAGE_SUFFIXES) for path in outlines)
    for rivals, may_be_several in ((tables, len(sizes) == len(tables)), (outlines, are_masks)):
        if len(rivals) > 1 and not may_be_several:
            raise InputError(f"{_names(rivals)} all belong to it. Join them, or keep only one.")
    return {
        role if number == 1 else f"{role} {number}": path
        for role, files in ((MARKED, tables), (OUTLINES, outlines))
        for number, path in enumerate(files, 1)
    }


def _names(paths: Iterable[Path]) -> str:
    return " and ".join(path.name for path in paths)


def _unlinked(specimen: S, role: str) -> S:
    gone = in_role(specimen.files, role)
    return replace(specimen, files={r: link for r, link in specimen.files.items() if r not in gone})
