"""A larva from the user's clicks, which follows the body between them."""

from dataclasses import replace

from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.registration.automatic import is_larva, registered
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.registration.doubts import SURE
from punctum.fish.registration.mapping import KNOTS, Registration
from punctum.fish.registration.search import find_guesses
from punctum.fish.registration.tracing import Trace, settle
from punctum.fish.registration.views import Frame
from punctum.fish.template import Template, default_template
from punctum.spatial.points import Points, as_yx

_BOWS = (0, -0.12, 0.12, -0.25, 0.25, -0.45, 0.45)  # Sideways, over the distance between the ends.
_MOST_GUESSES = 12
_NEAR_GUESS, _NEAR_BODY = 0.15, 0.08  # In body lengths.


def larva_at(image: ArrayLike, clicks: Points, template: Template | None = None) -> Registration:
    """Map the larva that a user points out, in any channel that shows its body.

    Parameters
    ----------
    image
        Grey, RGB or a z-stack.
    clicks
        One to three ``(y, x)`` in pixels. One click is anywhere on the larva. Two are its snout and
        its tail, which stay where they are put. A third is on the belly's side.
    template
        As for ``find_larvae``.

    Returns
    -------
    Registration
        The larva. If no body shows between the ends, it is straight and of the usual build.

    Raises
    ------
    InputError
        If no body shows and there are fewer than three clicks.
    """
    frame, places = Frame.from_image(image), as_yx(clicks)
    if not 1 <= len(places) <= 3:
        raise InputError(f"A larva takes one, two or three clicks, not {len(places)}.")
    trace = _under(frame, places[0]) if len(places) == 1 else _between(frame, places[:2])
    if trace is None and len(places) == 3:
        straight = Registration.from_landmarks(*places, image_shape=frame.shape)
        return straight.with_template(template or default_template())
    if trace is None:
        raise InputError("No larva was made out there. Click its snout, its tail and its belly.")
    if len(places) == 3:
        side = 1 if trace.body.axis.locate(places[2:])[1][0] > 0 else -1
        trace = replace(trace, body=trace.body.with_belly_on(side), belly=1)
    return registered(trace, frame, template)


def _under(frame: Frame, click: Array) -> Trace | None:
    axes = [Axis(guess.spine) for guess in find_guesses(frame)]
    near = [axis for axis in axes if axis.distance(click[None])[0] < _NEAR_GUESS * axis.length]
    traces = [trace for axis in near[:_MOST_GUESSES] if (trace := settle(frame, axis))]
    return _best(
        [
            t
            for t in traces
            if t.body.axis.distance(click[None])[0] < _NEAR_BODY * t.body.axis.length
        ]
    )


def _between(frame: Frame, ends: Array) -> Trace | None:
    chord = Axis(ends)
    bow = 4 * KNOTS * (1 - KNOTS) * chord.length
    axes = [Axis(chord.place(KNOTS * chord.length, share * bow)) for share in _BOWS]
    traces = [trace for axis in axes if (trace := settle(frame, axis, ends))]
    return _best(
        [replace(trace, snout=1, tail=1, overrun=0) for trace in traces if trace.edges > SURE]
    )


def _best(traces: list[Trace]) -> Trace | None:
    believed = [trace for trace in traces if is_larva(trace)]
    return max(believed, key=lambda trace: trace.quality, default=None)
