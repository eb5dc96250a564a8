"""List the user's own files in a folder, and pair point files with images by name."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.images import FOLDER_SUFFIX, address, is_image, list_parts, split_address
from punctum.store.disk import CONFLICTS_FOLDER
from punctum.store.links import absolute
from punctum.store.record import STUDY_FILE, natural_order
from punctum.store.results_folder import RECORD_FILE, recorded_files
from punctum.store.sheet import folded

MAX_FILES = 100_000
HIDDEN_PREFIXES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
UNREAD_SUFFIXES = (".oib", ".oif", ".oir", ".vsi", ".lsm", ".zvi", ".ims", ".lof", ".emd", ".ser")
UNREAD_IMAGE = "Not read, until saved as TIFF or OME-TIFF"
_STUDYS_OWN = re.compile(r"points/\w*_[0-9a-f]{8}\.csv|images/\w*_[0-9a-f]{8}_\w+\.tif")
_ADDED_WORDS = re.compile(
    r"points?|results?|xy|coord(inate)?s?|gold|particles?|dots|marked|rois?|roiset|regions?|of|in"
    r"|px|pixels|\d*nm|[uµ]m|microns?|tiff?|png|jpe?g|bmp|mrc|dm[34]|czi|nd2|lif|zarr|ome"
)
_ENDING = re.compile(r"(\.ome)?\.\w+$", re.IGNORECASE)
_TYPE_FOLDER = re.compile(rf"({_ADDED_WORDS.pattern}|image|micrograph|raw|csv|txt|table)s?")


@dataclass(frozen=True)
class Listing:
    """The user's files and scenes in a folder by their names in a study, and its studies."""

    files: dict[str, Path]
    studies: list[Path]

    def ending_in(self, suffixes: Iterable[str]) -> dict[str, Path]:
        """Return the files with these endings."""
        endings = tuple(suffixes)
        return {name: path for name, path in self.files.items() if name.lower().endswith(endings)}

    def unused(self, used: Iterable[Path], said: str) -> dict[str, str]:
        """Give a reason for each file that is neither ``used`` nor named in what was ``said``."""
        taken = {address(absolute(path), plane=1) for path in used}  # Whichever plane was meant
        return {
            name: UNREAD_IMAGE if name.lower().endswith(UNREAD_SUFFIXES) else "Not used"
            for name, path in self.files.items()
            if address(absolute(path), plane=1) not in taken and name not in said
        }


def list_folder(source: Path) -> Listing:
    """List the files at any depth, in natural order, bar hidden ones and Punctum's own."""
    if not source.is_dir():
        raise InputError(f"{source} is not a folder.")
    found, studies, visited, ours = {}, [], set(), set()

    def refuse(error: OSError) -> None:
        raise error

    for walked, subfolders, names in os.walk(source, onerror=refuse, followlinks=True):
        folder = Path(walked)
        if folder.resolve() in visited:
            subfolders.clear()
            continue
        visited.add(folder.resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(HIDDEN_PREFIXES))
        images = [name for name in subfolders if name.lower().endswith(FOLDER_SUFFIX)]
        subfolders[:] = [name for name in subfolders if name not in images]
        ours |= {folder / name for name in (STUDY_FILE, RECORD_FILE, *recorded_files(folder))}
        if STUDY_FILE in names:
            studies.append(folder.resolve())
            subfolders[:] = [name for name in subfolders if name != CONFLICTS_FOLDER]
        in_study = folder.parent.resolve() in studies
        for name in (*names, *images):
            is_ours = in_study and _STUDYS_OWN.fullmatch(f"{folder.name}/{name}")
            if not (is_ours or name.startswith(HIDDEN_PREFIXES) or folder / name in ours):
                found[name_of(folder / name, source)] = folder / name
        if len(found) > MAX_FILES:
            raise InputError(f"{source} holds more than the limit of {MAX_FILES:,} files.")
    files: dict[str, Path] = {}
    for name in sorted(found, key=natural_order):
        files |= scenes_of(name, found[name])
    return Listing(files, studies)


def scenes_of(name: str, path: Path) -> dict[str, Path]:
    """Return the name and address of each scene of a file: ``plate [A1].czi``. Most have one."""
    file, part = split_address(path)
    try:
        parts = list_parts(file) if is_image(file) and not part else [part]
    except InputError:
        parts = [""]  # It is named as a problem when it is read.
    stem = _ENDING.sub("", name)
    return {f"{stem} [{part}]{name[len(stem) :]}" if part else name: file / part for part in parts}


def name_of(path: Path, source: Path) -> str:
    """Return a file's name in a study, which is its path from ``source``."""
    # A name that is not valid UTF-8 could not be written into a table.
    return os.fsencode(path.relative_to(source).as_posix()).decode(errors="backslashreplace")


def unused_name(name: str, taken: Container[str]) -> str:
    """Return ``name``, with a number after it if it is taken."""
    numbered = (f"{name} ({n})" for n in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def pair_by_name(images: list[Path], others: list[Path], source: Path) -> dict[Path, list[Path]]:
    """Return the images that each other file may belong to: ``a_points.csv`` to ``a.tif``.

    The same folder comes before any other, and an exact name before one with added words. A name
    of nothing but such words, like ``Results 6nm.csv``, belongs to its folder's only image.
    """
    exact, bare, by_folder = defaultdict(list), defaultdict(list), defaultdict(list)
    for image in images:
        exact[_words(image)].append(image)
        bare[_bare_words(image)].append(image)
        by_folder[_group_words(image)].append(image)
    pairs, top = {}, _group_words(source / "file")
    for other in others:
        named = exact.get(_words(other), []) + bare.get(_bare_words(other), [])
        if not _bare_words(other) and len(by_folder[_group_words(other)]) == 1:
            named += by_folder[_group_words(other)]
        ranks = {
            image: (image.parent != other.parent, _words(image) != _words(other))
            for image in named
            if _group_words(other) in (_group_words(image), top)
            and not (_sizes(other) and _sizes(image) - _sizes(other))
        }
        pairs[other] = [image for image, rank in ranks.items() if rank == min(ranks.values())]
    return pairs


def by_size(paths: list[Path]) -> list[list[Path]]:
    """Gather the files whose names differ in nothing but the size of gold and added words."""
    alike = defaultdict(list)
    for path in paths:
        alike[(path.parent, _bare_words(path)) if _sizes(path) else path].append(path)
    return list(alike.values())


def _group_words(path: Path) -> tuple[str, ...]:
    """Return a file's folders, bar those that only sort by type: ``drug/points`` is ``drug``."""
    folders = map(folded, path.parent.parts)
    return tuple(name for name in folders if not _TYPE_FOLDER.fullmatch(name))


def _sizes(path: Path) -> set[str]:
    """Return the gold sizes in a name. The image ``a_6nm`` does not own the points ``a_12nm``."""
    return {word for word in _words(path) if re.fullmatch(r"\d+nm", word)}


def _words(path: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s_.\-\[\]]+", re.sub(r"(?<=\d) nm", "nm", folded(path.stem))))


def _bare_words(path: Path) -> tuple[str, ...]:
    return tuple(word for word in _words(path) if not _ADDED_WORDS.fullmatch(word))
