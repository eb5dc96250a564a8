"""Registration of a brightfield image with no help from the user."""

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.registration.anatomy import Anatomy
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
from punctum.fish.registration.outline import trace_outline
from punctum.fish.registration.scene import Scene
from punctum.fish.registration.search import Guess, find_guesses
from punctum.fish.registration.strip import Strip
from punctum.fish.template import Template, default_template

# Levels of Anatomy.quality.
TAIL_CUT = "The tail is cut off by the frame, so the length is judged from the head and yolk."
_NO_LARVA, _PLAUSIBLE, _SECOND_LARVA, _DOUBTFUL, _CONVINCING = 0.3, 0.38, 0.45, 0.48, 0.62
_MOST_GUESSES = 7
_MOST_PASSES = 6
_SETTLED, _UNSETTLED = 0.002, 0.03  # How far an end moves in one more pass, in body lengths.
_SHORTEST_PX = 60
_LEAST_LOPSIDED, _LEAST_BELLY_EVIDENCE = 0.3, 0.35
# Body length over the image's long side. Small larvae cost the most to seek, and are rare.
_SIZES = ((1.6, 0.33), (0.3, 0.14))


def register(brightfield: ArrayLike, template: Template | None = None) -> Registration:
    """Find the larva in a side view, and map it onto the template.

    The image may be grey, RGB or a z-stack. With no larva in it, this raises ``InputError``.
    A result that needs a look, for any other cause, is ``doubtful`` and has ``reasons``.
    """
    scene = Scene.from_image(brightfield)
    fits: list[Anatomy] = []
    for largest, smallest in _SIZES:
        fits += _fit_guesses(scene, find_guesses(scene, largest, smallest))
        fits.sort(key=lambda fit: -fit.quality)
        if fits and fits[0].quality > _PLAUSIBLE:
            break
    if not fits or fits[0].quality < _NO_LARVA:
        raise InputError(
            "No larva was found in the brightfield image. It must show one larva, darker than the "
            "water around it. If it does, or if this is fluorescence, place the landmarks by hand."
        )
    best, drift = _settle(scene, fits[0])
    reasons = _doubts(best, drift, any(_is_second_larva(scene, fit, best) for fit in fits[1:]))
    return _registration(scene, best, reasons).with_template(template or default_template())


def _fit_guesses(scene: Scene, guesses: list[Guess]) -> list[Anatomy]:
    """Outline the best guesses, passing over those that lie on a larva already found."""
    tried: list[Guess] = []
    fits: list[Anatomy] = []
    for guess in guesses:
        found = [fit for fit in fits if fit.quality > _CONVINCING]
        if len(tried) == _MOST_GUESSES or guess.score < (0.7 if found else 0.5) * guesses[0].score:
            break
        if any(guess.repeats(other) for other in tried) or any(
            _lies_on(guess.midline[1:4], fit) for fit in found
        ):
            continue
        tried.append(guess)
        axis = fit_axis(guess.midline, [0, 0.35, 0.7, 1])
        fit = Anatomy(trace_outline(Strip.cut(scene, axis, axis.length)))
        fits.append(max(fit, _refit(scene, fit), key=lambda each: each.quality))
    return [fit for fit in fits if fit.whole_length * scene.pixel.mean() >= _SHORTEST_PX]


def _refit(scene: Scene, fit: Anatomy) -> Anatomy:
    length = fit.implied_length if fit.tail_is_blunt else fit.whole_length
    return Anatomy(trace_outline(Strip.cut(scene, fit.outline.axis, length)))


def _settle(scene: Scene, first: Anatomy) -> tuple[Anatomy, float]:
    """Trace again along each new axis, until the result has forgotten the guess it began from.

    Also return how far it still moves in a pass, which is infinite if it only got worse.
    """
    fit = first
    for _ in range(_MOST_PASSES):
        before, fit = fit, _refit(scene, fit)
        drift = float(np.hypot(*(_spine(fit) - _spine(before)).T).max() / fit.whole_length)
        if drift < _SETTLED:
            break
    return (fit, drift) if fit.quality > 0.75 * first.quality else (first, np.inf)


def _spine(fit: Anatomy) -> Array:
    return fit.outline.axis.place(KNOTS * fit.whole_length)


def _lies_on(points: Array, fit: Anatomy) -> bool:
    """Whether most of the points are on a larva's body."""
    arc, offset = fit.outline.axis.locate(points)
    along, across = arc / fit.whole_length, offset / fit.whole_length
    return bool(np.mean((np.abs(along - 0.5) < 0.55) & (np.abs(across) < 0.09)) > 0.5)


def _is_second_larva(scene: Scene, other: Anatomy, best: Anatomy) -> bool:
    def rivals(fit: Anatomy, least_quality: float) -> bool:
        axis = fit.outline.axis
        large = fit.whole_length > 0.5 * best.whole_length
        return (
            fit.quality > least_quality
            and large
            and not _lies_on(axis.place(KNOTS * axis.length), best)
        )

    if not rivals(other, _PLAUSIBLE):
        return False
    # A larva holds still when it is traced again. A shadow that happened to fit wanders off.
    settled, drift = _settle(scene, other)
    return drift < _UNSETTLED and rivals(settled, _SECOND_LARVA)


def _doubts(best: Anatomy, drift: float, crowded: bool) -> tuple[str, ...]:
    one_sided = best.lopsidedness * best.belly_side > _LEAST_LOPSIDED
    doubts = {
        "There seems to be more than one larva in the image. Only one is mapped.": crowded,
        "No clear larva was found: the outline is faint, or not shaped like one.": (
            best.quality < _DOUBTFUL or drift > _UNSETTLED
        ),
        TAIL_CUT: best.tail_is_cut,
        "The tail ends bluntly, so its tip may have been missed.": (best.tail_is_blunt),
        "The head is cut off by the frame.": best.head_is_cut,
        "The belly side is unclear. The larva may be seen from above or below.": (
            not one_sided or abs(best.belly_evidence) < _LEAST_BELLY_EVIDENCE
        ),
    }
    return tuple(reason for reason, holds in doubts.items() if holds)


def _registration(scene: Scene, fit: Anatomy, reasons: tuple[str, ...]) -> Registration:
    outline, strip, side = fit.outline, fit.outline.strip, fit.belly_side
    spine = scene.to_image(_spine(fit))
    axis = Axis(spine)

    def measured(edge: Array, tip: float) -> tuple[float, ...]:
        arc, offset = axis.locate(scene.to_image(strip.place(outline.along, edge)))
        arc, offset = np.r_[arc, axis.length], np.r_[offset * side, tip * axis.length]
        stations = np.interp(STATIONS, KNOTS, axis.knot_arcs)
        return recorded(np.interp(stations, np.maximum.accumulate(arc), offset))

    back, belly = (outline.upper, outline.lower)[::side]
    organs = scene.to_image(strip.place(*np.transpose([fit.eye, fit.yolk])))
    landmarks = named(SPINE, spine) | named(tuple(ORGANS), organs)
    edges = measured(back, tip=-0.005), measured(belly, tip=0.005)
    return Registration(landmarks, side, *edges, reasons, scene.shape)
