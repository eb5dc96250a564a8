"""The template fish, on which the points of many larvae are pooled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.spatial.points import Points, as_yx

Array = NDArray[np.float64]

OUTSIDE = "outside"
"""The region of a point off the body, in a fin for example."""
UNNAMED = "body"
"""The region of a point on the body that no named region covers."""

# A larva about three days old, as (x, y of the back, y of the belly).
_PROFILE = [
    (0, 100, 100), (1, 91, 109), (12, 77, 123), (30, 67, 132), (52, 62, 134), (75, 62, 138),
    (98, 64, 147), (120, 66, 150), (142, 68, 146), (165, 70, 132), (200, 73, 125),
    (250, 77, 123), (278, 80, 120), (305, 82, 116), (350, 85, 114), (425, 90, 110),
    (480, 94, 106), (499, 98, 102), (500, 100, 100),
]  # fmt: skip
# Corners as (x, y). Each region is then cut to the body.
_REGIONS = {
    "head": [(0, 0), (105, 0), (105, 97), (82, 104), (58, 116), (52, 200), (0, 200)],
    "heart": [(58, 116), (82, 104), (80, 200), (52, 200)],
    "yolk": [(82, 104), (105, 97), (135, 97), (170, 104), (205, 111), (205, 200), (80, 200)],
    "trunk": [(105, 0), (290, 0), (290, 200), (205, 200), (205, 111), (170, 104), (135, 97),
              (105, 97)],
    "caudal haematopoietic tissue": [(290, 101), (430, 101), (430, 200), (290, 200)],
    "tail": [(290, 0), (500, 0), (500, 200), (430, 200), (430, 101), (290, 101)],
}  # fmt: skip
# At two days the yolk is a ball that reaches up the flanks, with an extension as far as the vent.
_EMBRYO_YOLK = [(68, 114), (71, 99), (82, 87), (100, 79), (120, 77), (142, 82), (160, 92),
                (172, 100), (290, 101), (290, 200), (88, 200), (82, 139), (72, 128)]  # fmt: skip
_EMBRYO_DEPTH = 0.18  # The ball makes an embryo deeper than this, and a larva is slimmer.
_EYE_YX, _EYE_RADIUS = (104, 33), 20
_TINTS = {"eye": (62, 68, 84), "heart": (214, 158, 158), "yolk": (222, 200, 150),
          "caudal haematopoietic tissue": (200, 174, 192)}  # fmt: skip
_BODY_TINT, _LINE_TINT, _OVERSAMPLING = (184, 193, 204), (104, 114, 130), 4


@dataclass(frozen=True, eq=False)
class Template:
    """A larva seen from the side, with its snout on the left and its belly down.

    Attributes
    ----------
    shape
        The height and width of its frame, in template pixels.
    outline
        The body, as an ``(n, 2)`` polygon of ``(y, x)``.
    regions
        Such a polygon for each named region.
    """

    shape: tuple[int, int]
    outline: Array
    regions: dict[str, Array]

    @classmethod
    def from_mask(cls, mask: ArrayLike, regions: Mapping[str, ArrayLike] | None = None) -> Self:
        """Make a template from a mask of the body.

        Parameters
        ----------
        mask
            One plane, with the snout on the left and the belly down. The background is whatever
            value fills most of the border.
        regions
            For each name, a polygon of ``(y, x)`` or a mask of the same shape. By default the
            built-in regions are fitted to the body.

        Returns
        -------
        Template
            A template of the mask's shape.

        Raises
        ------
        InputError
            If the mask is not shaped like a larva that lies that way.
        """
        body = _foreground(np.asarray(mask))
        outline = _trace(body, "The template's mask")
        height, width = np.ptp(outline, axis=0)
        # A larva's bulk is in its front half.
        bulk = (_geometry(outline).centroid.x - outline[:, 1].min()) / width
        if width < 1.5 * height or bulk > 0.53:
            raise InputError(
                "The template's mask must show one larva on an even background, lying "
                "horizontally with its snout on the left and its belly down."
            )
        shape = (body.shape[0], body.shape[1])
        if regions is None:
            bare, default = cls(shape, outline, {}), default_template()
            regions = {n: bare.from_body(default.to_body(p)) for n, p in default.regions.items()}
        return cls(shape, outline, {n: _polygon(n, r, shape) for n, r in regions.items()})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Rebuild a template from ``to_dict``."""
        try:
            height, width = record["shape"]
            regions = {name: as_yx(corners) for name, corners in record["regions"].items()}
            return cls((int(height), int(width)), as_yx(record["outline"]), regions)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"This is not a saved template: {error!r}.") from error

    def to_dict(self) -> dict[str, Any]:
        """Return a record that can be saved as JSON."""
        regions = {name: corners.tolist() for name, corners in self.regions.items()}
        return {"shape": list(self.shape), "outline": self.outline.tolist(), "regions": regions}

    @property
    def length(self) -> float:
        """Body length, in template pixels."""
        return float(np.ptp(self.outline[:, 1]))

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """The pixels whose centres lie on the body."""
        y, x = np.indices(self.shape)
        return np.asarray(shapely.intersects_xy(_geometry(self.outline), x, y))

    @cached_property
    def along_regions(self) -> dict[str, Array]:
        """For each region, how far along the body each of an even sample of its points lies."""
        grid = np.stack(np.meshgrid(*(np.linspace(0.002, 0.998, n) for n in (25, 250))), axis=-1)
        body = grid.reshape(-1, 2)
        y, x = self.from_body(body).T
        found = {}
        for name, corners in self.regions.items():
            inside = shapely.intersects_xy(_geometry(corners), x, y)
            along = body[inside, 1] if inside.any() else self.to_body(corners)[:, 1]
            found[name] = np.clip(along, 0, 1)
        return found

    def middle_of(self, region: str) -> Array:
        """Return the ``(y, x)`` centre of a region's bounding box."""
        corners = self.regions[region]
        return np.asarray((corners.min(axis=0) + corners.max(axis=0)) / 2)

    def region_of(self, points: Points) -> NDArray[np.object_]:
        """Name each point's region. Where regions overlap, the smallest one wins.

        Parameters
        ----------
        points
            ``(n, 2)`` of ``(y, x)`` in template pixels, or a DataFrame with ``y`` and ``x``.

        Returns
        -------
        np.ndarray
            A name for each point: "body" if no region covers it, and "outside" if it is off the
            body.
        """
        y, x = as_yx(points).T
        names = np.full(len(y), UNNAMED, dtype=object)
        for name in self._largest_first():
            names[shapely.intersects_xy(_geometry(self.regions[name]), x, y)] = name
        names[~shapely.intersects_xy(_geometry(self.outline), x, y)] = OUTSIDE
        return names

    def edges(self, along: ArrayLike) -> tuple[Array, Array]:
        """Return the y of the back and of the belly, at shares of the way from snout to tail."""
        shares, back, belly = self._profile
        at = np.asarray(along, dtype=np.float64)
        return np.interp(at, shares, back), np.interp(at, shares, belly)

    def to_body(self, points: Points) -> Array:
        """Turn template points into body coordinates ``(across, along)``.

        ``along`` runs from 0 at the snout to 1 at the tail, and ``across`` from 0 at the back to 1
        at the belly. Off the body, ``across`` goes on in body lengths.
        """
        y, x = as_yx(points).T
        along = (x - self.outline[:, 1].min()) / self.length
        return np.column_stack([share_across(y, *self.edges(along), self.length), along])

    def from_body(self, body_points: Points) -> Array:
        """Turn body coordinates into template points; the inverse of ``to_body``."""
        across, along = as_yx(body_points).T
        y = offset_across(across, *self.edges(along), self.length)
        return np.column_stack([y, self.outline[:, 1].min() + along * self.length])

    def picture(self) -> NDArray[np.uint8]:
        """Draw the template and its regions, as an RGBA image that is clear around the body."""
        height, width = self.shape
        canvas = np.zeros((height * _OVERSAMPLING, width * _OVERSAMPLING, 4), dtype=np.uint8)
        canvas[..., :3] = _LINE_TINT
        parts = [(self.regions[n], _TINTS.get(n, _BODY_TINT)) for n in self._largest_first()]
        stroke = max(1, round(_OVERSAMPLING * self.length / 1000))
        for polygon, tint in [(self.outline, _BODY_TINT), *parts]:
            cv2.fillPoly(canvas, [_oversampled(polygon)], (*tint, 255))
            cv2.polylines(canvas, [_oversampled(polygon)], True, (*_LINE_TINT, 255), stroke)
        cv2.polylines(canvas, [_oversampled(self.outline)], True, (*_LINE_TINT, 255), 3 * stroke)
        return np.asarray(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA))

    def tints(self) -> dict[str, str]:
        """Return the regions that have a colour of their own in the ``picture``, by that colour."""
        return {f"#{bytes(_TINTS[name]).hex()}": name for name in self.regions if name in _TINTS}

    def _largest_first(self) -> list[str]:
        return sorted(self.regions, key=lambda name: -_geometry(self.regions[name]).area)

    @cached_property
    def _profile(self) -> tuple[Array, Array, Array]:
        # The very ends are left out: there the body has no depth to take a share of.
        shares = np.linspace(0.004, 0.996, 249)
        x = self.outline[:, 1].min() + shares * self.length
        cuts = shapely.linestrings([[(at, -1), (at, self.shape[0] + 1)] for at in x])
        bounds = shapely.bounds(shapely.intersection(cuts, _geometry(self.outline)))
        return shares, bounds[:, 1], bounds[:, 3]


def share_across(offset: Array, back: Array, belly: Array, length: float) -> Array:
    """Express offsets as 0 at the back and 1 at the belly, and in body lengths beyond them."""
    on_body = np.clip(offset, back, belly)
    return (on_body - back) / np.maximum(belly - back, 1e-9) + (offset - on_body) / length


def offset_across(share: Array, back: Array, belly: Array, length: float) -> Array:
    """Undo ``share_across``."""
    on_body = np.clip(share, 0, 1)
    return back + on_body * (belly - back) + (share - on_body) * length


@cache
def default_template() -> Template:
    """Return the built-in template: a larva about three days old.

    Returns
    -------
    Template
        200 x 500 px, with the snout at x = 0 and the tail at 500. Its regions are "head", "eye",
        "yolk", "heart", "trunk", "caudal haematopoietic tissue" and "tail".
    """
    x, back, belly = np.array(_PROFILE, dtype=np.float64).T
    corners = np.column_stack([np.r_[x, x[-2:0:-1]], np.r_[back, belly[-2:0:-1]]])
    for _ in range(3):  # Cutting corners three times gives a smooth curve.
        following = np.roll(corners, -1, axis=0)
        corners = np.stack([3 * corners + following, corners + 3 * following], 1).reshape(-1, 2) / 4
    corners[:, 0] = (corners[:, 0] - corners[:, 0].min()) * x[-1] / np.ptp(corners[:, 0])
    body = shapely.Polygon(corners)
    cut = {name: body & shapely.Polygon(polygon) for name, polygon in _REGIONS.items()}
    eye = shapely.Point(_EYE_YX[::-1]).buffer(_EYE_RADIUS)
    regions = {"head": cut.pop("head"), "eye": eye, "yolk": cut.pop("yolk"), **cut}
    return Template((200, 500), _corners(body), {n: _corners(g) for n, g in regions.items()})


@cache
def embryo_template() -> Template:
    """Return the built-in template with the regions of a two-day embryo, whose yolk is larger."""
    larva = default_template()
    yolk = shapely.Polygon(_EMBRYO_YOLK)
    regions = {}
    for name, corners in larva.regions.items():
        region = _geometry(larva.outline) & yolk if name == "yolk" else _geometry(corners) - yolk
        regions[name] = _corners(max(shapely.get_parts(region), key=shapely.area))
    return Template(larva.shape, larva.outline, regions)


def template_for_depth(depth: float) -> Template:
    """Return the built-in template that suits a body of this depth, in body lengths."""
    return embryo_template() if depth > _EMBRYO_DEPTH else default_template()


def _geometry(polygon: Array) -> shapely.Geometry:
    geometry = shapely.make_valid(shapely.Polygon(polygon[:, ::-1]))
    shapely.prepare(geometry)
    return geometry


def _corners(geometry: shapely.Polygon) -> Array:
    return shapely.get_coordinates(geometry.exterior)[:-1, ::-1].copy()


def _oversampled(polygon: Array) -> NDArray[np.int32]:
    return np.round((polygon[:, ::-1] + 0.5) * _OVERSAMPLING - 0.5).astype(np.int32)


def _foreground(mask: NDArray[Any]) -> NDArray[Any]:
    if mask.ndim != 2 or mask.size == 0:
        return mask
    values, counts = np.unique(
        np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]], return_counts=True
    )
    return np.asarray(mask != values[counts.argmax()])


def _trace(mask: NDArray[Any], what: str) -> Array:
    """Return the outline of a mask's largest piece."""
    if mask.ndim != 2:
        raise InputError(f"{what} must be one plane, but has the shape {mask.shape}.")
    found, _ = cv2.findContours(
        (mask != 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not found or cv2.contourArea(largest := max(found, key=cv2.contourArea)) == 0:
        raise InputError(f"{what} is empty.")
    # The contour joins pixel centres, and the pixels reach half a step further.
    pixels = shapely.LinearRing(largest[:, 0]).buffer(0.5, join_style="mitre", mitre_limit=1.5)
    return _corners(pixels)


def _polygon(name: str, region: ArrayLike, shape: tuple[int, int]) -> Array:
    if name == OUTSIDE:
        raise InputError(f"A region cannot be named '{OUTSIDE}', which means off the body.")
    array = np.asarray(region)
    if array.shape == shape:
        return _trace(array, f"The region '{name}'")
    if array.ndim != 2 or array.shape[1] != 2 or len(array) < 3:
        raise InputError(
            f"The region '{name}' must be a polygon of three or more (y, x) corners, or a mask "
            f"of the template's shape {shape}, but has the shape {array.shape}."
        )
    return as_yx(array)
