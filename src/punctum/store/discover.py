"""Bring a study's specimens into line with its files, as they have been added, moved or changed."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.io.columns import AmbiguousColumnsError, NoCoordinatesError
from punctum.io.images import ImageInfo, read_image_info
from punctum.io.marked import frame_for
from punctum.io.settings import ImportSettings
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.links import MARKED, OUTLINES, Link, absolute, in_role
from punctum.store.listing import unused_name
from punctum.store.marked import KEEP_MY_WORK, Importer, by_role
from punctum.store.points import NO_POINTS
from punctum.store.record import Record
from punctum.store.selection import EXCLUDE
from punctum.store.sharing import named_after, numbered
from punctum.store.sheet import with_names
from punctum.store.specimen import S, Specimen, StudySettings
from punctum.store.study import with_added

_PROSE_NAME = re.compile(r"read.?me|notes?|licen[cs]e|log|.*(scalar|scale|metadata)", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """One specimen's files. ``marks`` hold points or outlines, and ``sheet`` is what names say."""

    name: str
    images: dict[str, Path]
    marks: tuple[Path, ...] = ()
    sheet: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, specimen: Specimen) -> "Found":
        """Return a specimen's own files, for a look that has no folder to go by."""
        marks = (link.path for link in in_role(specimen.files, MARKED, OUTLINES).values())
        present = tuple(path for path in dict.fromkeys(marks) if path.exists())
        return cls(specimen.image_name, specimen.image_paths, present, specimen.from_names)


@dataclass(frozen=True)
class _Seen:
    """Found files with their content. ``own`` are the images or, with none, the file of points."""

    found: Found
    own: dict[str, Link]


@dataclass(frozen=True)
class Look(Generic[S]):
    """One look at a study's files. ``accept_changed`` keeps the hand work on changed files."""

    record: Record[S]
    specimen_type: type[S]
    findings: Findings
    accept_changed: bool = False
    _headers: dict[Path, ImageInfo] = field(default_factory=dict, init=False)

    def at_folder(self, source: Path, found: Sequence[Found], progress: Progress) -> Record[S]:
        """Return the record with a specimen for each thing found. Hand work follows its pixels."""
        seen = self._seen(found, progress)
        in_image = defaultdict(list)
        for held in self.record.specimens:
            in_image[held.image_name].append(held)
        earlier = _matches(seen, [_most_worked_on(each) for each in in_image.values()])
        self._refuse_other_experiment(source, seen, earlier)
        has_images = any(item.images for item in found)
        known, new, ruled_out = [], [], _excluded_contents(self.record.specimens)
        for done, item in enumerate(seen):
            progress(0.7 + 0.3 * done / len(seen), f"Reading {item.found.name}")
            if (old := earlier.get(item.found.name)) is not None:
                known += self._all_followed(in_image[old.image_name], item)
            elif (specimen := self._started(item, has_images)) is not None:
                new.append(specimen.excluded() if _contents(item.own) in ruled_out else specimen)
        names, matched = {s.name for s in (*known, *new)}, {s.image_name for s in earlier.values()}
        unmatched = (s for s in self.record.specimens if s.image_name not in matched)
        for specimen in self._left_over(unmatched):
            known.append(replace(specimen, name=unused_name(specimen.name, names)))
            names.add(known[-1].name)
        return with_added(replace(self.record, source=source).with_specimens(known), new)

    def at_own_files(self) -> Record[S]:
        """Return the record with each specimen up to date with the files that it has."""
        return self.record.with_specimens(map(self.on_its_own, self.record.specimens))

    def on_its_own(self, specimen: S) -> S:
        """Return one specimen, up to date with the files that it has."""
        try:
            own = {role: link.renewed() for role, link in _own_files(specimen).items()}
        except OSError:
            return specimen  # Its links tell that it gives no result.
        return self._followed(specimen, _Seen(Found.of(specimen), own)) if own else specimen

    def _seen(self, found: Sequence[Found], progress: Progress) -> list[_Seen]:
        known = (link for s in self.record.specimens for link in s.files.values())
        # Of two links to one file, the one that the user chose must stay so.
        links = {link.address: link for link in sorted(known, key=lambda link: link.chosen)}
        seen = []
        for done, item in enumerate(found):
            progress(0.7 * done / len(found), f"Looking at {item.name}")
            paths = {r: absolute(p) for r, p in (item.images or {MARKED: item.marks[0]}).items()}
            try:
                if item.images and links.keys().isdisjoint(paths.values()):
                    for path in paths.values():  # Refuse by the header, before all of it is read.
                        self._header(path)
                own = {
                    r: links[p].renewed() if p in links else Link.to(p) for r, p in paths.items()
                }
            except (ValueError, OSError) as error:
                self.findings.problems.append(problem_of(item.name, error))
            else:
                seen.append(_Seen(item, own))
        return seen

    def _header(self, address: Path) -> ImageInfo:
        if address not in self._headers:
            self._headers[address] = read_image_info(address)
        return self._headers[address]

    def _refuse_other_experiment(
        self, source: Path, seen: list[_Seen], earlier: dict[str, S]
    ) -> None:
        """Refuse a folder that holds none of the study's files, nor a copy of any."""
        links = [link for specimen in self.record.specimens for link in specimen.files.values()]
        if not links or any(link.path.is_relative_to(source) for link in links):
            return
        pairs = ((item.own, earlier.get(item.found.name)) for item in seen)
        if not any(old and _contents(own) == _contents(_own_files(old)) for own, old in pairs):
            raise InputError(
                f"This study is of other files, such as {links[0].path}. "
                f"Give {source} a study of its own, in another folder (--out)."
            )

    def _started(self, item: _Seen, has_images: bool) -> S | None:
        found = item.found
        try:
            blank = with_names(self.specimen_type(found.name, (1, 1)), found.sheet)
            if found.images:
                return self._marked_or_troubled(self._described(blank, item.own), found)
            return self._marked(blank.calibrated(self.record.settings), found)
        except (ValueError, OSError) as error:
            is_unclear = isinstance(error, AmbiguousColumnsError | NoCoordinatesError)
            is_prose = _PROSE_NAME.fullmatch(Path(found.name).stem)
            if not found.images and (is_prose or (is_unclear and has_images)):
                self.findings.notes.append(f"{found.name} is left out: it is not a file of points.")
            else:
                self.findings.problems.append(problem_of(found.name, error))
            return None

    def _all_followed(self, olds: list[S], item: _Seen) -> list[S]:
        """A changed image in which nobody has worked may hold other specimens than it did."""
        is_changed = not set(olds[0].image_contents) <= {
            (r, *k.content) for r, k in item.own.items()
        }
        if olds[0].number and is_changed and not any(map(_holds_work, olds)):
            olds = [numbered(olds[0].excluded(False), 0)]
        return [self._followed(old, item) for old in olds]

    def _followed(self, old: S, item: _Seen) -> S:
        found = item.found
        specimen = named_after(replace(old, trouble=""), found.name, found.sheet)
        if specimen.point_table.is_lost:
            self.findings.news.append(f"The study's points of {found.name} had been deleted.")
            specimen = _afresh(specimen)
        try:
            if found.images:
                specimen = self._with_images(specimen, item.own)
        except (ValueError, OSError) as error:
            return self._troubled(specimen, error)
        return self._marked_or_troubled(specimen, found)

    def _with_images(self, specimen: S, images: dict[str, Link]) -> S:
        old = specimen.images
        if _contents(images) == _contents(old):
            return replace(specimen, files=specimen.files | images)
        changed = [r for r in old if r not in images or images[r].content != old[r].content]
        if changed and not specimen.has_hand_work:
            self.findings.news.append(f"{specimen.name} has changed, and starts afresh.")
            return self._described(_afresh(specimen), images)
        if changed and not self.accept_changed:
            raise InputError(
                f"{specimen.name} has changed since it was worked on. To keep that work on the new "
                f"image, press {KEEP_MY_WORK} (--accept-changed). Or {EXCLUDE}."
            )
        return relinked(specimen, images, self.record.settings)

    def _described(self, specimen: S, images: dict[str, Link]) -> S:
        infos = [self._header(link.address) for link in images.values()]
        self.findings.news.extend(info.message for info in infos if info.message)
        shaped = replace(specimen, shape=infos[0].shape)
        return _on_images(shaped, images, infos, self.record.settings)

    def _marked_or_troubled(self, specimen: S, found: Found) -> S:
        try:
            return self._marked(specimen, found)
        except (ValueError, OSError) as error:
            return self._troubled(specimen, error)

    def _marked(self, specimen: S, found: Found) -> S:
        settings, files = ImportSettings.from_dict(self.record.settings), by_role(found.marks)
        if not found.images and MARKED not in files:
            raise NoCoordinatesError(f"{found.marks[0].name} has no points, and no image.")
        if not found.images and (settings.frame or not specimen.files):
            specimen = replace(specimen, shape=frame_for(files[MARKED], settings))
        importer = Importer(settings, self.accept_changed, self.findings.notes)
        return importer.brought_up_to_date(specimen, files)

    def _troubled(self, specimen: S, error: Exception) -> S:
        problem = problem_of(specimen.name, error)
        if specimen.state != "excluded":
            self.findings.problems.append(problem)
        return replace(specimen, trouble=problem.message)

    def _left_over(self, specimens: Iterable[S]) -> list[S]:
        """Of the specimens that are not in the folder, forget those that hold no work."""
        kept, forgotten, specimens = [], [], list(specimens)
        worked_in = {
            s.image_name
            for s in specimens
            if s.state == "excluded" or s.has_typed_cells or _holds_work(s)
        }
        for specimen in specimens:
            if all(link.chosen and not link.fault() for link in _own_files(specimen).values()):
                kept.append(self.on_its_own(specimen))
            elif specimen.image_name in worked_in:
                cause = f"It is no longer in the folder. Put it back, press Relink…, or {EXCLUDE}."
                kept.append(self._troubled(specimen, InputError(cause)))
            else:
                forgotten.append(specimen.name)
        if forgotten:
            self.findings.news.append(f"No longer in the folder: {listed(forgotten)}.")
        return kept


def relinked(specimen: S, images: dict[str, Link], settings: StudySettings) -> S:
    """Put a specimen on other images of its size, and take the pixel size that they record."""
    infos = [read_image_info(link.address) for link in images.values()]
    for info in infos:
        if info.shape != specimen.shape:
            (height, width), (own_height, own_width) = info.shape, specimen.shape
            raise InputError(
                f"{info.path.name} is {width} x {height} px, but the points of {specimen.name} lie "
                f"on an image of {own_width} x {own_height} px."
            )
    return _on_images(specimen, images, infos, settings)


def _on_images(
    specimen: S, images: dict[str, Link], infos: list[ImageInfo], settings: StudySettings
) -> S:
    marks = {role: link for role, link in specimen.files.items() if role not in specimen.images}
    recorded = next((info.pixel_size_nm for info in infos if info.pixel_size_nm), None)
    moved = replace(specimen, files=images | marks, recorded_pixel_size_nm=recorded, trouble="")
    return moved.calibrated(settings)


def _matches(seen: Sequence[_Seen], specimens: Sequence[S]) -> dict[str, S]:
    """Return the specimen that each name's files used to be. Content says more than a name does."""

    def places(files: dict[str, Link]) -> list[Hashable]:
        return [link.address for link in files.values()]

    clues: list[Callable[[str, dict[str, Link]], list[Hashable]]] = [
        lambda name, files: [(_contents(files), *sorted(map(str, places(files))))],
        lambda name, files: [(_contents(files), name)],
        lambda name, files: [(_contents(files), Path(name).name)],
        lambda name, files: [_contents(files)],
        lambda name, files: places(files),
        lambda name, files: [name],
    ]
    matches: dict[str, S] = {}
    free = {specimen.id: specimen for specimen in specimens if specimen.files}
    for clue in clues:
        holders = defaultdict(list)
        for specimen in free.values():
            for sign in clue(specimen.image_name, _own_files(specimen)):
                holders[sign].append(specimen.id)
        for item in (item for item in seen if item.found.name not in matches):
            # A lone file of points hands its work on to its image, once that is there.
            signs = [*clue(item.found.name, item.own), *map(absolute, item.found.marks)]
            held = [free[i] for sign in signs for i in holders[sign] if i in free]
            if held:
                best = _most_worked_on(held)
                matches[item.found.name] = free.pop(best.id)
    return matches


def _own_files(specimen: Specimen) -> dict[str, Link]:
    return specimen.images or {r: link for r, link in specimen.files.items() if r == MARKED}


def _contents(files: dict[str, Link]) -> Hashable:
    return tuple(sorted((role, link.content) for role, link in files.items()))


def _excluded_contents(specimens: Sequence[Specimen]) -> set[Hashable]:
    """Return the images that count nowhere. A new copy of one is excluded too."""
    states = defaultdict(set)
    for specimen in specimens:
        states[_contents(specimen.images)].add(specimen.state)
    return {content for content, each in states.items() if content and each == {"excluded"}}


def _most_worked_on(specimens: list[S]) -> S:
    return specimens[0] if len(specimens) == 1 else max(specimens, key=_holds_work)


def _holds_work(specimen: Specimen) -> bool:
    try:
        return not specimen.point_table.is_lost and specimen.has_hand_work
    except InputError:
        return True  # A damaged table is kept for its owner to mend.


def _afresh(specimen: S) -> S:
    """Forget all that was found or imported, so that it is done again."""
    return replace(
        specimen.in_state("new"), point_table=NO_POINTS, detected=None, imported_points=None
    )
