"""Finding and registering larvae with no help from the user."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.registration.body import Body
from punctum.fish.registration.doubts import CROWDED, SURE, doubts
from punctum.fish.registration.mapping import Registration
from punctum.fish.registration.search import find_guesses
from punctum.fish.registration.tracing import Trace, settle
from punctum.fish.registration.views import Frame
from punctum.fish.template import Template, template_for_depth

_SIZES = (0.55, 1.6)  # Of the usual length in a frame. A doubtful fit outside these is debris.
_SHORTEST_PX = 44
_SAME = 0.07  # Two lines this close, in body lengths, lie on one body.
_MOST_TRIES = 3
_MOST_FAILURES = 25  # Guesses come best first, so after so many in a row the rest are debris too.


def find_larvae(image: ArrayLike, template: Template | None = None) -> list[Registration]:
    """Find every larva in a frame, and map each onto the template.

    Parameters
    ----------
    image
        Any channel that shows the bodies: grey, RGB or a z-stack. A larva must be at least 50 px
        long, and a 25th of the image's long side.
    template
        By default the built-in one, with an embryo's regions if the body is as deep as an embryo's.

    Returns
    -------
    list[Registration]
        One for each larva, in reading order; empty if there is none. One that needs a look is
        ``doubtful`` and has ``reasons``.
    """
    frame = Frame.from_image(image)
    bodies = _in_reading_order(trace_all(frame))
    return [registered(trace, frame, template) for trace in bodies]


def register(brightfield: ArrayLike, template: Template | None = None) -> Registration:
    """Map the one larva of an image onto the template.

    Parameters
    ----------
    brightfield
        Brightfield or any other channel that shows the body, as for ``find_larvae``.
    template
        As for ``find_larvae``.

    Returns
    -------
    Registration
        Check its ``doubtful``. With several larvae it is the least doubtful one, and is marked as
        doubtful itself.

    Raises
    ------
    InputError
        If no larva is found.
    """
    larvae = find_larvae(brightfield, template)
    if not larvae:
        raise InputError(
            "No larva was found. The image must show a larva's body, in brightfield, dark field "
            "or fluorescence. If it does, place the landmarks by hand."
        )
    best = min(larvae, key=lambda larva: (len(larva.reasons), -larva.length))
    return best if len(larvae) == 1 else replace(best, reasons=(CROWDED, *best.reasons))


def registered(trace: Trace, frame: Frame, template: Template | None) -> Registration:
    """Turn a trace into a registration, with its doubts."""
    registration = trace.body.registration(frame.shape, doubts(trace, frame))
    return registration.with_template(template or template_for_depth(registration.depth))


def trace_all(frame: Frame) -> list[Trace]:
    """Trace each guess, and keep the best trace of each larva."""
    traces: list[Trace] = []
    failures = 0
    for guess in find_guesses(frame):
        # A doubtful larva gets a few tries, from the guesses at other sizes.
        earlier = [trace for trace in traces if _lies_on(guess.spine[:3], trace.body)]
        if len(earlier) >= _MOST_TRIES or any(not doubts(trace, frame) for trace in earlier):
            continue
        trace = settle(frame, Axis(guess.spine))
        if trace and is_larva(trace):
            traces.append(trace)
            failures = 0
        elif (failures := failures + 1) == _MOST_FAILURES:
            break
    kept: list[Trace] = []
    for trace in sorted(traces, key=lambda trace: -trace.quality):
        if not any(_repeats(trace.body, other.body) for other in kept):
            kept.append(trace)
    sure = [trace for trace in kept if trace.quality > SURE] or kept[:1]
    if not sure:
        return []
    least, most = np.median([trace.body.axis.length for trace in sure]) * np.array(_SIZES)
    return [t for t in kept if least < t.body.axis.length < most or not doubts(t, frame)]


def is_larva(trace: Trace) -> bool:
    """Say whether a trace is of a larva. A sick one may look little like it but for its outline."""
    least = 0.15 if trace.shape > SURE else 0.5
    return trace.larva > least and trace.body.axis.length > _SHORTEST_PX


def _lies_on(points: Array, body: Body) -> bool:
    """Whether most of the points are on a body."""
    return bool(np.mean(body.axis.distance(points) < _SAME * body.axis.length) > 0.7)


def _repeats(body: Body, better: Body) -> bool:
    """Whether a body claims the head and yolk of a better one, or they mostly coincide."""
    front = body.axis.place(np.linspace(0, 0.37, 8) * body.axis.length)
    shared = (body.polygon & better.polygon).area
    return _lies_on(front, better) or shared > min(body.polygon.area, better.polygon.area) / 2


def _in_reading_order(traces: list[Trace]) -> list[Trace]:
    """Sort into rows from the top, each from the left, so that neighbours have close numbers."""
    waiting, ordered = sorted(traces, key=lambda trace: trace.body.yolk[0]), []
    while waiting:
        limit = waiting[0].body.yolk[0] + 0.25 * waiting[0].body.axis.length
        row = [trace for trace in waiting if trace.body.yolk[0] <= limit]
        ordered += sorted(row, key=lambda trace: trace.body.yolk[1])
        waiting = waiting[len(row) :]
    return ordered
