"""What a particle looks like in this image, learnt from the surest spots."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

ASYMMETRY_FLOOR = 0.03  # no real particle is rounder
USUAL_EDGE, SHARPEST_EDGE = 0.3, 0.18  # in sizes
SURE = 110.0  # the quality that one spot needs to prove that the image has gold
CERTAIN = 400.0  # beyond this quality, being better is no reason to be chosen
ROUND = 0.12  # the asymmetry beyond which a spot proves less and less
BEYOND_NOISE = 7.5  # the signal under which it does so too
SHAPELESS = 0.4
MIN_PINCH = 0.7  # of the response: with less, a spot is part of a line, such as a scale bar
USUAL_SIZE = 0.92  # the size at half depth, over the diameter: a ball is thin at its rim
SIZE_LIMITS = (0.58, 1.5)  # of the given diameter
SIZE_DOUBT = 0.3  # how far off the given diameters may be, in logs
FACTOR_WIDTH = 0.15
RUNNER_UP = 0.6  # the weight of each spot's support for a size, over that of the one before
KIN_SIZE = 0.18  # how far the sizes of one kind of gold spread, in logs
KIN_QUALITY = 0.5
MIN_CROWD, MIN_CROWD_SIGNAL, CROWDED_SHARE = 6, 5.5, 0.6
SETTLED_SIZE, SETTLED_PINCH, MAX_SHRINKING = 1.04, 1.15, 0.93
GRAIN_SIGNAL, GRAIN_ASYMMETRY = 4.0, 0.15
CLUTTER_RANK = 30
CLUTTER_RANGE = (25.0, 60.0)
COUNT_POWER, ENOUGH_KIN = 0.15, 10


@dataclass(frozen=True)
class Reference:
    """The typical particle: medians of the `SPOT` fields over some of the surest spots."""

    response: float
    pinch: float
    signal: float
    contrast: float
    asymmetry: float
    size: float
    edge: float
    count: int
    proof: float
    """The best of their qualities, as a share of what proves that there is gold."""

    @property
    def is_grain(self) -> bool:
        """Whether even the surest spots are noise. Crowded gold seems as weak, but is round."""
        return self.signal < GRAIN_SIGNAL and self.asymmetry > GRAIN_ASYMMETRY

    @classmethod
    def of(cls, kin: NDArray) -> "Reference":
        """Return the reference that these spots make."""
        names = ("response", "pinch", "signal", "contrast", "asymmetry", "size", "edge")
        medians = {name: float(np.median(kin[name])) for name in names}
        return cls(**medians, count=len(kin), proof=float(_proof(kin).max()))


def quality(spots: NDArray) -> NDArray:
    """Return how strong, round and sharp each spot is, with no reference to go by."""
    edge = np.maximum(spots["edge"] / np.maximum(spots["size"], 1e-3), SHARPEST_EDGE)
    closed = np.clip(spots["pinch"] / np.maximum(MIN_PINCH * spots["response"], 1e-9), 0, 1)
    shape = closed**2 * (spots["asymmetry"] < SHAPELESS)
    return shape * spots["signal"] / (spots["asymmetry"] + ASYMMETRY_FLOOR) * USUAL_EDGE / edge


def log_ratio(sizes: NDArray, size: float | NDArray) -> NDArray:
    """Return the logarithm of each size over another. A size of zero is very far off."""
    return np.log(np.maximum(sizes / size, 1e-3))


def choose_references(
    surveys: list[NDArray], working: list[float], diameters: NDArray
) -> list[Reference | None]:
    """Return a reference for each size, from its survey at the ``working`` diameter.

    The given ``diameters`` may all be off by one factor, as with a wrong pixel size. That factor is
    found first, so that no size takes its reference from the gold of the next.
    """
    shares = [spots["size"] / diameter for spots, diameter in zip(surveys, working, strict=True)]
    merits = [
        _merit(spots) * (share >= SIZE_LIMITS[0]) * (share <= SIZE_LIMITS[1])
        for spots, share in zip(surveys, shares, strict=True)
    ]
    factor = _common_factor(shares, merits)
    references = []
    for index, (spots, share, merit) in enumerate(zip(surveys, shares, merits, strict=True)):
        misfits = np.abs(log_ratio(share[:, None] * diameters[index], factor * diameters))
        own = (misfits.argmin(axis=1) == index) & (merit > 0)
        priors = _bell(misfits[own, index], FACTOR_WIDTH)
        references.append(_gather(spots[own], merit[own], priors) if own.any() else None)
    return references


def _merit(spots: NDArray) -> NDArray:
    """Return a spot's claim to lead. No number of doubtful spots should outvote a sure one."""
    qualities = quality(spots)
    return np.minimum(qualities, CERTAIN) * np.minimum(qualities / SURE, 1) ** 2 * _clarity(spots)


def _proof(spots: NDArray) -> NDArray:
    roundness = ROUND / np.maximum(spots["asymmetry"], ROUND)
    return quality(spots) * roundness**2 * _clarity(spots) / SURE


def _clarity(spots: NDArray) -> NDArray:
    return np.minimum(spots["signal"] / BEYOND_NOISE, 1) ** 2


def _common_factor(shares: list[NDArray], merits: list[NDArray]) -> float:
    """Return the measured size, over the given one, that the best few spots of all sizes favour."""
    factors = np.geomspace(*SIZE_LIMITS, 40)
    support = np.zeros(len(factors))
    for share, merit in zip(shares, merits, strict=True):
        votes = merit * _bell(log_ratio(share, factors[:, None]), FACTOR_WIDTH)
        support += np.sort(votes, axis=1)[:, ::-1] @ RUNNER_UP ** np.arange(len(merit))
    return float(factors[np.argmax(support * _bell(log_ratio(factors, USUAL_SIZE), SIZE_DOUBT))])


def _gather(spots: NDArray, merit: NDArray, priors: NDArray) -> Reference:
    """Return the reference made by the likeliest spot and those of its quality and size."""
    leader = np.argmax(merit * priors)
    same_size = np.abs(log_ratio(spots["size"], spots["size"][leader])) <= KIN_SIZE
    qualities = np.minimum(quality(spots), CERTAIN)
    return Reference.of(spots[same_size & (qualities >= KIN_QUALITY * qualities[leader])])


def _bell(offset: NDArray, width: float) -> NDArray:
    return np.exp(-((offset / width) ** 2) / 2)


def relearn(reference: Reference, accepted: NDArray) -> Reference | None:
    """Return a better reference if these particles show one, and otherwise None.

    Where no particle lies alone, the survey sees them all too small and too faint. Noise can be
    painted out as well, but only with ever smaller discs.
    """
    if len(accepted) < MIN_CROWD or accepted["crowded"].mean() <= CROWDED_SHARE:
        return None
    new = Reference.of(accepted)
    if new.signal < MIN_CROWD_SIGNAL or new.size < MAX_SHRINKING * reference.size:
        return None
    if new.size < SETTLED_SIZE * reference.size and new.pinch < SETTLED_PINCH * reference.pinch:
        return None
    # Painting out its neighbours flatters a spot, so it proves nothing new.
    return replace(new, signal=reference.signal, proof=reference.proof)


def prominence(reference: Reference | None, survey: NDArray) -> float:
    """Return how far the reference stands out from the clutter of its own polarity.

    Negative stain is full of bright blobs, the best of which rival gold, but not by standing out.
    """
    if reference is None:
        return 0.0
    ranked = np.sort(quality(survey))[::-1]
    clutter = np.clip(ranked[CLUTTER_RANK:].max(initial=0), *CLUTTER_RANGE)
    return float(reference.proof * SURE / clutter * min(reference.count, ENOUGH_KIN) ** COUNT_POWER)
