"""The particle under the mouse, found from a small piece of the image."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError

from .inputs import Diameters, Polarity, as_picture, as_sizes, check_search, signs
from .looks import size_misfits
from .network import SPOT
from .planes import spots_in
from .spots import search_diameters
from .standards import Look
from .survey import trial_diameters

SURROUNDINGS = 3  # in diameters
AIM = 0.6  # how far from its centre a particle can be clicked, in its own diameters
SNAP_LOG_ODDS = -2.0  # low: the user has seen something, and often what the search missed
MEASURE_LOG_ODDS = 2.0


def snap_to_particle(
    image: ArrayLike,
    yx: ArrayLike,
    diameters_px: Diameters,
    *,
    polarity: Polarity = "auto",
    looks: Sequence[Look] | None = None,
) -> tuple[float, float, float, float] | None:
    """Find the centre and size of the particle under a click.

    Parameters
    ----------
    image
        As for ``detect``.
    yx
        The click, as ``(y, x)`` in pixels.
    diameters_px
        The sizes present, as for ``detect``.
    polarity
        Whether gold is "dark" or "bright". By default either is taken.
    looks
        A study's standard for each size, from ``learn_looks``.

    Returns
    -------
    tuple[float, float, float, float] | None
        ``(y, x, measured_px, diameter_px)``, or None if no particle lies there. ``diameter_px`` is
        the given size that is nearest to the measured one.
    """
    picture, sizes = as_picture(image), as_sizes(diameters_px)
    check_search(picture, sizes)
    spot = _surest_under(picture, yx, search_diameters(sizes), polarity, SNAP_LOG_ODDS)
    if spot is None:
        return None
    scales = [look.scale for look in looks or [Look()] * len(sizes)]
    nearest = np.abs(size_misfits([spot["measured_px"]], sizes, scales)).argmin()
    y, x = spot["yx"].tolist()
    return y, x, float(spot["measured_px"]), sizes[nearest].nominal


def measure_particle(image: ArrayLike, yx: ArrayLike, *, polarity: Polarity = "auto") -> float:
    """Measure the particle under a click, whatever its size.

    Parameters
    ----------
    image
        As for ``detect``.
    yx
        The click, as ``(y, x)`` in pixels.
    polarity
        Whether gold is "dark" or "bright". By default either is taken.

    Returns
    -------
    float
        Its diameter in pixels.

    Raises
    ------
    InputError
        If no clear particle lies there.
    """
    picture = as_picture(image)
    spot = _surest_under(picture, yx, trial_diameters(picture), polarity, MEASURE_LOG_ODDS)
    if spot is None:
        raise InputError(
            "There is no clear particle here. Click the middle of one that lies alone."
        )
    return float(spot["measured_px"])


def _surest_under(
    picture: NDArray, yx: ArrayLike, diameters: Sequence[float], polarity: Polarity, least: float
) -> NDArray | None:
    """Return the surest spot that covers the place, if its log odds are above ``least``."""
    click, choices = np.asarray(yx, dtype=float), signs(polarity)
    if click.shape != (2,):
        raise InputError(f"A place must be given as (y, x), not as {yx!r}.")
    if not ((click >= -0.5) & (click <= np.array(picture.shape[:2]) - 0.5)).all():
        return None
    parts = [np.empty(0, SPOT)]
    for diameter in diameters:
        start, stop = ((click + side * SURROUNDINGS * diameter).astype(int) for side in (-1, 1))
        parts += [spots_in(picture, (start, stop), diameter, sign) for sign in choices]
    spots = np.concatenate(parts)
    is_under = np.hypot(*(spots["yx"] - click).T) <= AIM * spots["measured_px"]
    spots = spots[is_under & (spots["log_odds"] > least)]
    return spots[spots["log_odds"].argmax()] if len(spots) else None
