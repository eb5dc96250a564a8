"""Scores that say how much each spot is like the image's typical particle."""

import numpy as np
from numpy.typing import NDArray

from .reference import ASYMMETRY_FLOOR, MIN_CROWD, MIN_CROWD_SIGNAL, Reference, log_ratio, quality

THRESHOLD = 0.36  # the share of a typical particle's merit that a spot needs
MAX_STRENGTH = 1.2  # a fold is darker than gold, and no more like it for that
USUAL_ASYMMETRY = 0.055
ROUNDNESS_POWER = 0.5
FREEDOM_POWER, MIN_FREEDOM = 0.3, 0.2
LARGER_TOLERANCE, SMALLER_TOLERANCE = 0.29, 0.38  # in logs; a smaller spot has also lost strength
CLEAR_SIGNAL = 12.0

VALLEY_RANGE = (0.5, 1.25)
VALLEY_WIDTH = 0.12  # in logs
VALLEY_PRICE = 6.0  # spots saved from doubt, for each e-fold that the threshold moves

CLEAR_SCORE, FAINT_SCORE = 1.3, 0.45
LONE_QUALITY, ENOUGH_WITNESSES = 65.0, 8
PANEL_STRENGTH, PANEL_LIKENESS, PANEL_ASYMMETRY = 0.35, 1.5, 0.1


def likeness(spots: NDArray, reference: Reference) -> NDArray:
    """Return how like the reference each spot is: about 2.5 for a twin, and 1 for just enough."""
    strength = np.clip(spots["pinch"] / reference.pinch, 0, MAX_STRENGTH)
    clarity = np.minimum(spots["signal"] / min(reference.signal, CLEAR_SIGNAL), 1)
    usual = max(reference.asymmetry, USUAL_ASYMMETRY)
    roundness = (usual + ASYMMETRY_FLOOR) / (spots["asymmetry"] + ASYMMETRY_FLOOR)
    freedom = np.clip(spots["freedom"], MIN_FREEDOM, 1)
    misfit = log_ratio(spots["size"], reference.size)
    fit = np.exp(-((misfit / np.where(misfit > 0, LARGER_TOLERANCE, SMALLER_TOLERANCE)) ** 2))
    shape = roundness**ROUNDNESS_POWER * freedom**FREEDOM_POWER
    return strength * clarity * shape * fit / THRESHOLD


def is_lettering(spots: NDArray, panels: NDArray, reference: Reference) -> NDArray[np.bool_]:
    """Tell which spots lie in a drawn panel, unless most of its spots are plainly particles.

    The exception is for gold on a background that is burnt out to white.
    """
    plain = (spots["likeness"] > PANEL_LIKENESS) & (spots["asymmetry"] < PANEL_ASYMMETRY)
    marks = spots["response"] > PANEL_STRENGTH * reference.response
    lettered = np.bincount(panels, plain) <= np.bincount(panels, marks) / 2
    return (panels > 0) & lettered[panels]


def final_scores(spots: NDArray, reference: Reference) -> NDArray:
    """Return scores that are 1 or more for particles, and all under 1 if the image has no gold."""
    scores = spots["likeness"] / _valley(spots["likeness"])
    crowd = _crowd_proof(spots, scores)
    if crowd >= 1:
        return scores
    # A reference of few spots may be dirt, so what it lets in must be good in its own right.
    needed = LONE_QUALITY * (1 - (reference.count - 1) / ENOUGH_WITNESSES)
    if needed > 0:
        scores = np.minimum(scores, quality(spots) / needed)
    proof = max(reference.proof, crowd)
    return scores if proof >= 1 else scores * proof**2 / scores.max(initial=1)


def _valley(likenesses: NDArray) -> float:
    """Return a threshold near 1 that leaves few spots in doubt.

    In a clean image this lets in a whole group of weaker particles, such as those on dark patches.
    """
    thresholds = np.log(np.geomspace(*VALLEY_RANGE, 25))
    logs = np.log(likenesses[likenesses > VALLEY_RANGE[0] / 2])
    in_doubt = [np.exp(-(((logs - t) / VALLEY_WIDTH) ** 2) / 2).sum() for t in thresholds]
    return float(np.exp(thresholds[np.argmin(in_doubt + VALLEY_PRICE * np.abs(thresholds))]))


def _crowd_proof(spots: NDArray, scores: NDArray) -> float:
    """Return 1 or more if the clear spots are a population apart from the rest.

    The best spots of any texture are outnumbered by those that are half as good. Gold is not.
    """
    clear = np.count_nonzero((scores > CLEAR_SCORE) & (spots["signal"] > MIN_CROWD_SIGNAL))
    rest = np.count_nonzero((scores > FAINT_SCORE) & (scores < 1))
    return max(int(clear - rest), 0) / MIN_CROWD
