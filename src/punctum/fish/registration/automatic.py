"""Registration of a brightfield image with no help from the user."""

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.registration.anatomy import Anatomy
from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.mapping import KNOTS, ORGANS, SPINE, STATIONS, Registration
from punctum.fish.registration.outline import Outline, trace_outline
from punctum.fish.registration.search import find_guesses
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT, Scene, Strip, log_scaled
from punctum.fish.planes import sample
from punctum.fish.template import Template, default_template

_MOST_GUESSES = 4
_FINAL_PASSES = 2
DEBUG = {}


def register(brightfield: ArrayLike, template: Template | None = None) -> Registration:
    """Find the larva in a side view and map it onto the template."""
    scene = Scene.from_image(brightfield)
    fits = [_refit(scene, _fit(scene, axis, axis.length)) for axis in _starting_axes(scene)]
    if not fits:
        raise InputError("No larva was found in the brightfield image.")
    fits.sort(key=lambda fit: -fit.quality)
    best = fits[0]
    for _ in range(_FINAL_PASSES):
        best = _refit(scene, best)
    DEBUG.update(best=best, fits=fits)
    return _registration(
        scene, best, ("The outline is unclear.",) if best.quality < 0.45 else ()
    ).with_template(template or default_template())


def _starting_axes(scene: Scene) -> list[Axis]:
    guesses = find_guesses(log_scaled(scene.light, scene.light[::4, ::4]))
    kept = []
    for guess in guesses:
        if guess.score > 0.6 * guesses[0].score and not any(
            np.hypot(*(guess.midline - other.midline).T).mean() < 0.15 * other.length
            for other in kept
        ):
            kept.append(guess)
    return [fit_axis(guess.midline, [0, 0.35, 0.7, 1]) for guess in kept[:_MOST_GUESSES]]


def _fit(scene: Scene, axis: Axis, length: float) -> Anatomy:
    return Anatomy(trace_outline(Strip.cut(scene, axis, length)))


def _refit(scene: Scene, fit: Anatomy) -> Anatomy:
    return _fit(scene, fit.outline.axis, _whole_length(fit))


def _leaves_frame(outline: Outline, end: int) -> bool:
    beyond = outline.along[end] + (0.015 if end else -0.005)
    place = np.array([[[outline.centre[end] - ACROSS[0], beyond - ALONG[0]]]]) * UNIT
    return bool(sample(outline.strip.seen, place)[0, 0] < 0.5)


def _whole_length(fit: Anatomy) -> float:
    outline = fit.outline
    seen = outline.axis.length
    if not _leaves_frame(outline, -1):
        return seen
    by_yolk = (fit.yolk[0] - outline.along[0]) / ORGANS["yolk"][1] * outline.strip.length
    stump = np.median(outline.depth[-6:-1])
    by_taper = seen / np.interp(
        stump, [0.022, 0.038, 0.056, 0.078, 0.1], [1, 0.88, 0.72, 0.55, 0.4]
    )
    trust = np.interp(stump, [0.03, 0.08], [1, 0.2])
    return float(max(seen, trust * by_taper + (1 - trust) * by_yolk))


def _registration(scene: Scene, fit: Anatomy, reasons: tuple[str, ...]) -> Registration:
    outline, strip = fit.outline, fit.outline.strip
    spine = scene.to_image(outline.axis.place(KNOTS * _whole_length(fit)))
    axis = Axis(spine)
    edges = []
    for edge in (outline.upper, outline.lower)[:: fit.belly_side]:
        arc, offset = axis.locate(scene.to_image(strip.place(outline.along, edge)))
        tip = 0.005 * axis.length * (1 if edges else -1)
        arc, offset = (
            np.maximum.accumulate(np.r_[arc, axis.length]),
            np.r_[offset * fit.belly_side, tip],
        )
        edges.append(tuple(np.interp(STATIONS * axis.length, arc, offset).round(2).tolist()))
    organs = scene.to_image(strip.place(*np.transpose([fit.eye, fit.yolk])))
    landmarks = dict(
        zip((*SPINE, *ORGANS), map(tuple, np.vstack([spine, organs]).tolist()), strict=True)
    )
    return Registration(landmarks, fit.belly_side, edges[0], edges[1], reasons, scene.shape)
