"""Refitting the last step to what a user accepted, rejected, added and reclassified."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import expit

from punctum.base.errors import InputError

from .looks import size_misfits
from .scoring import assess, past_boundaries, traits
from .spots import Spots
from .standards import Lesson, Look

MIN_ANSWERS = 5
BAR_DOUBT, TRAIT_DOUBT = 1.0, 0.25  # how far the first weight, and each other, may be off
OVERCONFIDENCE = 3.0  # where a user must correct, odds learnt from simulation were too sure
INERTIA = 2.0  # all unanswered spots together count as this many doubtful ones that were right
CHANCE_GAIN = 1.5  # in log likelihood
SHIFTS = np.linspace(-0.2, 0.2, 81)
SHIFT_PRICE = 8.0  # answers that must be put right, for each unit that a boundary moves


def learn_lesson(images: Sequence[tuple[Spots, pd.DataFrame]], looks: Sequence[Look]) -> Lesson:
    """Return the lesson of the answers given in some images.

    Each image's answers have ``y``, ``x``, ``is_gold`` and ``diameter_px``, which is NaN where
    the size was not chosen. An answer at a place where the network saw nothing teaches nothing.
    """
    table = pd.concat([_answered(*image, looks) for image in images], ignore_index=True)
    is_answered = table["is_gold"].notna().to_numpy()
    if is_answered.sum() < MIN_ANSWERS:
        raise InputError(
            f"Learning needs at least {MIN_ANSWERS} corrected spots, and there are "
            f"{is_answered.sum()}. Accept or reject some doubtful spots first."
        )
    scales = [look.scale for look in looks]
    misfits = [size_misfits(spots.table["measured_px"], spots.sizes, scales) for spots, _ in images]
    past = past_boundaries(np.vstack(misfits), looks)
    chosen = table["chosen_size"].to_numpy()
    return Lesson(
        weights=tuple(_weights(table, len(looks)).tolist()),
        size_shifts=tuple(_shift(past[:, size], chosen - size) for size in range(len(looks) - 1)),
        accepted=int((table["is_gold"] == 1).sum()),
        rejected=int((table["is_gold"] == 0).sum()),
    )


def _answered(spots: Spots, answers: pd.DataFrame, looks: Sequence[Look]) -> pd.DataFrame:
    """Return the assessed spots, with the answer given on each, if any."""
    table = assess(spots, looks).assign(is_gold=np.nan, chosen_size=np.nan)
    if table.empty or answers.empty:
        return table
    # Where a point was removed and another put in its place, the spot is gold.
    answers = answers.sort_values("is_gold", kind="stable")
    distance, nearest = KDTree(table[["y", "x"]]).query(answers[["y", "x"]])
    nominal = np.array([size.nominal for size in spots.sizes])
    for answer, gap, row in zip(answers.itertuples(), distance, nearest, strict=True):
        if gap <= table.at[row, "measured_px"] / 2:
            table.at[row, "is_gold"] = float(answer.is_gold)
            if answer.is_gold and answer.diameter_px > 0:
                table.at[row, "chosen_size"] = np.abs(np.log(nominal / answer.diameter_px)).argmin()
    return table


def _weights(table: pd.DataFrame, sizes: int) -> NDArray[np.float64]:
    """Fit a logistic regression that starts from the present margins."""
    values, margin = traits(table, sizes), table["margin"].to_numpy() / OVERCONFIDENCE
    belief, is_answered = expit(margin), table["is_gold"].notna().to_numpy()
    # People correct what is wrong and leave what is right, so what they left must have a say.
    doubt = (4 * belief * (1 - belief))[~is_answered].sum()
    say = np.where(is_answered, 1, INERTIA / max(doubt, INERTIA))
    truth = np.where(is_answered, table["is_gold"], belief)
    stiffness = np.full(values.shape[1], TRAIT_DOUBT**-2)
    stiffness[0] = BAR_DOUBT**-2

    def cost(weights: NDArray) -> tuple[float, NDArray]:
        log_odds = margin + values @ weights
        misfit = say @ (np.logaddexp(0, log_odds) - truth * log_odds)
        slope = (say * (expit(log_odds) - truth)) @ values
        return misfit + stiffness @ weights**2 / 2, slope + stiffness * weights

    unchanged = np.zeros(len(stiffness))
    best = minimize(cost, unchanged, jac=True, method="BFGS")
    # Answers that follow no rule can be fitted a little too, and must change nothing.
    gain = cost(unchanged)[0] - best.fun
    return OVERCONFIDENCE * best.x * (1 - CHANCE_GAIN / max(gain, CHANCE_GAIN))


def _shift(past: NDArray, side: NDArray) -> float:
    """Return the move of a boundary that best parts the spots of side 0 from those of side 1."""
    wrong = [(past[side == 0] > shift).sum() + (past[side == 1] <= shift).sum() for shift in SHIFTS]
    return float(SHIFTS[np.argmin(wrong + SHIFT_PRICE * np.abs(SHIFTS))])
