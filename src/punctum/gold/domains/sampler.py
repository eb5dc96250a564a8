"""Metropolis-Hastings sampling of the parameters that fit about as well as the best."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.gold.domains.fitting import DomainFit, distances
from punctum.gold.domains.model import RANGE_NAMES, Array
from punctum.gold.domains.placement import simulate_counts
from punctum.gold.domains.quantities import high_type_first, quantities
from punctum.gold.domains.settings import DomainSettings

CHAINS = 32
BURN_IN = 1000
TUNING_INTERVAL = 50
TARGET_ACCEPTANCE = 0.25
NOISE_SIMULATIONS = 200
SPARSEST = np.log(20.0)
"""The walk stops at 20 domains a particle. Sparser domains are no different from free membrane."""


@dataclass(frozen=True)
class ParameterSamples:
    """The models that a Metropolis-Hastings walk visited.

    Attributes
    ----------
    fit
        The fit from which it started.
    samples
        A row per step: its chain, its ``delta`` and every reported quantity.
    acceptance
        The share of proposed steps that were taken.
    """

    fit: DomainFit
    samples: pd.DataFrame
    acceptance: float

    @property
    def ranges(self) -> pd.DataFrame:
        """Each quantity's best fit, and the median and central 95% of its samples."""
        best = pd.Series(self.fit.parameters).dropna()
        spread = self.samples[best.index].quantile([0.025, 0.5, 0.975], interpolation="nearest")
        columns = dict(zip(["low", "median", "high"], spread.to_numpy(), strict=True))
        return pd.DataFrame({"parameter": best.index, "best_fit": best.to_numpy(), **columns})


def sample_domains(
    fit: DomainFit,
    n_steps: int = DomainSettings.sampler_steps,
    seed: int = 0,
    *,
    progress: Progress = no_progress,
) -> ParameterSamples:
    """Walk from a fit, visiting each model in proportion to exp(-Delta / temperature).

    The temperature is twice the noise of one count, so the walk stays among the models that differ
    from the data by about as much as chance does. The chains move together as one array, and their
    proposals are tuned during a burn-in that is thrown away.

    Parameters
    ----------
    fit
        From ``fit_domains``.
    n_steps
        How many steps are kept, over all chains: from 1,000 to 200,000.
    seed
        The same seed repeats the result exactly.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    ParameterSamples
        The models that were visited. Their ``ranges`` do not allow for the errors of clustering, as
        the intervals of ``bootstrap_domains`` do.
    """
    DomainSettings(sampler_steps=n_steps, seed=seed)
    rng, space = np.random.default_rng(seed), fit.space
    temperature = 2 * _noise(fit, rng)
    place = space.place_of(*fit.model.arrays())
    low, high = np.minimum(space.bounds, SPARSEST)

    def delta_at(places: Array) -> Array:
        return distances(fit.observed, space.expected(places)).sum(axis=1)

    places = place.clip(low, high).repeat(CHAINS, axis=0)
    deltas, spread, scale = delta_at(places), 0.01 * np.eye(len(low)), 1.0
    length = BURN_IN + -(-n_steps // CHAINS)
    path, levels = np.empty((length, *places.shape)), np.empty((length, CHAINS))
    taken = np.empty((length, CHAINS), bool)
    for step in range(length):
        # Steps of mixed lengths serve both the narrow and the flat parts of Delta.
        lengths = scale * np.exp(rng.standard_normal((CHAINS, 1)))
        trial = places + lengths * rng.standard_normal(places.shape) @ spread
        inside = ((trial >= low) & (trial <= high)).all(axis=1)
        trial_deltas = delta_at(trial.clip(low, high))
        take = inside & (trial_deltas - deltas < temperature * rng.standard_exponential(CHAINS))
        places[take], deltas[take] = trial[take], trial_deltas[take]
        path[step], levels[step], taken[step] = places, deltas, take
        if (step + 1) % TUNING_INTERVAL == 0:
            progress(step / length, "Sampling")
            if step < BURN_IN:
                recent = slice(step + 1 - TUNING_INTERVAL, step + 1)
                scale *= np.exp(2 * (taken[recent].mean() - TARGET_ACCEPTANCE))
                covariance = np.cov(path[recent].reshape(-1, len(low)).T).astype(float)
                spread = np.linalg.cholesky(covariance + 1e-12 * np.eye(len(low))).T

    kept = path[BURN_IN:].reshape(-1, len(low))[:n_steps]
    values = quantities(*high_type_first(*space.parameters(kept)), fit.footprint_share)
    about = {"chain": np.arange(n_steps) % CHAINS, "delta": levels[BURN_IN:].ravel()[:n_steps]}
    return ParameterSamples(fit, pd.DataFrame(about | values), float(taken[BURN_IN:].mean()))


def _noise(fit: DomainFit, rng: np.random.Generator) -> float:
    """Return what chance adds to Delta for each count that is free to vary."""
    space = fit.space
    shares, n_domains = np.repeat(fit.model.arrays(), NOISE_SIMULATIONS, axis=2)
    simulated = simulate_counts(shares, n_domains, space.totals, space.areas, rng)
    # Images that stray further than the model allows are as noisy as their own misfit.
    per_image = max(distances(simulated, fit.expected).mean(), fit.distances.mean())
    return max(per_image / (len(RANGE_NAMES) - 1), 1 / space.totals.mean())
