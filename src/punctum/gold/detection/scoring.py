"""The last step: each spot is held against its size's look, and against the image's background."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .looks import KIN, size_misfits
from .network import SURE
from .spots import Spots
from .standards import MIN_SIZE_SPREAD, Lesson, Look

SIZE_LEEWAY, CONTRAST_LEEWAY = 0.2, 0.15  # in logs
DEPTH_LEEWAY, DEPTH_SPREAD = 1.0, 0.2  # in logs too: gold on a dark patch is less deep
BAND = 2.0  # the width, in log odds, of the two bands under zero that show the background
MIN_DECAY = 0.35
BARS = np.arange(-2, 7.01, 0.25)  # under zero, since matching the look is evidence too
EVEN_BAR = -0.5  # for a size with as many poor spots as good ones
LONE_BAR, BAR_DROP = 3.5, 1.5  # for a lone particle; less this for each e-fold of sure ones
FALSE_COUNT, FALSE_SHARE = 0.5, 0.1  # what the background may add to an image's particles
MIN_SCORE, MIN_EVIDENCE = 0.25, -5.0
MIN_NEAR_MISSES = 200  # or as many as there are particles


def judge(spots: Spots, looks: Sequence[Look], lesson: Lesson | None = None) -> pd.DataFrame:
    """Return an image's particles and near misses, as `find_candidates` describes them."""
    table = assess(spots, looks, lesson.size_shifts if lesson else None)
    margin = table["margin"].to_numpy()
    if lesson:
        margin = margin + traits(table, len(looks)) @ lesson.weights
    # However high the bar, the near misses reach down to the same weak evidence.
    under = MIN_SCORE ** (np.minimum(margin, 0) / (MIN_EVIDENCE - table["bar"]))
    # So does a spot with the shape of a particle, however faint it is.
    faintest = MIN_SCORE * (1 + np.exp(np.minimum(table["darker"], 0)))
    under = np.maximum(under, faintest.where(table["shaped"] > SURE, 0))
    table["score"] = under + 2 * np.tanh(np.maximum(margin, 0) / 7)
    table["diameter_px"] = np.array([size.nominal for size in spots.sizes])[table["size"]]
    count = int((margin >= 0).sum())
    table = table[table["score"] >= MIN_SCORE]
    table = table.nlargest(count + max(count, MIN_NEAR_MISSES), "score")
    columns = ["y", "x", "score", "measured_px", "diameter_px"]
    return table.sort_index()[columns].reset_index(drop=True)


def assess(
    spots: Spots, looks: Sequence[Look], size_shifts: Sequence[float] | None = None
) -> pd.DataFrame:
    """Add each spot's ``size``, its differences from that look, and its ``margin`` over the bar."""
    table = spots.table
    misfits = size_misfits(table["measured_px"], spots.sizes, [look.scale for look in looks])
    size = (past_boundaries(misfits, looks) > np.array(size_shifts or 0)).sum(axis=1)
    look = pd.DataFrame(looks).iloc[size].set_axis(table.index)
    larger = misfits[np.arange(len(size)), size]
    darker = np.log(table["contrast"] / look["contrast"])
    clearer = np.log(table["signal"] / look["signal"])
    # Another gain changes the depth, and another dose the signal. Only dust is low in both.
    deeper = np.maximum(np.log(table["depth"] / look["depth"]), clearer)
    wrong_size = np.maximum(np.abs(larger) - SIZE_LEEWAY, 0) / look["size_spread"]
    too_faint = np.maximum(
        (-darker - CONTRAST_LEEWAY) / look["contrast_spread"],
        (-deeper - DEPTH_LEEWAY) / DEPTH_SPREAD,
    ).clip(lower=0)
    shaped = table["log_odds"] - wrong_size**2 / 2
    evidence = (shaped - too_faint**2 / 2).to_numpy()
    sure = max(sum(one.count for one in looks), 1)
    bar = max(_bar(evidence), LONE_BAR - BAR_DROP * np.log(sure))
    # A doubtful spot is likelier to be gold where its size has many good spots and few poor ones.
    good = np.bincount(size, evidence >= 0)
    poor = np.bincount(size, (evidence > -2 * BAND) & (evidence < 0))
    bar = np.maximum(bar, EVEN_BAR + np.log((poor + 1) / (good + 1))[size] / 2)
    table = table.assign(size=size, larger=larger, darker=darker, clearer=clearer)
    return table.assign(shaped=shaped, bar=bar, margin=evidence - bar)


def past_boundaries(misfits: NDArray, looks: Sequence[Look]) -> NDArray:
    """Return how far each spot lies above the boundary between each size and the next, in logs.

    That is the midpoint, moved towards the scarcer size as Bayes' rule has it for two bells.
    """
    over, under = misfits[:, :-1], misfits[:, 1:]
    commoner = np.diff(np.log1p([look.count for look in looks]))
    return (over + under) / 2 + MIN_SIZE_SPREAD**2 * commoner / np.maximum(over - under, KIN)


def traits(assessed: pd.DataFrame, sizes: int) -> NDArray[np.float64]:
    """Return what a lesson can weigh, each in units of about its spread among particles."""
    columns = [
        np.ones(len(assessed)),
        assessed["log_odds"] / 4,
        assessed["larger"] / 0.12,
        assessed["larger"].abs() / 0.12,
        assessed["darker"] / 0.2,
        assessed["clearer"] / 0.4,
        assessed["bar"] - EVEN_BAR,  # so that one image's high bar does not lower all the others
        *(assessed["size"] == size for size in range(sizes)),
    ]
    return np.column_stack(columns).astype(float).clip(-4, 4)


def _bar(evidence: NDArray) -> float:
    """Return the least evidence that this image's background seldom reaches.

    The background's spots get rarer by a steady factor as their evidence rises, and gold does not.
    """
    weaker, stronger = np.histogram(evidence, [-2 * BAND, -BAND, 0])[0]
    # With few spots, expect the decay of well calibrated odds, which is 1.
    decay = max(np.log((weaker + 2 * np.exp(BAND)) / (stronger + 2)) / BAND, MIN_DECAY)
    stronger = min(stronger, weaker * np.exp(-MIN_DECAY * BAND))  # any more are faint gold
    expected = stronger * np.exp(-decay * BARS) / np.expm1(decay * BAND)
    found = len(evidence) - np.searchsorted(np.sort(evidence), BARS)
    return float(BARS[expected <= FALSE_COUNT + FALSE_SHARE * found].min(initial=BARS[-1]))
