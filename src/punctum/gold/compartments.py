"""Named outlines, such as a synapse within a spine, and the particles that each one owns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

NO_OUTLINE = -1
RIM_SEGMENTS = 32
SLIVER = 1e-9
"""What is left of an outline is only rounding, if it is under this share of its area."""


@dataclass(frozen=True)
class Outline:
    """A region as it was drawn, and the rim in pixels around it that counts as well."""

    name: str
    window: Window
    rim: float = 0.0

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("An outline needs a name, such as synapse or background.")
        if not 0 <= self.rim < np.inf:
            raise InputError(f"The rim of {self.name} must be 0 or more, not {self.rim}.")

    @property
    def compartment(self) -> str:
        """The name without the trailing number that tells two of one compartment apart."""
        return compartment_of(self.name)


@dataclass(frozen=True)
class Compartments:
    """An image's outlines and what each one owns, which is None if nothing is left to it."""

    outlines: tuple[Outline, ...]
    owned: tuple[Window | None, ...]

    def owners(self, points: Points) -> NDArray[np.intp]:
        """Return the index of each point's outline, or ``NO_OUTLINE``."""
        yx = as_yx(points)
        owners = np.full(len(yx), NO_OUTLINE, np.intp)
        for index in _innermost_first(self.outlines):
            if (window := self.owned[index]) is not None:
                free = np.flatnonzero(owners == NO_OUTLINE)
                owners[free[window.contains(yx[free])]] = index
        return owners

    def window(self, compartment: str) -> Window | None:
        """Return all that the outlines of one compartment own."""
        parts = [
            window.geometry
            for outline, window in zip(self.outlines, self.owned, strict=True)
            if window is not None and outline.compartment == compartment
        ]
        return Window(shapely.union_all(parts)) if parts else None

    def places(self, points: Points) -> pd.DataFrame:
        """Return each point's outline, compartment, and distances to its edge and its centre.

        Both go by the outline as drawn, so ``edge_distance`` is negative in the rim. A point that
        no outline owns has empty cells.
        """
        yx, owners = as_yx(points), self.owners(points)
        dots = shapely.points(yx[:, ::-1])
        edge, centre = np.full((2, len(yx)), np.nan)
        for index, outline in enumerate(self.outlines):
            own, drawn = owners == index, outline.window.geometry
            side = np.where(outline.window.contains(yx[own]), 1, -1)
            edge[own] = side * shapely.distance(dots[own], drawn.boundary)
            centre[own] = shapely.distance(dots[own], drawn.centroid)
        names = self._names().reindex(owners).reset_index(drop=True)
        return names.assign(edge_distance=edge, centre_distance=centre)

    def counts(self, points: Points, labels: ArrayLike, names: Sequence[str]) -> pd.DataFrame:
        """Return a row for each outline and each label in ``names``, even with no particle.

        ``labels`` names each point's label. The columns are outline, compartment, label,
        particles, area and density, in pixels. An outline that owns nothing has no density.
        """
        owners, labels = self.owners(points), np.asarray(labels, object)
        if labels.shape != owners.shape:
            raise InputError(f"{len(owners)} points need as many labels, not {labels.size}.")
        areas = [0.0 if window is None else window.area for window in self.owned]
        table = self._names().assign(area=areas)
        table = table.merge(pd.DataFrame({"label": pd.Series(names, dtype=str)}), how="cross")
        particles = [
            np.count_nonzero((owners == index) & (labels == name))
            for index in range(len(self.outlines))
            for name in names
        ]
        table = table.assign(particles=np.array(particles, int))
        table["density"] = table["particles"] / table["area"].where(table["area"] > 0)
        return table[["outline", "compartment", "label", "particles", "area", "density"]]

    def _names(self) -> pd.DataFrame:
        rows = [(outline.name, outline.compartment) for outline in self.outlines]
        return pd.DataFrame(rows, columns=["outline", "compartment"], dtype=str)


def compartment_of(name: str) -> str:
    """Return "synapse" for "synapse 2", "synapse_2", "synapse-2" or "synapse2"."""
    return re.sub(r"[\s_#.-]*\d+$", "", name.strip()) or name.strip()


def divide(
    outlines: Sequence[Outline], frame: Window | None = None, holes: Sequence[Window] = ()
) -> Compartments:
    """Share an image out among its outlines. Where they overlap, the smaller one owns the overlap.

    A rim reaches into an outline that holds most of its own, but not into a neighbour. Nothing is
    owned outside ``frame`` or in one of the ``holes``.
    """
    drawn = [outline.window.geometry for outline in outlines]
    taken = shapely.union_all([hole.geometry for hole in holes])
    owned: list[Window | None] = [None] * len(outlines)
    for index in _innermost_first(outlines):
        claim = body = drawn[index]
        if rim := outlines[index].rim:
            beside = [other for other in drawn if body.intersection(other).area <= body.area / 2]
            grown = body.buffer(rim, quad_segs=RIM_SEGMENTS)
            claim = body.union(grown.difference(shapely.union_all(beside)))
        left = claim.difference(taken)
        if frame is not None:
            left = left.intersection(frame.geometry)
        pieces = [part for part in shapely.get_parts(left) if part.area > SLIVER * body.area]
        if pieces:
            owned[index] = Window(shapely.union_all(pieces))
        taken = taken.union(claim)
    return Compartments(tuple(outlines), tuple(owned))


def _innermost_first(outlines: Sequence[Outline]) -> list[int]:
    return sorted(range(len(outlines)), key=lambda index: outlines[index].window.area)
