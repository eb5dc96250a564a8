"""Where cells are injected, and where the yolk lies at each age."""

import numpy as np
import shapely
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.registration import Registration
from punctum.fish.template import (
    Array,
    Template,
    default_template,
    embryo_template,
    template_for_depth,
)
from punctum.spatial.points import Points, as_yx

# On the built-in template, as (y, x). They overlap its regions, so they are not among them.
SITES = {
    "perivitelline space": [(108, 62), (112, 90), (120, 120), (112, 150), (108, 180), (135, 180),
                            (158, 140), (158, 95), (142, 62)],
    "duct of Cuvier": [(92, 92), (92, 122), (118, 112), (146, 98), (140, 66), (114, 66)],
}  # fmt: skip
# What is left of the yolk's extension in a larva, in body coordinates: across from, and along.
_EXTENSION_ACROSS, _EXTENSION_ALONG = (0.8, 1.005), (0.4, 0.56)


def at_its_age(registration: Registration) -> Registration:
    """Give an embryo the built-in regions of an embryo. A template of the user's own stays."""
    if registration.template not in (default_template(), embryo_template()):
        return registration
    suited = template_for_depth(registration.depth)
    return registration if registration.template is suited else registration.with_template(suited)


def site_names(template: Template) -> list[str]:
    """List the places on a template into which cells may have been injected."""
    return list(dict.fromkeys([*template.regions, *SITES]))


def site_outline(template: Template, name: str) -> Array:
    """Return the corners of a region, or of one of ``SITES``, on a template."""
    if name in template.regions:
        return template.regions[name]
    if name in SITES:
        return template.from_body(default_template().to_body(SITES[name]))
    raise InputError(
        f"The template has no region '{name}' to be the injection region. "
        f"It has: {', '.join(site_names(template))}."
    )


def site_centre(template: Template, name: str) -> Array:
    """Return the ``(y, x)`` from which distances are taken. It is the same at every age."""
    corners = site_outline(default_template() if template is embryo_template() else template, name)
    return np.asarray((corners.min(axis=0) + corners.max(axis=0)) / 2)


def in_site(template: Template, name: str, points: Points) -> NDArray[np.bool_]:
    """Tell which template points lie in an injection region, or on the skin over it."""
    site = shapely.make_valid(shapely.Polygon(site_outline(template, name)))
    across, along = template.to_body(points).T
    on_body = template.from_body(np.column_stack([np.clip(across, 0.02, 0.98), along]))
    inside = [shapely.intersects_xy(site, *yx.T) for yx in (as_yx(points), on_body)]
    return np.asarray(inside[0] | inside[1])


def in_yolk_extension(template: Template, points: Points) -> NDArray[np.bool_]:
    """Tell which points lie in the thin extension that the built-in larva's regions leave out."""
    body = template.to_body(points)
    first, last = np.transpose([_EXTENSION_ACROSS, _EXTENSION_ALONG])
    inside = ((body >= first) & (body <= last)).all(axis=1)
    return np.asarray(inside & (template is default_template()))


def yolk_of(registration: Registration) -> Array:
    """Return the yolk's corners on a registration's template, whatever regions that has."""
    usual = template_for_depth(registration.depth)
    return registration.template.from_body(usual.to_body(usual.regions["yolk"]))
