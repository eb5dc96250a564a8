"""Copying in points and outlines that were marked elsewhere, and keeping up with their files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.alignment import Reading
from punctum.io.images import read_image
from punctum.io.marked import read_marks, read_one_image
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.spatial.corrections import from_marked
from punctum.store.keys import digest, key_of
from punctum.store.links import IMAGE, MARKED, OUTLINES, Link
from punctum.store.points import NO_POINTS
from punctum.store.specimen import (
    Copied,
    S,
    Specimen,
    StudySettings,
    Vertices,
    as_vertices,
    places_key,
)

_REGION_NAME = re.compile(r".*[\s_.\-]regions?", re.IGNORECASE)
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
        if MARKED in files and (self.settings.point_files or not specimen.images):
            specimen = self._with_points(specimen, files[MARKED])
            self.notes.extend(specimen.imported_points.notes if specimen.imported_points else ())
        elif MARKED in specimen.files:
            specimen = self._without_points(specimen)
        if OUTLINES in files:
            return self._with_outlines(specimen, files[OUTLINES])
        return self._without_outlines(specimen) if OUTLINES in specimen.files else specimen

    def _with_points(self, specimen: S, path: Path) -> S:
        is_new = MARKED not in specimen.files
        if is_new and (specimen.points_are_corrected or specimen.state == "reviewed"):
            self.notes.append(f"{path.name} is not used: {specimen.name} has its own points.")
            return specimen
        link, earlier = Link.to(path), specimen.imported_points
        linked = replace(specimen, files=specimen.files | {MARKED: link})
        inputs = self._inputs_key(specimen, link)
        if earlier and earlier.inputs == inputs and not is_new:
            return linked
        points = self._read_points(specimen, path)
        table, size = from_marked(points), points.attrs.get("pixel_size_nm")
        copied = Copied(inputs, places_key(table), points.attrs["turn"], points.attrs["notes"])
        linked = replace(linked, imported_points=copied)
        if earlier and earlier.result == places_key(table) and not is_new:
            return linked
        if specimen.points_are_corrected:
            self._refuse(f"{path.name} now gives other points, but the old ones were corrected.")
            return linked
        recorded = specimen.recorded_pixel_size_nm or size
        linked = replace(linked.in_state("detected"), recorded_pixel_size_nm=recorded)
        return linked.with_points(table).calibrated(self.settings.to_dict())

    def _without_points(self, specimen: S) -> S:
        """Give an image back to detection. The corrections of its imported points stay."""
        link, unlinked = specimen.files[MARKED], _unlinked(specimen, MARKED)
        released = replace(unlinked.in_state("new"), imported_points=None, detected=None)
        if not specimen.points_are_corrected:
            return replace(released, point_table=NO_POINTS)
        if fault := link.fault():
            self._refuse(f"{link.path.name} {fault}, but its points were corrected.")
            return unlinked
        columns, points = ["id", "y", "x", "source"], specimen.points
        turn = specimen.imported_points.turn if specimen.imported_points else ""
        as_before = self.settings.to_dict() | {"turn": turn or None, "check_points": False}
        importer = replace(self, settings=ImportSettings.from_dict(as_before))
        table = from_marked(importer._read_points(specimen, link.path))
        as_imported = pd.MultiIndex.from_frame(table[columns])
        return released.with_points(points[~points.set_index(columns).index.isin(as_imported)])

    def _with_outlines(self, specimen: S, path: Path) -> S:
        link, earlier = Link.to(path), specimen.files.get(OUTLINES)
        if earlier is None and specimen.outlines_are_drawn:
            self.notes.append(f"{path.name} is not used: {specimen.name} has its own region.")
            return specimen
        linked = replace(specimen, files=specimen.files | {OUTLINES: link})
        inputs, imported = self._inputs_key(specimen, link), specimen.imported_outlines
        if imported and imported.inputs == inputs:
            return linked
        regions, lines = self._read_outlines(specimen, path)
        linked = replace(linked, imported_outlines=Copied(inputs, key_of(regions, lines)))
        if imported:
            gives_the_same = imported.result == key_of(regions, lines)
        else:
            gives_the_same = earlier is not None and earlier.content == link.content
        if gives_the_same:
            return linked
        if specimen.outlines_are_drawn:
            self._refuse(f"{path.name} now gives other outlines, but the old ones were edited.")
            return linked
        return replace(linked, regions=regions, lines=lines)

    def _without_outlines(self, specimen: S) -> S:
        unlinked = replace(_unlinked(specimen, OUTLINES), imported_outlines=None)
        if not specimen.outlines_are_drawn:
            return replace(unlinked, regions=(), lines=())
        self._refuse(f"{specimen.files[OUTLINES].path.name} is gone, but its outlines were edited.")
        return unlinked

    def _refuse(self, cause: str) -> None:
        if not self.keep_hand_work:
            raise InputError(
                f"{cause} Restore the file, or press {KEEP_MY_WORK} (--accept-changed)."
            )

    def _inputs_key(self, specimen: Specimen, link: Link) -> str:
        frame = [link.crc32, specimen.shape, specimen.pixel_size_nm]
        turn = [self.settings.turn] if self.settings.turn else []
        return digest(repr([*frame, self.settings.unit, self.settings.columns(), *turn]))

    def _read_points(self, specimen: Specimen, path: Path) -> pd.DataFrame:
        image = specimen.image_paths.get(IMAGE) if self.settings.check_points else None
        pixels = None if image is None else read_image(image).plane()
        return read_marks(path, self.settings, specimen.pixel_size_nm, specimen.shape, pixels)

    def _read_outlines(
        self, specimen: Specimen, path: Path
    ) -> tuple[tuple[Vertices, ...], tuple[Vertices, ...]]:
        if path.suffix.lower() in ROI_SUFFIXES:
            rois = read_rois(path)
            regions, lines = rois.regions, rois.lines
        else:
            corners = read_one_image(path, self.settings, specimen.pixel_size_nm, specimen.shape)
            regions, lines = [corners[["y", "x"]].to_numpy()], []
        turn = outlines_turn(specimen, path, self.settings)
        return (
            as_vertices(turn.applied(ring, specimen.shape, None) for ring in regions),
            as_vertices(turn.applied(line, specimen.shape, None) for line in lines),
        )


def outlines_turn(specimen: Specimen, path: Path, settings: ImportSettings) -> Reading:
    """Return how a file's outlines are turned: as the points were, if drawn on the same view."""
    turn = specimen.imported_points.turn if specimen.imported_points else settings.turn or ""
    endings = {role: link.path.suffix.lower() for role, link in specimen.files.items()}
    # ImageJ's Invert Y changes only its tables. Its upside-down MRC view changes selections too.
    flipped_view = endings.get(IMAGE) in (".mrc", ".map") or endings.get(MARKED) in ROI_SUFFIXES
    is_table = path.suffix.lower() not in ROI_SUFFIXES
    return Reading(turn=turn if is_table or flipped_view else "")


def with_imported(specimen: S, points: pd.DataFrame, settings: StudySettings) -> S:
    """Replace a specimen's points by some that the user picked a file of, which is not followed."""
    table = from_marked(points)
    recorded = specimen.recorded_pixel_size_nm or points.attrs.get("pixel_size_nm")
    imported = replace(
        _unlinked(specimen, MARKED).in_state("detected"),
        imported_points=Copied("", places_key(table), points.attrs.get("turn", "")),
        recorded_pixel_size_nm=recorded,
    )
    return imported.with_points(table).calibrated(settings)


def open_to_detection(specimen: S) -> S:
    """Make a specimen's imported points its own hand work, so that detection adds to them."""
    return replace(_unlinked(specimen, MARKED), imported_points=None)


def may_be_outlines(path: Path) -> bool:
    """Say whether a file's name leaves open that it holds outlines."""
    return path.suffix.lower() in ROI_SUFFIXES or bool(_REGION_NAME.fullmatch(path.stem))


def by_role(paths: Iterable[Path]) -> dict[str, Path]:
    """Tell one specimen's file of points from its file of outlines. One file may be both."""
    roles = defaultdict(list)
    for path in sorted(paths, key=may_be_outlines):
        if path.suffix.lower() not in ROI_SUFFIXES:
            roles[OUTLINES if may_be_outlines(path) else MARKED].append(path)
            continue
        rois = read_rois(path)
        # ImageJ users often save the same points both as a table and as selections.
        if len(rois.points) and all(map(may_be_outlines, roles[MARKED])):
            roles[MARKED].append(path)
        if rois.regions or rois.lines:
            roles[OUTLINES].append(path)
    for rivals in roles.values():
        if len(rivals) > 1:
            names = " and ".join(path.name for path in rivals)
            raise InputError(f"{names} all belong to it. Join them, or keep only one.")
    return {role: files[0] for role, files in roles.items() if files}


def _unlinked(specimen: S, role: str) -> S:
    return replace(specimen, files={r: link for r, link in specimen.files.items() if r != role})
