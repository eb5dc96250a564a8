"""Finding each micrograph's files in a folder, and its group and animal."""

import itertools
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES, address, read_image_info, split_address
from punctum.io.points import POINT_SUFFIXES
from punctum.io.settings import ImportSettings
from punctum.store.discover import Found
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.links import IMAGE
from punctum.store.listing import Listing, by_size, pair_by_name
from punctum.store.marked import may_be_outlines
from punctum.store.record import Record
from punctum.store.sheet import take_from_folders
from punctum.study.gold.micrograph import Micrograph

_MASK_NAME = re.compile(r".+[\s_.\-](masks?|regions)", re.IGNORECASE)
_FILING_FOLDER = re.compile(r"(image|micrograph|raw|tiff?|point|csv|table)s?", re.IGNORECASE)
"""Sorts files by their type, and names neither a group nor an animal."""


def find_micrographs(
    record: Record[Micrograph], source: Path, listing: Listing, findings: Findings
) -> list[Found]:
    """Return a specimen for each image, and for each file of points that has no image."""
    images, tables = listing.ending_in(IMAGE_SUFFIXES), listing.ending_in(POINT_SUFFIXES)
    settings = ImportSettings.from_dict(record.settings)
    masks = _masks(images)
    images = {name: path for name, path in images.items() if path not in masks}
    # A scene is paired by its name, as if it were a file of its own.
    places = {name: source / name if split_address(p)[1] else p for name, p in images.items()}
    names = {path: name for name, path in (listing.files | places).items()}
    pairs = pair_by_name(list(places.values()), list(tables.values()), source)
    lone = [path for path, owners in pairs.items() if not owners]
    firsts = []
    for first, *other_sizes in by_size(sorted(lone, key=may_be_outlines)):
        firsts.append(first)
        pairs |= {path: [first] for path in other_sizes}
    outlines = [path for path in firsts if may_be_outlines(path)]
    pairs |= pair_by_name([path for path in firsts if path not in outlines], outlines, source)
    pairs |= {mask: [image] for mask, image in masks.items()}

    marks: dict[Path, list[Path]] = defaultdict(list)
    for path, owners in pairs.items():
        if len(owners) > 1:
            rivals = " or ".join(names[owner] for owner in owners)
            cause = f"{names[path]} could belong to {rivals}. Give them different names."
            findings.problems.extend(problem_of(names[owner], cause) for owner in owners)
        elif owners:
            marks[owners[0]].append(path)
        else:
            marks[path].insert(0, path)
    found = [
        Found(
            name, {IMAGE: _plane(path, settings)}, tuple(marks.pop(places[name], ())), _sheet(name)
        )
        for name, path in images.items()
    ]
    if settings.point_files:
        return found + [
            Found(names[p], {}, tuple(each), _sheet(names[p])) for p, each in marks.items()
        ]
    if marks:
        findings.notes.append(f"Passed over, as point files: {listed(names[p] for p in marks)}.")
    return found


def _masks(images: dict[str, Path]) -> dict[Path, Path]:
    """Return the image of each mask, such as ``a_mask.png`` or ``a_synapse_mask.png``."""
    by_stem = {(path.parent, path.stem.casefold()): path for path in images.values()}
    masks = {}
    for path in (path for path in images.values() if _MASK_NAME.fullmatch(path.stem)):
        stem = path.stem.casefold()
        starts = (stem[: gap.start()] for gap in reversed(list(re.finditer(r"[\s_.\-]", stem))))
        owners = (by_stem.get((path.parent, start)) for start in itertools.islice(starts, 2))
        if owner := next(filter(None, owners), None):
            masks[path] = owner
    return masks


def _plane(path: Path, settings: ImportSettings) -> Path:
    """Return the address of the chosen plane, if the image is a stack."""
    with suppress(InputError):  # It is named as a problem when it is read.
        if settings.plane is not None and read_image_info(path).planes > 1:
            return address(path, plane=settings.plane)
    return path


def _sheet(name: str) -> dict[str, str]:
    """Read ``GROUP/ANIMAL/image``, where further folders may name a time point or experiment."""
    *every, _ = name.split("/")
    folders = [folder for folder in every if not _FILING_FOLDER.fullmatch(folder)] or every[:1]
    sheet = take_from_folders(folders, "time_point", 1) | take_from_folders(
        folders, "experiment", 2
    )
    return sheet | {"group": "".join(folders[:1]), "replicate": "/".join(folders[1:])}
