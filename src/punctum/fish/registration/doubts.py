"""Why a traced larva needs a look before it is used."""

import numpy as np

from punctum.fish.registration.tracing import Trace
from punctum.fish.registration.views import Frame

UNCLEAR = "No clear larva was found: the outline is faint, or not shaped like one."
DEAD = "The larva looks dead, or is out of focus."
CURLED = "The larva is curled."
ROLLED = "The belly side is unclear. The larva may be seen from above or below."
END_UNCLEAR = "An end of the larva is unclear. It may run into debris or another larva."
HEAD_CUT = "The head is cut off by the frame."
TAIL_CUT = "The tail is cut off by the frame, so the length is judged from the head and yolk."
HALF_CUT = "Too little of the larva is in the frame to judge its length."
CROWDED = "There is more than one larva in the image. Only one is mapped."
SHORT = {
    DEAD: "dead",
    CURLED: "curled",
    ROLLED: "rolled",
    HEAD_CUT: "head out of frame",
    HALF_CUT: "half out of frame",
    END_UNCLEAR: "end unclear",
    UNCLEAR: "outline unclear",
    TAIL_CUT: "tail out of frame",
}
"""A word or two for each, the gravest first."""

SURE = 0.9
_SURE_TAIL = 0.8  # Less, since even a clear tail may seem to go on in its fin.
_UNSETTLED, _UNSETTLED_IF_CUT = 0.02, 0.05
_STRAIGHT = 0.85  # From snout to tail over the length, in a larva bent through 110 degrees.
_CUT = 0.015  # An end this far beyond the frame, in body lengths, is cut off.
_LEAST_SEEN = 0.55


def doubts(trace: Trace, frame: Frame) -> tuple[str, ...]:
    """Return a sentence for each cause of doubt."""
    body, length = trace.body, trace.body.axis.length
    seen = frame.holds(body.axis.place(np.linspace(_CUT, 1 - _CUT, 50) * length))
    unsettled = _UNSETTLED if seen[-1] else _UNSETTLED_IF_CUT
    tail_is_clear = trace.tail > _SURE_TAIL and trace.overrun < 1 - SURE
    causes = {
        UNCLEAR: trace.larva * trace.edges < SURE or trace.drift > unsettled,
        DEAD: trace.dead > 0.5,
        CURLED: np.hypot(*(body.tail - body.snout)) < _STRAIGHT * length,
        ROLLED: trace.rolled > 0.5 or trace.belly < SURE,
        END_UNCLEAR: (seen[0] and trace.snout < SURE) or (seen[-1] and not tail_is_clear),
        HEAD_CUT: not seen[0],
        TAIL_CUT: not seen[-1],
        HALF_CUT: seen.mean() < _LEAST_SEEN,
    }
    return tuple(reason for reason, holds in causes.items() if holds)
