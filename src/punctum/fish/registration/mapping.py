"""The mapping between one larva's image and the template."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.planes import Plane, project, repair, sample, shrink
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.template import Template, default_template, offset_across, share_across
from punctum.spatial.points import Points, as_yx

YX = tuple[float, float]

SPINE = ("snout", "midline 1", "midline 2", "midline 3", "midline 4", "tail")
"""The landmarks that the axis passes through."""
KNOTS = np.array([0, 0.25, 0.48, 0.68, 0.85, 1])
"""Their usual shares of the way from snout to tail."""
STATIONS = (1 - np.cos(np.linspace(0, np.pi, 61))) / 2
"""Where the edges are recorded: closest together at the rounded ends."""
ORGANS = {"eye": (0.55, 0.066), "yolk": (0.67, 0.24)}
"""The body coordinates, as (across, along), to which these landmarks are pinned."""

_PINS_END = 0.45  # Behind this, the organs no longer pull points sideways.
_MOST_RESIZING = 1.3  # Beyond this, an outline says nothing about the larva now marked.


@dataclass(frozen=True)
class Registration:
    """Where a larva lies in its image. Edits return a new registration.

    Attributes
    ----------
    landmarks
        The points that a user may drag, as ``(y, x)`` in image pixels: "snout", "midline 1" to
        "midline 4", "tail", "eye" and "yolk".
    belly_side
        +1 if the belly would face down with the snout on the left, and -1 for the mirror image.
    back
        The back's distance from the axis at ``STATIONS``, in pixels, positive toward the belly.
    belly
        The same for the belly.
    reasons
        A sentence for each reason why the result needs a look.
    image_shape
        The height and width of its image, if known.
    template
        What it maps onto.
    """

    landmarks: dict[str, YX]
    belly_side: int
    back: tuple[float, ...] = field(repr=False)
    belly: tuple[float, ...] = field(repr=False)
    reasons: tuple[str, ...] = ()
    image_shape: tuple[int, int] | None = None
    template: Template = field(default_factory=default_template, repr=False, compare=False)

    @classmethod
    def from_landmarks(
        cls,
        snout: ArrayLike,
        tail: ArrayLike,
        belly: ArrayLike,
        midline: Points = (),
        *,
        template: Template | None = None,
        image_shape: tuple[int, int] | None = None,
    ) -> Self:
        """Map a larva of the usual build from clicks alone, with no image.

        Parameters
        ----------
        snout
            The front of the head, as ``(y, x)`` in pixels.
        tail
            The end of the body, without the fin.
        belly
            Any point on the belly's side of the midline.
        midline
            Points along a bent body, in any order.
        template
            By default the built-in one.
        image_shape
            The image's height and width, by which the part out of frame is known.

        Returns
        -------
        Registration
            A registration with the built-in template's outline.
        """
        first, last, below = as_yx([snout, tail, belly])
        path, waiting = [first], list(as_yx(midline))
        while waiting:
            path.append(waiting.pop(int(np.hypot(*(np.array(waiting) - path[-1]).T).argmin())))
        axis = Axis(np.array([*path, last]))
        offset = axis.locate(below[None])[1][0]
        if abs(offset) < 0.002 * axis.length:
            raise InputError("The belly point lies on the midline. Put it on the belly's side.")
        spine = named(SPINE, [first, *axis.place(KNOTS[1:-1] * axis.length), last])
        edges = _usual_edges(axis.length)
        bare = cls(spine, int(np.sign(offset)), *edges, image_shape=image_shape)
        return bare._with_organs(ORGANS).with_template(template or default_template())

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], template: Template | None = None) -> Self:
        """Rebuild a registration from ``to_dict``."""
        try:
            names, shape = (*SPINE, *ORGANS), record["image_shape"]
            return cls(
                named(names, [record["landmarks"][name] for name in names]),
                int(record["belly_side"]),
                tuple(record["back"]),
                tuple(record["belly"]),
                tuple(record["reasons"]),
                None if shape is None else (shape[0], shape[1]),
                template or default_template(),
            )
        except (KeyError, TypeError) as error:
            raise InputError(f"This is not a saved registration: {error!r}.") from error

    def to_dict(self) -> dict[str, Any]:
        """Return a record that can be saved as JSON, and that holds for any template."""
        return {
            "landmarks": {name: list(yx) for name, yx in self.landmarks.items()},
            "belly_side": self.belly_side,
            "back": list(self.back),
            "belly": list(self.belly),
            "reasons": list(self.reasons),
            "image_shape": None if self.image_shape is None else list(self.image_shape),
        }

    @property
    def snout(self) -> YX:
        """The front of the head."""
        return self.landmarks["snout"]

    @property
    def tail(self) -> YX:
        """The end of the body, without the fin; extrapolated if it is out of the frame."""
        return self.landmarks["tail"]

    @property
    def doubtful(self) -> bool:
        """Whether someone should look at this registration before it is used."""
        return bool(self.reasons)

    @property
    def length(self) -> float:
        """Body length along the axis, in image pixels."""
        return self._axis.length

    @property
    def depth(self) -> float:
        """The greatest distance from back to belly, in body lengths."""
        return float(np.subtract(self.belly, self.back).max() / self.length)

    @property
    def outline(self) -> Array:
        """The body's outline in the image, as ``(n, 2)`` corners."""
        arcs = self._station_arcs
        offsets = np.r_[self.back, self.belly[::-1]] * self.belly_side
        return self._axis.place(np.r_[arcs, arcs[::-1]], offsets)

    def to_template(self, points: Points) -> Array:
        """Map image points onto the template. A point off the body stays off it.

        Parameters
        ----------
        points
            ``(n, 2)`` of ``(y, x)`` in image pixels, or a DataFrame with ``y`` and ``x``.

        Returns
        -------
        np.ndarray
            ``(n, 2)`` of ``(y, x)`` in template pixels.
        """
        across, along = self._unpinned(as_yx(points)).T
        return self.template.from_body(_warp(across, along, self._pins, _pin_table(ORGANS)))

    def to_image(self, points: Points) -> Array:
        """Map template points into the image; the inverse of ``to_template``.

        Parameters
        ----------
        points
            ``(n, 2)`` of ``(y, x)`` in template pixels, or a DataFrame with ``y`` and ``x``.

        Returns
        -------
        np.ndarray
            ``(n, 2)`` of ``(y, x)`` in image pixels.
        """
        across, along = self.template.to_body(points).T
        return self._placed(_warp(across, along, _pin_table(ORGANS), self._pins))

    def straighten(self, image: ArrayLike) -> Plane:
        """Resample an image of this larva into the template's frame.

        Parameters
        ----------
        image
            Any channel of the larva's image. Colours and planes are averaged.

        Returns
        -------
        np.ndarray
            One plane of the template's shape, with zeros beyond the image.
        """
        plane = repair(project(image, "brightfield"), sharpness=3)
        small, pixel = shrink(plane, min(1, 1.5 * self.template.length / self.length))
        grid = self.to_image(np.indices(self.template.shape).reshape(2, -1).T)
        return sample(small, ((grid + 0.5) / pixel - 0.5).reshape(*self.template.shape, 2), 0)

    def with_template(self, template: Template) -> Self:
        """Map the same larva onto another template."""
        return replace(self, template=template)

    def with_landmarks(self, landmarks: Mapping[str, ArrayLike]) -> Self:
        """Move some landmarks. The others stay, unless that would fold or leave the body."""
        if unknown := set(landmarks) - set(self.landmarks):
            raise InputError(
                f"There is no landmark '{min(unknown)}'. They are: {', '.join(self.landmarks)}."
            )
        given = named(tuple(landmarks), list(landmarks.values()))
        moved = {n: yx for n, yx in given.items() if not np.allclose(yx, self.landmarks[n])}
        edited = replace(self, landmarks=self.landmarks | self._unfolded(moved) | moved)
        if abs(np.log(edited.length / self.length)) > np.log(_MOST_RESIZING):
            back, belly = _usual_edges(edited.length)
            edited = replace(edited, back=back, belly=belly)
        stranded = {
            name: ORGANS[name]
            for name, (across, along) in edited._organs().items()
            if name not in moved and not (0 < across < 1 and 0 < along < 2 * ORGANS[name][1])
        }
        return edited._with_organs(stranded) if moved else self

    def flipped_belly(self) -> Self:
        """Swap back and belly. The outline and the eye stay, and the yolk changes sides."""
        back, belly = (tuple(-value for value in edge) for edge in (self.belly, self.back))
        flipped = replace(self, belly_side=-self.belly_side, back=back, belly=belly)
        return flipped._with_organs({"yolk": self._organs()["yolk"]})

    def flipped_head_tail(self) -> Self:
        """Swap snout and tail. The outline and the side that the belly faces stay."""
        spine = dict(zip(SPINE, (self.landmarks[name] for name in SPINE[::-1]), strict=True))
        flipped = replace(self, landmarks=self.landmarks | spine, belly_side=-self.belly_side)
        back, belly = map(recorded, self._edges(self.length - flipped._station_arcs))
        return replace(flipped, back=back, belly=belly)._with_organs(self._organs())

    @cached_property
    def _axis(self) -> Axis:
        return Axis(np.array([self.landmarks[name] for name in SPINE]))

    @cached_property
    def _station_arcs(self) -> Array:
        # Tied to the landmarks, so that dragging the tail leaves the head's outline where it is.
        return np.interp(STATIONS, KNOTS, self._axis.knot_arcs)

    @cached_property
    def _pins(self) -> Array:
        (eye_across, eye), (yolk_across, yolk) = self._organs().values()
        # However the landmarks were dragged, the mapping must stay one to one.
        eye = float(np.clip(eye, 0.01, 0.3))
        yolk = float(np.clip(yolk, eye + 0.02, 0.7))
        eye_across, yolk_across = np.clip([eye_across, yolk_across], 0.15, 0.85)
        return _pin_table({"eye": (eye_across, eye), "yolk": (yolk_across, yolk)})

    def _edges(self, arc: Array) -> tuple[Array, Array]:
        arcs = self._station_arcs
        return np.interp(arc, arcs, self.back), np.interp(arc, arcs, self.belly)

    def _unpinned(self, yx: Array) -> Array:
        """Body coordinates by the outline alone, before the eye and yolk are pinned."""
        arc, offset = self._axis.locate(yx)
        across = share_across(offset * self.belly_side, *self._edges(arc), self.length)
        return np.column_stack([across, arc / self.length])

    def _placed(self, unpinned: Array) -> Array:
        arc = unpinned[:, 1] * self.length
        offset = offset_across(unpinned[:, 0], *self._edges(arc), self.length)
        return self._axis.place(arc, offset * self.belly_side)

    def _organs(self) -> dict[str, YX]:
        places = np.array([self.landmarks[name] for name in ORGANS])
        return named(tuple(ORGANS), self._unpinned(places))

    def _with_organs(self, organs: Mapping[str, YX]) -> Self:
        placed = named(tuple(organs), self._placed(as_yx(list(organs.values()))))
        return replace(self, landmarks=self.landmarks | placed)

    def _unfolded(self, moved: Mapping[str, YX]) -> dict[str, YX]:
        """Carry the midline along with a move that would otherwise double the axis back."""
        before = np.array([self.landmarks[name] for name in SPINE])
        after = np.array([moved.get(name, self.landmarks[name]) for name in SPINE])
        if all(first @ second > 0 for first, second in pairwise(np.diff(after, axis=0))):
            return {}
        held = [name in moved or name in ("snout", "tail") for name in SPINE]
        shifts = [np.interp(KNOTS, KNOTS[held], shift[held]) for shift in (after - before).T]
        return named(SPINE, before + np.transpose(shifts))


def named(names: tuple[str, ...], points: Points) -> dict[str, YX]:
    """Pair names with points."""
    return {n: (float(y), float(x)) for n, (y, x) in zip(names, as_yx(points), strict=True)}


def recorded(edge: Array) -> tuple[float, ...]:
    """Round an edge, so that a saved registration is short and loads back exactly."""
    return tuple(edge.round(2).tolist())


def _usual_edges(length: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    usual = default_template()
    back, belly = (np.array(usual.edges(STATIONS)) - usual.shape[0] / 2) * length / usual.length
    return recorded(back), recorded(belly)


def _pin_table(organs: Mapping[str, YX]) -> Array:
    """Rows of (across, along) that correspond between any two larvae."""
    yolk = organs["yolk"][1]
    behind = yolk + (1 - yolk) * (_PINS_END - ORGANS["yolk"][1]) / (1 - ORGANS["yolk"][1])
    return np.array([(0.5, 0), organs["eye"], organs["yolk"], (0.5, behind), (0.5, 1)])


def _warp(across: Array, along: Array, source: Array, target: Array) -> Array:
    """Stretch body coordinates, piece by piece, so that one set of pins lands on another."""
    old, new = (np.interp(along, source[:, 1], pins[:, 0]) for pins in (source, target))
    on_body = np.clip(across, 0, 1)
    pinned = np.where(on_body < old, on_body * new / old, 1 - (1 - on_body) * (1 - new) / (1 - old))
    shift = np.interp(along, source[:, 1], target[:, 1] - source[:, 1])
    return np.column_stack([pinned + across - on_body, along + shift])
