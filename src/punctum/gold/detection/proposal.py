"""The sizes of gold that an image shows, for a user who does not know them."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.signal import find_peaks

from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.sizes import Size

from .inputs import MIN_DIAMETER_PX, Polarity, as_picture, signs
from .network import SURE
from .search import detect
from .spots import one_per_place
from .survey import surer_sign, survey, trial_diameters

SMOOTHING = 0.08  # in logs of the diameter
MIN_PARTICLES, CLEAR_SCORE = 3, 2.0
VALLEY = 0.5  # two sizes have a dip between them, of this share of the lower peak
RANGE_RATIO = 1.9  # a population whose middle 90% spans more is a range


def propose_sizes(
    image: ArrayLike, *, polarity: Polarity = "auto", progress: Progress = no_progress
) -> list[Size]:
    """Return the sizes, as measured, of which the image has several particles.

    Parameters
    ----------
    image
        As for ``detect``.
    polarity
        Whether gold is "dark" or "bright". By default the image decides.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    list[Size]
        Sizes in pixels, which ``detect`` takes. It is empty if the image shows none.
    """
    picture, choices = as_picture(image), signs(polarity)
    trials, surveys = trial_diameters(picture), []
    for done, diameter in enumerate(trials):
        progress(done / len(trials) / 2, "Looking for particles of any size")
        surveys.append(survey(picture, diameter))
    if not surveys:
        return []
    sign = surer_sign(surveys) if len(choices) > 1 else choices[0]
    spots = one_per_place(np.concatenate([found[sign] for found in surveys]))
    spots = spots[(spots["log_odds"] > SURE) & (spots["measured_px"] > MIN_DIAMETER_PX)]
    sizes = _populations(spots["measured_px"])
    if not sizes:
        return []
    # Dust and texture have their surest spots too, which a whole search rejects.
    side: Polarity = "dark" if sign > 0 else "bright"
    found = detect(picture, sizes, polarity=side, progress=part_of(progress, 0.5, 1))
    counts = found.loc[found["score"] > CLEAR_SCORE, "diameter_px"].value_counts()
    return [size for size in sizes if counts.get(size.nominal, 0) >= MIN_PARTICLES]


def _populations(diameters: NDArray) -> list[Size]:
    """Return a size or a range for each hump in the diameters' distribution."""
    grid = np.arange(0, 7, SMOOTHING / 4)
    density = np.exp(-(((grid[:, None] - np.log(diameters)) / SMOOTHING) ** 2) / 2).sum(axis=1)
    peaks, _ = find_peaks(density, MIN_PARTICLES / 2, prominence=VALLEY * density)
    cuts = [grid[a + density[a:b].argmin()] for a, b in pairwise(peaks)]
    hump = np.searchsorted(cuts, np.log(diameters))
    sizes = []
    for index in range(len(peaks)):
        low, middle, high = np.quantile(
            diameters[hump == index], [0.05, 0.5, 0.95], method="nearest"
        ).tolist()
        sizes.append(Size(low, high) if high > RANGE_RATIO * low else Size(middle, middle))
    return sizes
