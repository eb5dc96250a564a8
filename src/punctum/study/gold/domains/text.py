"""Domain fits in words."""

from collections.abc import Sequence

import pandas as pd

from punctum.base.text import number_text
from punctum.gold.domains import intervals
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.settings import DomainSettings
from punctum.study.gold.text import GOLD_PAPER

MOST_NAMES = 5
LABELS = {
    "f_s": "Free particles, f_S",
    "f": "Type H's share of the rest, f",
    "p_succ": "Share in one domain, p_succ",
    "p_succ_h": "Share in one H domain, p_succ",
    "p_succ_l": "Share in one L domain, p_succ",
    "n_d": "Domains, N_D",
    "n_d_h": "H domains, N_DH",
    "n_d_l": "L domains, N_DL",
    "attractiveness": "Attractiveness",
    "attractiveness_h": "Attractiveness of H",
    "attractiveness_l": "Attractiveness of L",
    "alpha": "Inside over outside, alpha",
    "encounter_gain": "Encounter gain",
}
PERCENTAGES = ("f_s", "f", "p_succ", "p_succ_h", "p_succ_l")
REGROUPING_METHODS = (
    "Images with domains were partitioned by k-means (k = {k}) on their cluster-size "
    "distributions. Each group was given the two-type model with the lowest summed Δ, and images "
    "were moved to the group that fitted them best until none moved."
)


def fit_methods(settings: DomainSettings) -> str:
    """Describe the fit and its bootstrap for a paper's Methods."""
    return (
        "Each image was first compared with random placements of its particles in its outline, "
        "clustered in the same way. Where random placement was rejected (p ≤ 0.05), cluster sizes "
        "were fitted with models of one and of two types of domain plus free particles "
        f"({GOLD_PAPER}), by minimising the normalised squared distance Δ between observed and "
        "expected particle counts in six ranges of cluster size. Parameters were corrected for the "
        "errors of clustering by simulating round domains. Goodness of fit, the need for a second "
        f"type and 95% intervals came from a parametric bootstrap of {settings.n_resamples} runs."
    )


def sampler_methods(settings: DomainSettings) -> str:
    """Describe the sampler for a paper's Methods."""
    return (
        f"The range of domain parameters that fit was explored with {settings.sampler_steps:,} "
        "Metropolis-Hastings steps after burn-in, at a temperature set by the simulated noise."
    )


def parameter_lines(analysis: DomainAnalysis, area: str) -> list[str]:
    """List the values of the model that the counts need, each as far as it is known."""
    if analysis.n_types == 0:
        return []
    rows = analysis.parameters(analysis.n_types).iterrows()
    lines = [f"{LABELS[str(name)]}: {_value_text(str(name), row)}" for name, row in rows]
    return [f"With 95% intervals, and N_D and p_succ for {area}:", *lines]


def left_out(reasons: Sequence[tuple[str, str]]) -> list[str]:
    """Give a line to each of the first few images with its reason, and count the rest."""
    lines = [f"{name}: {reason}" for name, reason in reasons[:MOST_NAMES]]
    return [*lines, f"{len(reasons) - MOST_NAMES} more."] if len(reasons) > MOST_NAMES else lines


def _value_text(name: str, row: pd.Series) -> str:
    value, low, high = (_number(name, row[column]) for column in ("value", "low", "high"))
    return {
        intervals.DETERMINED: f"{value} ({low} to {high})",
        intervals.POORLY_DETERMINED: f"{value} ({low} to {high}), poorly determined",
        intervals.UPPER_BOUND: f"at most {high} (no lower bound)",
        intervals.LOWER_BOUND: f"at least {low} (no upper bound)",
    }.get(row["status"], row["status"])


def _number(name: str, value: float) -> str:
    return f"{100 * value:.3g}%" if name in PERCENTAGES else number_text(value)
