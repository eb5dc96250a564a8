"""No domains, one type or two: the tests and intervals, by a parametric bootstrap."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import p_text
from punctum.gold.domains.chance import random_p_value
from punctum.gold.domains.fitting import DomainFit, Images, as_images, fit_domains
from punctum.gold.domains.intervals import LEVEL, empty_table, interval_table, mean_footprints
from punctum.gold.domains.miscounts import Miscounts, find_miscounts
from punctum.gold.domains.model import Array
from punctum.gold.domains.placement import simulate_counts
from punctum.gold.domains.search import QUICK, minimise
from punctum.gold.domains.settings import DomainSettings

MIN_IMAGES_TO_RESAMPLE = 3
UNSETTLED = "the errors of clustering are poorly known"
TIE = 1e-6
"""Values of Delta closer than this are equal, since the search stops at about this precision."""


@dataclass(frozen=True)
class DomainAnalysis:
    """Both models fitted to the same images, with their tests and intervals.

    Where there are no domains, the models' p-values and parameters are NaN.

    Attributes
    ----------
    fits
        The fit with 1 and with 2 types.
    p_fit
        Goodness of fit of each. A small value says that the model does not explain the counts.
    p_second_type
        The chance, with only one type, that a second would lower Delta as much as it did.
    table
        A row per model and quantity: ``n_types``, ``parameter``, ``value``, its 95% interval from
        ``low`` to ``high``, and ``status``, which says how well the counts determine it.
        ``uncorrected`` is the paper's value, from the clusters and footprints as they stand.
    p_random
        The chance of such clusters with no domains. NaN if the images came without positions.
    discs_settled
        Whether round domains of one type could be made to spread as the clusters do. If not, the
        test for a second type allows only roughly for the errors of clustering.
    """

    fits: dict[int, DomainFit]
    p_fit: dict[int, float]
    p_second_type: float
    table: pd.DataFrame
    p_random: float
    discs_settled: bool = True

    @property
    def n_types(self) -> int:
        """The number of types of domain that are needed: 0, 1 or 2."""
        if self.p_random > LEVEL or not self.clustered:
            return 0
        return 2 if self.p_second_type <= LEVEL else 1

    @property
    def best(self) -> DomainFit:
        """The fit with as many types as are needed, and with one if none is."""
        return self.fits[max(self.n_types, 1)]

    @property
    def clustered(self) -> bool:
        """Whether any particle is in a cluster of two or more."""
        return bool(self.fits[1].observed[:, 1:].any())

    @property
    def random_counts(self) -> Array:
        """The particles that random placement puts in each size range, at each image's L."""
        return np.sum([pattern.random_counts for pattern in self.best.patterns], axis=0)

    @property
    def doubt(self) -> str:
        """Why the verdict is provisional, or "" if it is firm."""
        doubts, n_images = [], len(self.best.images)
        if unstable := sum(not pattern.lengths.is_stable for pattern in self.best.patterns):
            among = f" in {unstable} of the {n_images} images" if n_images > 1 else ""
            doubts.append(f"L is unstable{among}")
        if self.n_types == 2 and not self.discs_settled:
            doubts.append(UNSETTLED)
        return " and ".join(doubts)

    def parameters(self, n_types: int) -> pd.DataFrame:
        """Return one model's parameters.

        Parameters
        ----------
        n_types
            1 or 2.

        Returns
        -------
        pd.DataFrame
            That model's rows of ``table``, indexed by parameter.
        """
        return self.table[self.table["n_types"] == n_types].set_index("parameter")

    @property
    def verdict(self) -> str:
        """Say whether there are domains, of how many types, and whether that model fits."""
        if self.doubt:
            return f"{self._finding} This is provisional, as {self.doubt}."
        return self._finding

    @property
    def _finding(self) -> str:
        if not self.clustered:
            return "Every particle is a singleton, so there is no sign of domains."
        if self.n_types == 0:
            p_random = p_text(self.p_random)
            return f"No domains: random placement gives clusters as tight as these ({p_random})."
        if np.isnan(self.p_random):
            return f"{self._types_text} Random placement was not tested, for lack of positions."
        text = f"There are domains ({p_text(self.p_random)} against random). {self._types_text}"
        alone = [random_p_value([pattern]) > LEVEL for pattern in self.best.patterns]
        if any(alone):
            text += f" Tested alone, {sum(alone)} of the {len(alone)} images would show none."
        return text

    @property
    def _types_text(self) -> str:
        second = f"({p_text(self.p_second_type)})"
        fit = f"(goodness of fit {p_text(self.p_fit[self.n_types])})"
        if self.p_fit[self.n_types] > LEVEL:
            if self.n_types == 2:
                return f"Two types of domain are needed {second}, and they fit the counts {fit}."
            return f"One type of domain is enough {fit}; a second is not clearly better {second}."
        if self.n_types == 2:
            text = f"Two types of domain beat one {second}, but they too fit poorly {fit}."
        else:
            text = f"One type of domain fits poorly {fit}, yet two are not clearly better {second}."
        if len(self.best.images) > 1:
            text += " These images probably do not share one set of domains."
        return text


def bootstrap_domains(
    sizes: Images,
    n_resamples: int = DomainSettings.n_resamples,
    seed: int = 0,
    *,
    reference_area: float | None = None,
    two_types: DomainFit | None = None,
    progress: Progress = no_progress,
) -> DomainAnalysis:
    """Fit one and two types to an image or a group, test them, and give 95% intervals.

    Parameters
    ----------
    sizes
        As in ``fit_domains``. Images from ``measure_image`` are first tested against random
        placement, and their intervals allow for the errors of clustering. Bare sizes get neither.
    n_resamples
        How many simulated copies give the p-values and intervals, from 39 to 9,999.
    seed
        The same seed repeats the result exactly.
    reference_area
        The area for which N_D is stated. By default it is the images' median area.
    two_types
        A two-type fit that has already been made to the same images, to be assessed in place of a
        new one.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    DomainAnalysis
        The number of types that are needed, a ``verdict`` in words, and both models' parameters.
    """
    DomainSettings(n_resamples=n_resamples, seed=seed)
    rng = np.random.default_rng(seed)
    fit = partial(fit_domains, as_images(sizes), seed=seed, reference_area=reference_area)
    one = fit(1, progress=part_of(progress, 0, 0.02))
    two = two_types or fit(2, progress=part_of(progress, 0.02, 0.1))
    p_random = random_p_value(one.patterns) if one.patterns else np.nan
    if p_random > LEVEL or not one.observed[:, 1:].any():
        table = _by_model({1: empty_table(one), 2: empty_table(two)})
        return DomainAnalysis({1: one, 2: two}, {1: np.nan, 2: np.nan}, np.nan, table, p_random)
    first = _simulate_and_refit(one, n_resamples, rng, part_of(progress, 0.1, 0.2))
    second = _simulate_and_refit(two, n_resamples, rng, part_of(progress, 0.2, 0.4))
    p_second_type = _second_type_p(first, two, rng, part_of(progress, 0.4, 0.5))
    p_fit = {1: _p_value(first.deltas), 2: _p_value(second.deltas)}
    # A second type is not needed if one type explains the counts in any credible layout.
    rivals = first.miscounts[1:]
    for index, (rival, own_rng) in enumerate(zip(rivals, rng.spawn(len(rivals)), strict=True)):
        if p_second_type > LEVEL:
            break
        part = part_of(part_of(progress, 0.5, 0.6), index / len(rivals), (index + 1) / len(rivals))
        refits = _refit_copies(one, [rival], n_resamples, own_rng, part_of(part, 0, 0.3))
        if (p := _second_type_p(refits, two, own_rng, part_of(part, 0.3, 1))) > LEVEL:
            p_second_type, p_fit[1] = p, _p_value(refits.deltas)
    tables = {
        1: _intervals(first, True, rng, part_of(progress, 0.6, 0.7)),
        2: _intervals(second, p_second_type <= LEVEL, rng, part_of(progress, 0.7, 1)),
    }
    fits, settled = {1: one, 2: two}, all(layout.settled for layout in first.miscounts)
    return DomainAnalysis(fits, p_fit, p_second_type, _by_model(tables), p_random, settled)


def _by_model(tables: dict[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["n_types"]).reset_index(level=0).reset_index(drop=True)


@dataclass(frozen=True)
class _Refits:
    """The observed counts, then simulated ones, all refitted in the same quick way.

    A test is fair only if the observed counts get no more careful a search than the others.
    """

    fit: DomainFit
    counts: Array
    places: Array
    deltas: Array
    miscounts: list[Miscounts]


def _simulate_and_refit(
    fit: DomainFit, n_resamples: int, rng: np.random.Generator, progress: Progress
) -> _Refits:
    miscounts = find_miscounts(fit, rng, part_of(progress, 0, 0.4))
    return _refit_copies(fit, miscounts, n_resamples, rng, part_of(progress, 0.4, 1))


def _refit_copies(
    fit: DomainFit,
    miscounts: list[Miscounts],
    n_resamples: int,
    rng: np.random.Generator,
    progress: Progress,
) -> _Refits:
    """Simulate the images with the first of the ``miscounts``, if there are any."""
    place = fit.space.place_of(*fit.model.arrays())
    source = (miscounts[0].place if miscounts else place).repeat(n_resamples, axis=0)
    simulated = _simulate(fit, source, rng, part_of(progress, 0, 0.3))
    if miscounts:
        simulated += miscounts[0].draw_errors(n_resamples, rng)
    counts = np.concatenate([fit.observed[None], simulated])
    found = minimise(
        fit.space, counts, QUICK, rng, also_from=place, progress=part_of(progress, 0.3, 1)
    )
    return _Refits(fit, counts, *found, miscounts)


def _second_type_p(
    first: _Refits, two: DomainFit, rng: np.random.Generator, progress: Progress
) -> float:
    nested = two.space.place_of(*first.fit.space.parameters(first.places))
    _, deltas = minimise(two.space, first.counts, QUICK, rng, also_from=nested, progress=progress)
    return _p_value(first.deltas - deltas)


def _intervals(
    refits: _Refits, types_seen: bool, rng: np.random.Generator, progress: Progress
) -> pd.DataFrame:
    """Refit the observed counts less simulated noise, drawn under each refitted model in turn.

    Plain percentiles of the refits cover too seldom: they double the bias of the fit, and take
    the noise from the fitted model alone.
    """
    fit, space, places = refits.fit, refits.fit.space, refits.places[1:]
    noise = _simulate(fit, places, rng, part_of(progress, 0, 0.2)) - space.expected(places)
    search = partial(minimise, space, effort=QUICK, rng=rng, also_from=refits.places[:1])
    count, n_images = noise.shape[:2]
    observed = np.broadcast_to(fit.observed, noise.shape)
    if refits.miscounts:
        best = refits.miscounts[0]
        estimate = (best.place, best.areas[:, None])
        # Real domains are not quite discs, so the clusters as they stand keep a say.
        readings = [(observed, best.draw_around(best.cluster_areas, count, rng))] + [
            (observed - found.draw_errors(count, rng), found.draw_around(found.areas, count, rng))
            for found in refits.miscounts
        ]
    else:
        estimate, readings = None, [(observed, mean_footprints(fit, count, rng))]
    few = n_images < MIN_IMAGES_TO_RESAMPLE
    # So few large clusters make skewed noise, which subtracting it turns the wrong way.
    sets = [(places, readings[0][1])] if few else []
    for index, (counts, areas) in enumerate(readings):
        part = part_of(
            part_of(progress, 0.2, 1), index / len(readings), (index + 1) / len(readings)
        )
        sets.append((search(counts - noise, progress=part_of(part, 0, 0.5))[0], areas))
        if not few and _p_value(refits.deltas) <= LEVEL:
            # The images vary more than the model allows, so take the image as the replicate too.
            weights = rng.multinomial(n_images, np.full(n_images, 1 / n_images), count)
            sets.append((search(counts, weights=weights, progress=part_of(part, 0.5, 1))[0], areas))
    return interval_table(fit, estimate, sets, types_seen)


def _simulate(fit: DomainFit, places: Array, rng: np.random.Generator, progress: Progress) -> Array:
    space = fit.space
    return simulate_counts(*space.parameters(places), space.totals, space.areas, rng, progress)


def _p_value(statistics: Array) -> float:
    """Return the share of all the statistics that is as large as the first, the observed one."""
    return float((statistics >= statistics[0] - TIE).mean())
