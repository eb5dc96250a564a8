"""Outlines that were read from a file, as a specimen holds them."""

import itertools
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from punctum.io.alignment import Reading
from punctum.io.images import IMAGE_SUFFIXES
from punctum.io.outlines import read_outlines
from punctum.io.regions import ROI_SUFFIXES, Outline, read_rois
from punctum.io.settings import ImportSettings
from punctum.store.links import IMAGE, MARKED
from punctum.store.specimen import REGION, NamedRegion, S, Specimen, Vertices, as_vertices

_SERIAL = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""What programs other than ImageJ call a selection that has no name."""
_FILING_WORDS = re.compile(r"(?<![a-z])(rois?|regions?|masks?|outlines?)(?![a-z])", re.IGNORECASE)


def with_outlines_from(specimen: S, path: Path, settings: ImportSettings) -> S:
    """Add a file's outlines and lines to a specimen's own."""
    lines = []
    if path.suffix.lower() in ROI_SUFFIXES:
        rois = read_rois(path)
        outlines, lines = rois.outlines, rois.lines
    else:
        size = specimen.pixel_size_nm
        outlines = read_outlines(path, shape=specimen.shape, unit=settings.unit, pixel_size_nm=size)
    turned = partial(
        _turn(specimen, path, settings).applied, shape=specimen.shape, pixel_size_nm=None
    )
    specimen = replace(specimen, lines=specimen.lines + as_vertices(map(turned, lines)))
    return with_outlines(
        specimen,
        (Outline(_name(o.name, path, specimen.name), list(map(turned, o.rings))) for o in outlines),
    )


def with_outlines(specimen: S, outlines: Iterable[Outline]) -> S:
    """Add outlines. Those with no name make up one region, and a taken name gets a number."""
    regions, named = specimen.regions, {region.name: region for region in specimen.named_regions}
    for outline in outlines:
        if outline.name in ("", REGION):
            regions += as_vertices(outline.rings)
        else:
            name = unused(outline.name, named)
            named[name] = NamedRegion(name, as_vertices(outline.rings))
    return replace(specimen, regions=regions, named_regions=tuple(named.values()))


def rings_and_names(specimen: Specimen) -> tuple[tuple[Vertices, ...], list[str]]:
    """Return every ring of a specimen's outlines, and the name of each one's outline."""
    pairs = [(ring, "") for ring in specimen.regions]
    pairs += [(ring, region.name) for region in specimen.named_regions for ring in region.rings]
    return tuple(ring for ring, _ in pairs), [name for _, name in pairs]


def with_rings(specimen: S, rings: Sequence[Vertices], new_name: str) -> S:
    """Take in an edit of a specimen's rings: some moved, some deleted, or some added."""
    before, names = rings_and_names(specimen)
    if len(rings) != len(before):
        waiting, names = list(zip(before, names, strict=True)), []
        for ring in rings:
            known = next((pair for pair in waiting if pair[0] == ring), None)
            if known is None:
                taken = {*names, *(name for _, name in waiting)}
                names.append(new_name and unused(new_name, taken))
            else:
                waiting.remove(known)
                names.append(known[1])
    return with_names(specimen, rings, names)


def with_names(specimen: S, rings: Sequence[Vertices], names: Sequence[str]) -> S:
    """Replace a specimen's outlines. The rings of one name make up one outline."""
    outlines: dict[str, Outline] = {}
    for ring, name in zip(rings, names, strict=True):
        outlines.setdefault(name, Outline(name, [])).rings.append(np.array(ring))
    return with_outlines(replace(specimen, regions=(), named_regions=()), outlines.values())


def without_outlines(specimen: S) -> S:
    """Return a specimen with no outline and no line."""
    return replace(specimen, regions=(), named_regions=(), lines=())


def unused(name: str, taken: Container[str]) -> str:
    """Return "synapse 2" if "synapse" is taken."""
    stem = re.sub(r"(?<=\D)[\s_#.-]*\d+$", "", name).rstrip() if not name.isdigit() else name
    numbered = (f"{stem} {number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _name(name: str, path: Path, image: str) -> str:
    """Name an outline. A mask, or a selection that was saved by itself, goes by its file."""
    if _SERIAL.fullmatch(name):
        return ""
    is_mask = path.name.lower().endswith(IMAGE_SUFFIXES)
    if name.isdigit() and not is_mask:
        return f"{REGION} {name}"
    if name.removesuffix(".roi") != path.stem and (name or not is_mask):
        return name
    rest = re.sub(
        rf"^{re.escape(Path(image).stem)}(\.\w{{3,4}})?(?![^\W_])", "", path.stem, flags=re.I
    )
    return _FILING_WORDS.sub("", rest).strip(" _-.")


def _turn(specimen: Specimen, path: Path, settings: ImportSettings) -> Reading:
    """Return how a file's outlines are turned: as the points were, if drawn on the same view."""
    turn = specimen.imported_points.turn if specimen.imported_points else settings.turn or ""
    endings = {role: link.path.suffix.lower() for role, link in specimen.files.items()}
    # ImageJ's Invert Y changes only its tables. Its upside-down MRC view changes selections too.
    flipped_view = endings.get(IMAGE) in (".mrc", ".map") or endings.get(MARKED) in ROI_SUFFIXES
    is_table = not path.name.lower().endswith((*ROI_SUFFIXES, *IMAGE_SUFFIXES))
    return Reading(turn=turn if is_table or flipped_view else "")
