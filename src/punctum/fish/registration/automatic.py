"""Registration of a brightfield image with no help from the user."""

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.registration.anatomy import Anatomy
from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.mapping import KNOTS, ORGANS, SPINE, STATIONS, Registration, named
from punctum.fish.registration.outline import trace_outline
from punctum.fish.registration.scene import Scene
from punctum.fish.registration.search import Guess, find_guesses
from punctum.fish.registration.strip import Strip
from punctum.fish.template import Template, default_template

# Levels of Anatomy.quality.
_NO_LARVA, _PLAUSIBLE, _DOUBTFUL, _CONVINCING = 0.3, 0.38, 0.48, 0.62
_SECOND_LARVA = 0.45
_MOST_GUESSES = 7
_MOST_PASSES = 5
_SETTLED, _UNSETTLED = 0.002, 0.03  # How far an end moves in one more pass, in body lengths.
_SHORTEST_PX = 60
_LEAST_LOPSIDED, _LEAST_BELLY_EVIDENCE = 0.3, 0.35
# Body length over the image's long side. Small larvae cost the most to seek, and are rare.
_SIZES = ((1.6, 0.33), (0.3, 0.14))
DEBUG = {}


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
    DEBUG.update(best=best, fits=fits, drift=drift)
    reasons = _doubts(best, drift, fits[1:])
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


def _settle(scene: Scene, fit: Anatomy) -> tuple[Anatomy, float]:
    """Trace again along each new axis, until the result has forgotten the guess it began from."""
    for _ in range(_MOST_PASSES):
        again = _refit(scene, fit)
        drift = float(np.hypot(*(_spine(again) - _spine(fit)).T).max() / fit.whole_length)
        if drift > _UNSETTLED and again.quality < fit.quality - 0.05:
            break
        fit = again
        if drift < _SETTLED:
            break
    return fit, drift


def _spine(fit: Anatomy) -> Array:
    return fit.outline.axis.place(KNOTS * fit.whole_length)


def _lies_on(points: Array, fit: Anatomy) -> bool:
    """Whether most of the points are on a larva's body."""
    arc, offset = fit.outline.axis.locate(points)
    along, across = arc / fit.whole_length, offset / fit.whole_length
    return bool(np.mean((np.abs(along - 0.5) < 0.55) & (np.abs(across) < 0.09)) > 0.5)


def _doubts(best: Anatomy, drift: float, others: list[Anatomy]) -> tuple[str, ...]:
    crowded = any(
        other.quality > _SECOND_LARVA
        and other.whole_length > 0.5 * best.whole_length
        and not _lies_on(other.outline.axis.place(KNOTS * other.outline.axis.length), best)
        for other in others
    )
    one_sided = best.lopsidedness * best.belly_side > _LEAST_LOPSIDED
    doubts = {
        "There seems to be more than one larva in the image. Only one is mapped.": crowded,
        "No clear larva was found: the outline is faint, or not shaped like one.": (
            best.quality < _DOUBTFUL or drift > _UNSETTLED
        ),
        "The tail is cut off by the frame, so the length is judged from the head and yolk.": (
            best.tail_is_cut
        ),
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
        at_stations = np.interp(STATIONS * axis.length, np.maximum.accumulate(arc), offset)
        return tuple(at_stations.round(2).tolist())

    back, belly = (outline.upper, outline.lower)[::side]
    organs = scene.to_image(strip.place(*np.transpose([fit.eye, fit.yolk])))
    landmarks = named(SPINE, spine) | named(tuple(ORGANS), organs)
    edges = measured(back, tip=-0.005), measured(belly, tip=0.005)
    return Registration(landmarks, side, *edges, reasons, scene.shape)
