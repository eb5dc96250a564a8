"""Intervals from refitted models, left open where the counts cannot close them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from punctum.gold.domains.fitting import DomainFit
from punctum.gold.domains.model import Array, cumulative_shares, placement_probability
from punctum.gold.domains.quantities import GAIN, SHARES, high_type_first, quantities
from punctum.gold.domains.search import Space

Models = tuple[Array, Array]
"""Places in a fit's space, and the share of the reference area that one domain covers in each."""

LEVEL = 0.05
DETERMINED = "determined"
POORLY_DETERMINED = "poorly determined"
UPPER_BOUND = "upper bound only"
LOWER_BOUND = "lower bound only"
UNDETERMINED = "not determined"
NO_FOOTPRINTS = "needs footprints"
NO_DOMAINS = "no domains"
COLUMNS = ["parameter", "value", "low", "high", "status", "uncorrected"]
OPEN = (UPPER_BOUND, LOWER_BOUND, UNDETERMINED)
LEAST_RATIO = 1.01
WIDE_RATIO = 10
VAST_RATIO = 1e4
"""An interval that spans more than this is open at its far end."""
WIDE_SHARE = 0.5
BISECTIONS = 14


def interval_table(
    fit: DomainFit, corrected: Models | None, refits: Sequence[Models], types_seen: bool
) -> pd.DataFrame:
    """Tabulate each quantity's value, 95% interval and status.

    The value is that of the ``corrected`` model, or else the fit's. An interval spans it and the
    central 95% of each set in ``refits``. Unless ``types_seen``, the counts give no evidence of one
    of the model's types. That type could be empty, or so sparse that it passes for free particles,
    and the intervals say so.
    """
    space, uncorrected = fit.space, fit.parameters

    def unpacked(models: Models) -> tuple[Array, Array, Array]:
        return *high_type_first(*space.parameters(models[0])), models[1]

    plain = (*fit.model.arrays(), np.array([fit.footprint_share]))
    estimate = unpacked(corrected) if corrected else plain
    values = {name: float(value[0]) for name, value in quantities(*estimate).items()}
    batches = [estimate, *map(unpacked, refits)]
    ends = [
        _central_range(quantities(shares, numbers, footprints))
        for shares, n_domains, footprints in batches
        for numbers in (n_domains, *_plateau_ends(space, shares, n_domains))
    ]
    spans = {name: (np.min(ends, 0)[i, 0], np.max(ends, 0)[i, 1]) for i, name in enumerate(values)}
    if not types_seen:
        spans = {name: _opened(name, span, space) for name, span in spans.items()}
    rows = [
        (name, value, *spans[name], _status(name, spans, space, types_seen), uncorrected[name])
        for name, value in values.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def empty_table(fit: DomainFit) -> pd.DataFrame:
    """Tabulate a model of domains that are not there."""
    names = pd.DataFrame({"parameter": list(fit.parameters), "status": NO_DOMAINS})
    return names.reindex(columns=COLUMNS)


def _central_range(values: dict[str, Array]) -> Array:
    """Return order statistics, which unlike interpolated quantiles can be infinite."""
    ordered = np.sort(list(values.values()), axis=1)
    rank = max(int((ordered.shape[1] + 1) * LEVEL / 2), 1)
    return ordered[:, [rank - 1, -rank]]


def mean_footprints(fit: DomainFit, count: int, rng: np.random.Generator) -> Array:
    """Draw the mean footprint with its standard error, on a log scale to keep it positive."""
    shares, mean = fit.footprint_shares, fit.footprint_share
    error = shares.std(ddof=1) / mean / np.sqrt(len(shares)) if len(shares) > 1 else 0.0
    return mean * np.exp(error * rng.standard_normal(count))


def _plateau_ends(space: Space, shares: Array, n_domains: Array) -> tuple[Array, Array]:
    """Return the fewest and the most domains that the counts cannot tell from ``n_domains``.

    While all of a type's clusters are likely to fall in the last size range, Delta is flat in
    N_D, and a search stops anywhere on that plateau.
    """
    held = shares[..., None] * space.totals

    def on_plateau(numbers: Array) -> Array:
        p = placement_probability(numbers, space.areas)
        in_last = (1 - cumulative_shares(held, p)[0][-1]).clip(min=1e-300)
        return (np.log(in_last) / p).sum(axis=-1) > np.log(LEVEL)

    flat = on_plateau(n_domains)
    if not flat.any():
        return n_domains, n_domains
    inside, outside = n_domains, np.maximum((held / space.areas).max(axis=-1), n_domains)
    for _ in range(BISECTIONS):
        middle = np.sqrt(inside * outside)
        inside, outside = np.where(on_plateau(middle), (middle, outside), (inside, middle))
    return np.where(flat, space.fewest_domains, n_domains), np.where(flat, inside, n_domains)


def _opened(name: str, span: tuple[float, float], space: Space) -> tuple[float, float]:
    if np.isnan(span[0]):
        return span
    if name == "f_s":
        return 0, span[1]
    if name.startswith("n_d"):
        return space.fewest_domains, np.inf
    if name.startswith("p_succ"):
        return 0, 1
    return (0, 1) if name == "f" else (1, np.inf)


def _status(
    name: str, spans: dict[str, tuple[float, float]], space: Space, types_seen: bool
) -> str:
    low, high = spans[name]
    if np.isnan(low):
        return NO_FOOTPRINTS
    if (name in SHARES and high - low > 1 - LEVEL) or not (types_seen or name == "f_s"):
        return UNDETERMINED
    if name in SHARES:
        if high > VAST_RATIO * low or low == 0:
            return UPPER_BOUND
        return POORLY_DETERMINED if high - low > WIDE_SHARE else DETERMINED
    # A ratio of densities is never below 1, so that bound says nothing.
    least = 0 if name.startswith(("n_d", "p_succ")) else LEAST_RATIO
    at_least = LOWER_BOUND if low > least else UNDETERMINED
    if high == np.inf or (least and high > VAST_RATIO * low):
        return at_least
    if name == GAIN:
        rests_on = [other for other in spans if other.startswith(("alpha", "n_d"))]
        if any(_status(other, spans, space, types_seen) in OPEN for other in rests_on):
            return at_least
    elif name != "alpha":
        suffix = name[-2:] if name.endswith(("_h", "_l")) else ""
        if spans[f"n_d{suffix}"][0] <= space.fewest_domains * (1 + 1e-6):
            return UPPER_BOUND if name.startswith("n_d") else at_least
    return POORLY_DETERMINED if high > WIDE_RATIO * low else DETERMINED
