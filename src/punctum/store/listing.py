"""List the user's own files in a folder, and pair point files with images by name."""

import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.files import reading
from punctum.store.record import STUDY_FILE

RECORD_FILE = "punctum-run.json"
"""Holds a run's settings, and lists the files in its folder that Punctum wrote."""
MAX_FILES = 100_000
HIDDEN_PREFIXES = (".", "~$", "__MACOSX")
_ADDED_WORDS = re.compile(
    r"points?|results?|xy|coord(inate)?s?|gold|particles?|dots|marked|rois?|roiset|regions?|of"
    r"|px|pixels|\d*nm|[uµ]m|microns?|tiff?|png|jpe?g|bmp|mrc|dm[34]|ome"
)
_TYPE_FOLDER = re.compile(rf"({_ADDED_WORDS.pattern}|image|micrograph|raw|csv|txt|table)s?")


def list_files(source: Path, suffixes: Iterable[str]) -> list[Path]:
    """List the files with these endings at any depth, in natural order, bar Punctum's own."""
    if not source.is_dir():
        raise InputError(f"{source} is not a folder.")
    found, visited, endings = [], set(), tuple(suffixes)

    def refuse(error: OSError) -> None:
        raise error

    for walked, subfolders, names in os.walk(source, onerror=refuse, followlinks=True):
        folder = Path(walked)
        if STUDY_FILE in names or folder.resolve() in visited:
            subfolders.clear()
            continue
        visited.add(folder.resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(HIDDEN_PREFIXES))
        ours = _written_by_us(folder) if RECORD_FILE in names else set()
        found += [
            folder / name
            for name in names
            if name.lower().endswith(endings)
            and not name.startswith(HIDDEN_PREFIXES)
            and name not in ours
        ]
        if len(found) > MAX_FILES:
            raise InputError(f"{source} holds more than the limit of {MAX_FILES:,} files.")
    return sorted(found, key=lambda path: [_natural(part) for part in path.parts])


def name_and_group(path: Path, source: Path) -> tuple[str, str]:
    """Return a file's name in a study, which is its path from ``source``, and its subfolder."""
    # A name that is not valid UTF-8 could not be written into a table.
    name = os.fsencode(path.relative_to(source).as_posix()).decode(errors="backslashreplace")
    return name, name.rpartition("/")[0]


def group_after_move(group: str, old_path: Path, subfolder: str) -> str:
    """Return the group of a file that has moved to ``subfolder``. One that was typed stays."""
    typed = group and not old_path.parent.as_posix().endswith(f"/{group}")
    return group if typed else subfolder


def unused_name(name: str, taken: set[str]) -> str:
    """Return ``name``, with a number after it if it is taken."""
    numbered = (f"{name} ({n})" for n in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def pair_by_name(images: list[Path], others: list[Path], source: Path) -> dict[Path, list[Path]]:
    """Return the images that each other file may belong to: ``a_points.csv`` to ``a.tif``.

    The same folder comes before any other, and an exact name before one with added words.
    """
    exact, bare = defaultdict(list), defaultdict(list)
    for image in images:
        exact[_words(image)].append(image)
        bare[_bare_words(image)].append(image)
    pairs, top = {}, _group_words(source / "file")
    for other in others:
        named = exact.get(_words(other), []) + bare.get(_bare_words(other), [])
        ranks = {
            image: (image.parent != other.parent, _words(image) != _words(other))
            for image in named
            if _group_words(other) in (_group_words(image), top)
            and not (_sizes(other) and _sizes(image) - _sizes(other))
        }
        pairs[other] = [image for image, rank in ranks.items() if rank == min(ranks.values())]
    return pairs


def _group_words(path: Path) -> tuple[str, ...]:
    """Return a file's folders, bar those that only sort by type: ``drug/points`` is ``drug``."""
    folders = map(str.casefold, path.parent.parts)
    return tuple(name for name in folders if not _TYPE_FOLDER.fullmatch(name))


def _sizes(path: Path) -> set[str]:
    """Return the gold sizes in a name. The image ``a_6nm`` does not own the points ``a_12nm``."""
    return {word for word in _words(path) if re.fullmatch(r"\d+nm", word)}


def _words(path: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s_.\-]+", path.stem.casefold()))


def _bare_words(path: Path) -> tuple[str, ...]:
    return tuple(word for word in _words(path) if not _ADDED_WORDS.fullmatch(word))


def _natural(text: str) -> list[str | int]:
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]


def _written_by_us(folder: Path) -> set[str]:
    with reading(folder / RECORD_FILE, "the record of a run"):
        return set(json.loads((folder / RECORD_FILE).read_bytes()).get("files", ()))
