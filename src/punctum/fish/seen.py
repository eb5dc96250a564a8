"""How much of a larva lies in its image."""

from typing import NamedTuple

import numpy as np

from punctum.fish.registration import Registration
from punctum.fish.template import Template
from punctum.spatial.points import Points

ENOUGH = 0.9
"""The share of a region, or of the body's depth at one place, that must be in the frame."""
_STATIONS = 200
_TIP = 0.02  # An end is not known more exactly than this.
_ACROSS = np.linspace(0.05, 0.95, 10)


class Seen(NamedTuple):
    """A stretch of the body, in shares of the way from the snout (0) to the tail (1)."""

    start: float = 0.0
    stop: float = 1.0

    @property
    def share(self) -> float:
        """How much of the body's length this is."""
        return self.stop - self.start

    def holds(self, template: Template, points: Points) -> np.ndarray:
        """Tell which template points lie in this stretch. A fin belongs to the nearest end."""
        along = np.clip(template.to_body(points)[:, 1], 0, 1)
        return np.asarray((along >= self.start) & (along <= self.stop))

    def columns(self, template: Template) -> np.ndarray:
        """Tell which columns of the template's pixels lie in this stretch."""
        x = np.arange(template.shape[1])
        return self.holds(template, np.column_stack([np.zeros_like(x), x]))

    def regions(self, template: Template) -> list[str]:
        """List the regions of which so much was seen that their foci can be counted."""
        return [
            name
            for name, along in template.along_regions.items()
            if ((along >= self.start) & (along <= self.stop)).mean() >= ENOUGH
        ]


def seen_of(registration: Registration) -> Seen:
    """Return the longest stretch of a larva that lies within its frame."""
    if registration.image_shape is None:
        return Seen()
    along = (np.arange(_STATIONS) + 0.5) / _STATIONS
    grid = np.stack(np.meshgrid(_ACROSS, along), axis=-1).reshape(-1, 2)
    yx = registration.to_image(registration.template.from_body(grid))
    framed = ((yx >= -0.5) & (yx <= np.subtract(registration.image_shape, 0.5))).all(axis=1)
    whole = framed.reshape(_STATIONS, -1).mean(axis=1) >= ENOUGH - 1e-9
    ends = np.flatnonzero(np.diff(np.r_[False, whole, False])).reshape(-1, 2)
    if not len(ends):
        return Seen(0, 0)
    start, stop = (ends[np.diff(ends).argmax()] / _STATIONS).tolist()
    return Seen(0.0 if start <= _TIP else start, 1.0 if stop >= 1 - _TIP else stop)


def common_stretch(starts: np.ndarray, stops: np.ndarray) -> Seen:
    """Return the stretch on which larvae are compared: the most body that whole sets of them share.

    It has the greatest product of its length and the number of larvae in which all of it was seen.
    """
    first, last = np.unique(starts), np.unique(stops)
    larvae = (starts <= first[:, None]).astype(int) @ (stops >= last[:, None]).T.astype(int)
    start, stop = np.unravel_index((larvae * (last - first[:, None])).argmax(), larvae.shape)
    return Seen(float(first[start]), float(last[stop]))
