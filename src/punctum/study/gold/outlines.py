"""A micrograph's outlines as compartments."""

import functools
from collections.abc import Iterable
from dataclasses import replace

from punctum.base.errors import InputError
from punctum.gold.compartments import Compartments, Outline, compartment_of, divide
from punctum.gold.labelling import is_background
from punctum.gold.labels import EVERY_COMPARTMENT, parse_rims
from punctum.gold.settings import GoldSettings
from punctum.spatial.window import Window
from punctum.store.specimen import REGION, NamedRegion, Vertices
from punctum.study.gold.micrograph import Micrograph

WHOLE_IMAGE = "whole image"
"""The compartment of an image that has no outline."""
HOLE = "hole"
"""What lies in an outline of this name belongs to no compartment."""


def compartments_of(specimen: Micrograph, settings: GoldSettings) -> Compartments:
    """Share a micrograph out among its outlines. With none, all that shows the specimen is one."""
    (specimen,) = spelt_alike([specimen])
    regions = (NamedRegion(REGION, specimen.regions),) if specimen.regions else ()
    return _divided(
        (*regions, *specimen.named_regions),
        specimen.shape,
        specimen.imaged_area,
        settings.rim,
        specimen.pixel_size_nm,
    )


def compartment_names(specimen: Micrograph) -> tuple[str, ...]:
    """Name the compartments that a micrograph has outlines of."""
    names = [compartment_of(region.name) for region in specimen.named_regions]
    names = [name for name in names if name.casefold() != HOLE]
    return tuple(dict.fromkeys([REGION, *names] if specimen.regions else names))


def spelt_alike(specimens: Iterable[Micrograph]) -> list[Micrograph]:
    """Give compartments that differ only in case their first spelling, so that they are one."""
    spellings = {REGION: REGION}

    def respelt(region: NamedRegion) -> NamedRegion:
        own = compartment_of(region.name)
        first = spellings.setdefault(own.casefold(), own)
        return replace(region, name=region.name.replace(own, first, 1))

    def in_spelling(specimen: Micrograph) -> Micrograph:
        regions = tuple(map(respelt, specimen.named_regions))
        if regions == specimen.named_regions:
            return specimen
        new, imported = replace(specimen, named_regions=regions), specimen.imported_outlines
        if imported and not specimen.outlines_are_drawn:  # Another spelling is no hand work.
            return replace(new, imported_outlines=replace(imported, result=new.outlines_key()))
        return new

    return list(map(in_spelling, specimens))


@functools.lru_cache(maxsize=4)
def _divided(
    regions: tuple[NamedRegion, ...],
    shape: tuple[int, int],
    imaged_area: Vertices | None,
    rim: str,
    pixel_size_nm: float | None,
) -> Compartments:
    frame, rims = Window.from_shape(shape), parse_rims(rim)
    outlines, holes = [], []
    for region in regions:
        try:
            window = Window.from_rings(region.rings)
        except InputError as error:
            raise InputError(f"The outline '{region.name}' cannot be used. {error}") from error
        compartment = compartment_of(region.name).casefold()
        usual = None if is_background(compartment) else rims.get(EVERY_COMPARTMENT)
        width = rims.get(compartment, usual)
        if compartment == HOLE:
            holes.append(window)
        else:
            rim_px = width.in_pixels(pixel_size_nm) if width else 0.0
            outlines.append(Outline(region.name, window, rim_px))
    # A region with no name is taken as it is drawn, so that it can overrule the imaged area.
    if imaged_area and [outline.name for outline in outlines] != [REGION]:
        frame = Window.from_vertices(imaged_area).clipped_to(shape)
    if not outlines:
        outlines = [Outline(WHOLE_IMAGE, frame)]
    compartments = divide(outlines, frame, holes)
    if not any(compartments.owned):
        raise InputError("The region is empty: it lies outside the image, or in a hole.")
    return compartments
