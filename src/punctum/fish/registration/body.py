"""A larva's outline and landmarks in an image, and the registration that follows from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.mapping import (
    KNOTS,
    ORGANS,
    SPINE,
    STATIONS,
    Registration,
    named,
    recorded,
)

_TIP = 0.005  # Half the depth of the body at either end, in body lengths.


@dataclass(frozen=True)
class Body:
    """All places are (y, x). ``upper`` and ``lower`` are facing points of the two edges.

    They run from snout to tail, and are named as if the snout were on the left. ``belly_side`` is
    +1 if the lower one is the belly.
    """

    upper: Array
    lower: Array
    snout: Array
    tail: Array
    eye: Array
    yolk: Array
    belly_side: int

    @cached_property
    def spine(self) -> Array:
        """The places of the landmarks in ``SPINE``."""
        middle = fit_axis(np.vstack([self.snout, (self.upper + self.lower) / 2, self.tail]), KNOTS)
        return middle.place(KNOTS * middle.length)

    @cached_property
    def axis(self) -> Axis:
        return Axis(self.spine)

    @cached_property
    def polygon(self) -> shapely.Geometry:
        return shapely.make_valid(shapely.Polygon(np.vstack([self.upper, self.lower[::-1]])))

    def with_belly_on(self, side: int) -> Self:
        """Return the same outline with its belly on a side. The yolk goes with the belly."""
        arc, offset = self.axis.locate(self.yolk[None])
        yolk = self.axis.place(arc, offset * side * self.belly_side)[0]
        return replace(self, yolk=yolk, belly_side=side)

    def registration(self, shape: tuple[int, int], reasons: tuple[str, ...] = ()) -> Registration:
        """Map this body, in an image of some shape, onto the built-in template."""
        length, stations = self.axis.length, np.interp(STATIONS, KNOTS, self.axis.knot_arcs)

        def measured(edge: Array, tip: float) -> tuple[float, ...]:
            arc, offset = self.axis.locate(edge)
            arc = np.maximum.accumulate(np.r_[0, np.minimum(arc, length), length])
            return recorded(np.interp(stations, arc, np.r_[tip, offset * self.belly_side, tip]))

        back, belly = (self.upper, self.lower)[:: self.belly_side]
        landmarks = named(SPINE, self.spine) | named(tuple(ORGANS), [self.eye, self.yolk])
        edges = measured(back, -_TIP * length), measured(belly, _TIP * length)
        return Registration(landmarks, self.belly_side, *edges, reasons, shape)
