"""The search of one image by itself."""

import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.progress import Progress, no_progress

from .inputs import Diameters, Polarity
from .looks import learn_looks
from .scoring import judge
from .spots import find_spots


def detect(
    image: ArrayLike,
    diameter_px: Diameters,
    *,
    polarity: Polarity = "auto",
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Find the gold particles in an image.

    Parameters
    ----------
    image
        One plane, grey or RGB(A), of any pixel type. Pixels that are not finite are ignored.
    diameter_px
        The particles' diameter in pixels, which may be 20% off, or a list of all sizes present. A
        ``Size`` gives a range.
    polarity
        Whether gold is "dark" or "bright". By default the image decides.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    pd.DataFrame
        A row for each particle, from top to bottom: ``y`` and ``x`` in pixels, its ``score`` from 1
        to 3, ``measured_px`` (its own diameter) and ``diameter_px`` (the given size that it belongs
        to).
    """
    found = find_candidates(image, diameter_px, polarity=polarity, progress=progress)
    return found[found["score"] >= 1].reset_index(drop=True)


def find_candidates(
    image: ArrayLike,
    diameter_px: Diameters,
    *,
    polarity: Polarity = "auto",
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return the gold particles in an image, and the near misses.

    Parameters
    ----------
    image
        As for ``detect``.
    diameter_px
        As for ``detect``.
    polarity
        Whether gold is "dark" or "bright". By default the image decides.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    pd.DataFrame
        The rows of ``detect``, and near misses with scores from 0.25 to 1: the best 200, or as many
        as there are particles.
    """
    spots = find_spots(image, diameter_px, polarity=polarity, progress=progress)
    return judge(spots, learn_looks([spots]))
