"""Domain fits in words."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from punctum.base.text import count_of, number_text, p_text
from punctum.base.units import length_unit
from punctum.gold.domains import intervals
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.chance import FEWEST_PATTERNS, Pattern
from punctum.gold.domains.fitting import MIN_PARTICLES
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.domains.stability import MOST_CHANGE
from punctum.store.findings import listed
from punctum.study.gold.analysis import GoldResult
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
TYPES_FOUND = ("no domains", "one type of domain", "two types of domain")
REGROUPING_METHODS = (
    "Images with domains were partitioned by k-means (k = {k}) on their cluster-size "
    "distributions. Each group was given the two-type model with the lowest summed Δ, and images "
    "were moved to the group that fitted them best until none moved."
)
POOLING_METHODS = (
    "Images that were fitted together were taken to share their domains per unit area: their "
    "scores against random placement, and their Δ, were summed. Such a fit does not allow for "
    "differences between animals."
)
STABILITY_METHODS = (
    "L was chosen again with single particles left out or added. Where such an L changed the "
    f"number of an image's clusters by over {MOST_CHANGE:.0%} of its particles, L was called "
    "unstable, and any verdict on that image provisional."
)


def paragraphs(texts: Iterable[str]) -> str:
    """Join methods, with each of their paragraphs once."""
    each = (paragraph for text in texts for paragraph in text.split("\n\n") if paragraph)
    return "\n\n".join(dict.fromkeys(each))


def fit_methods(settings: DomainSettings, analyses: Collection[DomainAnalysis]) -> str:
    """Describe the test for domains, and any fit that followed it, for a paper's Methods."""
    texts = [
        "To test for domains, an image's particles were placed at random in its region "
        f"{settings.n_resamples:,} times (seed {settings.seed}) and clustered in the same way. The "
        "number of links within clusters was ranked among those of the random patterns, and "
        f"domains were accepted at a two-sided p ≤ {intervals.LEVEL}."
    ]
    patterns = [pattern for analysis in analyses for pattern in analysis.best.patterns]
    if any(pattern.clusters.rule != "given" for pattern in patterns):
        texts.append(STABILITY_METHODS)
    if any(len(pattern.tightness) <= settings.n_resamples for pattern in patterns):
        texts.append(f"The largest images got fewer placements, and at least {FEWEST_PATTERNS}.")
    if any(analysis.n_types for analysis in analyses):
        texts.append(
            "Where there were domains, cluster sizes were fitted with models of one and of two "
            f"types of domain plus free particles ({GOLD_PAPER}), by minimising the normalised "
            "squared distance Δ between observed and expected particle counts in six ranges of "
            "cluster size. Parameters were corrected for the errors of clustering by simulating "
            "round domains, clustered at each image's L. Goodness of fit, the need for a second "
            f"type and 95% intervals came from a parametric bootstrap of {settings.n_resamples:,} "
            "runs. The encounter gain is the mean squared density of particles over their squared "
            "mean density, under the model that was needed."
        )
    if any(len(analysis.best.images) > 1 for analysis in analyses):
        texts.append(POOLING_METHODS)
    return paragraphs(texts)


def unfitted_methods(results: Sequence[GoldResult]) -> str:
    """Count the images of one subject that no fit, or no joint fit, could take."""
    sentences = []
    enough = [result for result in results if len(result.particles) >= MIN_PARTICLES]
    if few := len(results) - len(enough):
        sentences.append(
            f"No domains were fitted to {count_of(few, 'micrograph')} with fewer than "
            f"{MIN_PARTICLES} particles ({results[0].subject})."
        )
    if 0 < (unscaled := sum(result.pixel_size_nm is None for result in enough)) < len(enough):
        left = count_of(unscaled, "micrograph")
        sentences.append(f"Joint fits of domains left out {left} of unknown pixel size.")
    return " ".join(sentences)


def unstable_note(images: Iterable[tuple[GoldResult, Pattern]]) -> list[str]:
    """Name the images whose L is unstable, and say what to do."""
    named = []
    for result, pattern in images:
        if not pattern.lengths.is_stable:
            factor, unit = length_unit(result.pixel_size_nm)
            low, high = pattern.lengths.low * factor, pattern.lengths.high * factor
            named.append(f"{result.name} ({number_text(low)} to {number_text(high)} {unit})")
    if not named:
        return []
    return [
        f"L is unstable in {count_of(len(named), 'image')}, where one particle more or less moves "
        f"it this far: {listed(named)}. Give all images one Cluster length L (in the Gold "
        "particles panel, or --length), and report only what holds at a shorter and a longer L too."
    ]


def sampler_methods(settings: DomainSettings) -> str:
    """Describe the sampler for a paper's Methods."""
    return (
        "The range of domain parameters that fit the cluster sizes, under the models of Güven et "
        f"al., was explored with {settings.sampler_steps:,} Metropolis-Hastings steps after "
        f"burn-in (seed {settings.seed}), at a temperature set by the simulated noise."
    )


def counterpart(figure: str) -> str:
    """Name the figure of the paper that a plot repeats."""
    return f"After {figure} of Güven et al."


def lengths(results: Iterable[GoldResult]) -> str:
    """Return the images' L, as "30 nm" or "29.1 to 101 nm"."""
    by_unit: dict[str, list[float]] = {}
    for result in results:
        factor, unit = length_unit(result.pixel_size_nm)
        by_unit.setdefault(unit, []).append(result.clusters.length * factor)
    return " or ".join(
        " to ".join(dict.fromkeys([number_text(min(each)), number_text(max(each))])) + f" {unit}"
        for unit, each in by_unit.items()
    )


def lengths_differ(results: Iterable[GoldResult]) -> bool:
    """Say whether the images were clustered at more than one L."""
    return len({lengths([result]) for result in results}) > 1


def clustered_at(results: Collection[GoldResult]) -> str:
    """Say at what L the images were clustered, with a warning if it differs between them."""
    if not lengths_differ(results):
        return f"Clusters were formed at L = {lengths(results)}."
    return (
        f"Each image was clustered at its own L ({lengths(results)}). A longer L gives larger "
        "clusters, so their sizes cannot be compared between images or groups."
    )


def types_found(analysis: DomainAnalysis) -> str:
    """Give an analysis's verdict in a few words."""
    doubts = [] if np.isnan(analysis.p_random) else [f"{p_text(analysis.p_random)} against random"]
    if analysis.n_types and analysis.p_fit[analysis.n_types] <= intervals.LEVEL:
        doubts.append("the model fits poorly")
    if analysis.doubt:
        doubts.append(f"provisional, as {analysis.doubt}")
    return TYPES_FOUND[analysis.n_types] + (f" ({'; '.join(doubts)})" if doubts else "")


def parameter_lines(analysis: DomainAnalysis, area: str) -> str:
    """List the values of the model that the counts need, each as far as it is known."""
    if analysis.n_types == 0:
        return ""
    rows = analysis.parameters(analysis.n_types).iterrows()
    lines = [f"{LABELS[str(name)]}: {value_text(str(name), row)}." for name, row in rows]
    return "\n".join([f"With 95% intervals, and N_D and p_succ for {area}:", *lines])


def with_plain_ranges(counts: pd.DataFrame) -> pd.DataFrame:
    """Spell out the size ranges, since spreadsheets would read "3-5" as a date."""
    return counts.assign(size_range=counts["size_range"].str.replace("-", " to "))


def left_out(reasons: Sequence[tuple[str, str]]) -> list[str]:
    """Give a line to each of the first few images with its reason, and count the rest."""
    lines = [f"{name}: {reason}" for name, reason in reasons[:MOST_NAMES]]
    return [*lines, f"{len(reasons) - MOST_NAMES} more."] if len(reasons) > MOST_NAMES else lines


def value_text(name: str, row: pd.Series) -> str:
    """Give a parameter with its interval, or the bound that is all that is known of it."""
    value, low, high = (_number(name, row[column]) for column in ("value", "low", "high"))
    return {
        intervals.DETERMINED: f"{value} ({low} to {high})",
        intervals.POORLY_DETERMINED: f"{value} ({low} to {high}), poorly determined",
        intervals.UPPER_BOUND: f"at most {high} (no lower bound)",
        intervals.LOWER_BOUND: f"at least {low} (no upper bound)",
    }.get(row["status"], row["status"])


def _number(name: str, value: float) -> str:
    return f"{100 * value:.3g}%" if name in PERCENTAGES else number_text(value)
