"""The template and the injection region that a study's settings name."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import shapely

from punctum.base.errors import InputError
from punctum.fish.placement import body_pixels
from punctum.fish.settings import NO_INJECTION, FishSettings
from punctum.fish.sites import site_names
from punctum.fish.template import OUTSIDE, Template, default_template
from punctum.io.images import read_image, read_image_info
from punctum.io.templates import read_regions
from punctum.store.links import Link

MAX_TEMPLATE_SIDE = 6000


def template_of(settings: FishSettings) -> Template:
    """Return the template. It is the same object for as long as its files are unchanged."""
    if not (settings.template or settings.regions):
        return default_template()
    mask, regions = (Path(name) if name else None for name in (settings.template, settings.regions))
    return _loaded(mask, regions, tuple(template_links(settings)))


def template_links(settings: FishSettings) -> list[Link]:
    """Link to the user's own files for the template, as they now are."""
    names = (settings.template, settings.regions)
    return [Link.to(name) for name in names if name and Path(name).is_file()]


def injection_region(settings: FishSettings) -> str | None:
    """Return the injection region as the template spells it, or None if there is none."""
    regions, wanted = (
        site_names(template_of(settings)),
        settings.injection_region.strip().casefold(),
    )
    name = next((name for name in regions if name.casefold() == wanted), None)
    if name is None and wanted != NO_INJECTION:
        raise InputError(
            f"The injection region '{settings.injection_region}' is not on the template. "
            f"Choose one of: {', '.join([*regions, NO_INJECTION])}."
        )
    return name


@lru_cache(maxsize=4)
def _loaded(mask: Path | None, regions: Path | None, contents: tuple[Link, ...]) -> Template:
    template = default_template() if mask is None else _from_mask(mask)
    if regions is None:
        return template
    drawn = read_regions(regions, template.shape)
    try:
        named = replace(template, regions=Template.from_mask(template.mask, drawn).regions)
        _check_overlap(named)
    except InputError as error:
        raise InputError(f"{regions.name}: {error}") from error
    return named


def _from_mask(path: Path) -> Template:
    if max(read_image_info(path).shape) > MAX_TEMPLATE_SIDE:
        raise InputError(
            f"{path.name} is over the limit of {MAX_TEMPLATE_SIDE:,} px for a template."
        )
    picture = read_image(path).plane()
    try:
        return Template.from_mask(body_pixels(picture))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _check_overlap(template: Template) -> None:
    """Regions drawn on another picture would leave every count at zero."""
    body = shapely.make_valid(shapely.Polygon(template.outline))
    for name, corners in template.regions.items():
        if not body.intersects(shapely.make_valid(shapely.Polygon(corners))):
            height, width = template.shape
            raise InputError(
                f"The region '{name}' lies {OUTSIDE} the body. Draw the regions on the "
                f"template, which is {width} x {height} px."
            )
