"""From a rough line along a larva to its outline and landmarks, by the tracing network."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from scipy.special import expit, softmax

from punctum.fish.planes import Plane
from punctum.fish.registration import networks
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.registration.body import Body
from punctum.fish.registration.mapping import KNOTS
from punctum.fish.registration.views import Frame, from_strip, to_strip

VERDICT_UNIT = 4
"""The mean of each of the network's last four maps, times this, is a verdict's logit."""

_NEAR = 2  # Cells on either side of a peak that belong to it: 5% of the body's length.
_FEWEST_COLUMNS = 12
_EDGE_POINTS = 64
_MOST_PASSES = 4
_SETTLED = 0.04
_STRETCHES = (0.92, 1, 1.08)
_HOPELESS = 0.05


@dataclass(frozen=True)
class Trace:
    """A body, and the network's beliefs about it, each from 0 to 1.

    ``larva``: that it is one, with its head first. ``belly``: that the belly's side is right.
    ``snout``, ``tail`` and ``edges``: that they lie within 5% of its length from where they are
    put. ``overrun``: that the tail ends sooner than that.
    ``drift`` is how far its spine is from that of another try, in body lengths.
    """

    body: Body
    larva: float
    belly: float
    rolled: float
    dead: float
    snout: float
    tail: float
    edges: float
    overrun: float
    drift: float

    @property
    def shape(self) -> float:
        """The belief in its whole outline."""
        return self.snout * self.tail * self.edges

    @property
    def quality(self) -> float:
        """For choosing between traces of one larva."""
        return self.larva * self.shape - self.drift


def settle(frame: Frame, axis: Axis, ends: Array | None = None) -> Trace | None:
    """Trace along each new axis until it fits, and then average a few traces along that.

    ``ends`` holds the snout and tail at a user's clicks. Give None where there is no body to trace.
    """
    for _ in range(_MOST_PASSES):
        trace = _trace(frame, axis, ends)
        if trace is None or (ends is None and trace.larva < _HOPELESS):
            return trace
        axis = trace.body.axis
        if trace.drift < _SETTLED:
            break
    stretched = (Axis(axis.place(KNOTS * axis.length * stretch)) for stretch in _STRETCHES)
    traces = [trace for each in stretched if (trace := _trace(frame, each, ends))]
    return _averaged(traces) if len(traces) == len(_STRETCHES) else None


def _averaged(traces: list[Trace]) -> Trace:
    """Return the mean of some traces. Its ``drift`` is how far the furthest is from that."""

    def mean(values: Iterable[Any]) -> Any:
        return np.mean(list(values), axis=0)

    bodies = [trace.body for trace in traces]
    upper = mean(_evenly(body.upper) for body in bodies)
    lower = mean(_evenly(body.lower) for body in bodies)
    snout, tail, eye, yolk = mean((b.snout, b.tail, b.eye, b.yolk) for b in bodies)
    below = mean(t.belly if t.body.belly_side > 0 else 1 - t.belly for t in traces)
    body = Body(upper, lower, snout, tail, eye, yolk, 1 if below > 0.5 else -1)
    furthest = max(np.hypot(*(other.spine - body.spine).T).max() for other in bodies)
    names = ("larva", "rolled", "dead", "snout", "tail", "edges", "overrun")
    beliefs = {name: mean(getattr(trace, name) for trace in traces) for name in names}
    return Trace(body, belly=max(below, 1 - below), drift=furthest / body.axis.length, **beliefs)


def _evenly(edge: Array) -> Array:
    """Give an edge a fixed number of points."""
    steps = np.linspace(0, len(edge) - 1, _EDGE_POINTS)
    return np.column_stack([np.interp(steps, np.arange(len(edge)), c) for c in edge.T])


def _trace(frame: Frame, axis: Axis, ends: Array | None) -> Trace | None:
    maps = _both_ways_up(frame.strip(axis))
    peaks = [_peak(plane) for plane in maps[2:6]]
    cells = np.array([place for place, _ in peaks])
    snout, tail, eye, yolk = from_strip(axis, cells)
    first, last = cells[:2, 1]
    if ends is not None:
        (snout, tail), (first, last) = ends, to_strip(axis, ends)[:, 1]
    columns = np.arange(maps.shape[2])
    columns = columns[(columns > first + 0.25) & (columns < last - 0.25)]
    if len(columns) < _FEWEST_COLUMNS:
        return None
    rows, sure = _ridges(maps[:2, :, columns])
    upper, lower = (from_strip(axis, np.c_[edge, columns]) for edge in np.sort(rows, axis=0))
    larva, belly, rolled, dead = expit(VERDICT_UNIT * maps[6:].mean((1, 2))).tolist()
    body = Body(upper, lower, snout, tail, eye, yolk, 1 if belly > 0.5 else -1)
    moves = np.hypot(*(body.spine - axis.place(KNOTS * axis.length)).T)
    seen = frame.holds((upper + lower) / 2)
    if not seen.any():
        return None
    return Trace(
        body,
        larva=larva,
        belly=max(belly, 1 - belly),
        rolled=rolled,
        dead=dead,
        snout=peaks[0][1],
        tail=peaks[1][1],
        edges=float(sure[:, seen].mean()),
        overrun=float(softmax(maps[3])[:, : max(int(np.ceil(cells[1, 1])) - _NEAR, 0)].sum()),
        drift=float(moves.max() / axis.length),
    )


def _both_ways_up(strip: Plane) -> Plane:
    """Average the maps of a strip and of its mirror image, so that mirroring changes nothing.

    They are: the upper and lower edge; snout, tail, eye and yolk; larva, belly, rolled and dead.
    """
    maps, mirrored = networks.run("tracer", np.stack([strip, strip[:, ::-1]]))
    mirrored = mirrored[[1, 0, *range(2, len(maps))], ::-1]
    mirrored[7] *= -1
    return np.asarray((maps + mirrored) / 2)


def _peak(logits: Plane) -> tuple[Array, float]:
    """Return the centre of a map's highest peak, and the share of the belief that it holds."""
    cells = np.indices(logits.shape).reshape(2, -1).T
    belief = softmax(logits)
    top = cv2.GaussianBlur(belief, (2 * _NEAR + 1,) * 2, _NEAR, borderType=cv2.BORDER_CONSTANT)
    belief = belief.ravel() * (np.abs(cells - cells[top.argmax()]).max(1) <= _NEAR)
    return belief @ cells / belief.sum(), float(belief.sum())


def _ridges(logits: Plane) -> tuple[Array, Array]:
    """Do as ``_peak`` does, in each column of each map."""
    rows = np.arange(logits.shape[1])[:, None]
    belief = softmax(logits, axis=1)
    belief *= np.abs(rows - belief.argmax(1, keepdims=True)) < _NEAR
    return (belief * rows).sum(1) / belief.sum(1), belief.sum(1)
