"""Points and the template: bringing them onto it, and noticing when they do not belong there."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from punctum.base.errors import InputError
from punctum.fish.template import Template, default_template
from punctum.spatial.points import Points, as_yx

# In body lengths. Fins reach the first, and no larva the second.
FIN_DEPTH = 0.03
OUT_OF_REACH = 0.25
MANY = 0.1
REMEDY = "If they were made on another template, give its mask, or its snout and tail."
# A mask's body differs from its background by this share of its range, which JPEG noise does not.
MASK_CONTRAST = 0.05
ARENA_TINT = (184, 193, 204, 255)


@dataclass(frozen=True, eq=False)
class Arena(Template):
    """A mask of any shape in the place of a template. Its outline is its convex hull."""

    pixels: NDArray[np.bool_]

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """The mask as it was given."""
        return self.pixels

    def picture(self) -> NDArray[np.uint8]:
        """Draw the mask, as an RGBA image that is clear around it."""
        return np.where(self.pixels[..., None], ARENA_TINT, 0).astype(np.uint8)


def body_pixels(picture: ArrayLike) -> NDArray[np.bool_]:
    """Return the pixels of a grey or colour mask that differ from the background at its border."""
    grey = np.asarray(picture, dtype=np.float32)
    if grey.ndim == 3 and grey.shape[2] in (3, 4):
        grey = grey[..., :3].mean(axis=2)
    if grey.ndim != 2 or not grey.any():
        raise InputError("A mask must be one plane, with a body that stands out from its border.")
    background = np.median(np.r_[grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    body = np.abs(grey - background) > MASK_CONTRAST * np.ptp(grey)
    return body if body.any() else grey != 0


def template_for(mask: NDArray[np.bool_]) -> Template:
    """Return a mask as a template with regions if it is shaped like a larva, or else an arena."""
    with suppress(InputError):
        template = Template.from_mask(mask)
        if np.array_equal(template.mask, mask):
            return template
    edge = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    hull = shapely.multipoints(edge).convex_hull.buffer(0.5, cap_style="square", join_style="mitre")
    return Arena((mask.shape[0], mask.shape[1]), shapely.get_coordinates(hull)[:-1], {}, mask)


def align(
    points: Points,
    snout: ArrayLike,
    tail: ArrayLike,
    template: Template | None = None,
    *,
    belly_up: bool = False,
) -> NDArray[np.float64]:
    """Turn and scale points from another template, so that its snout and tail meet this one's.

    The body is not reshaped, so a deeper or slimmer one will not fill the outline exactly.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    snout
        The other template's snout, as ``(y, x)``.
    tail
        The tip of its tail.
    template
        The one to bring them onto. By default it is the built-in one.
    belly_up
        The belly is taken to lie towards larger y, or for an upright larva towards larger x,
        whichever way the larva faces. This says that it is on the other side.

    Returns
    -------
    np.ndarray
        ``(n, 2)`` of ``(y, x)`` in template pixels.
    """
    start, stop = as_yx([snout, tail]) @ np.array([1j, 1])
    if start == stop:
        raise InputError("The snout and the tail must be two different places.")
    axis = stop - start
    along_body = (as_yx(points) @ np.array([1j, 1]) - start) / axis
    mirrored = axis.real < 0 if abs(axis.real) >= abs(axis.imag) else axis.imag > 0
    if mirrored != belly_up:
        along_body = along_body.conj()
    ends = (template or default_template()).from_body([(0.5, 0), (0.5, 1)]) @ np.array([1j, 1])
    placed = ends[0] + along_body * (ends[1] - ends[0])
    return np.column_stack([placed.imag, placed.real])


def off_body(yx: NDArray[np.float64], template: Template) -> NDArray[np.float64]:
    """Return how far each point lies outside the template's body, in body lengths."""
    body, gaps = shapely.Polygon(template.outline[:, ::-1]), np.zeros(len(yx))
    shapely.prepare(body)
    off = ~shapely.intersects_xy(body, yx[:, 1], yx[:, 0])
    gaps[off] = shapely.distance(body, shapely.points(yx[off, ::-1])) / template.length
    return gaps


def check_on_template(yx: NDArray[np.float64], template: Template, group: str) -> list[str]:
    """Refuse foci that cannot be on this template, and return a note if many lie off its body."""
    gaps = off_body(yx, template)
    far, near = int((gaps > OUT_OF_REACH).sum()), int((gaps > FIN_DEPTH).sum())
    if far > MANY * len(yx):
        height, width = template.shape
        raise InputError(
            f"{far} of the {len(yx)} foci of {group} lie far off the template, which is {width} px "
            f"along x and {height} px along y. {REMEDY}"
        )
    if far or near > MANY * len(yx):
        return [
            f"{near} of the {len(yx)} foci of {group} lie well off the template's body. They are "
            f"kept, but maps, KL divergence and Jaccard move them to its nearest edge. {REMEDY}"
        ]
    return []
