"""Subpopulations of cells, as a mixture of lognormal or Gaussian components."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from punctum.receptors.peaks import STRAY_SHARE, find_valleys
from punctum.receptors.sample import Floats, SortedCells
from punctum.receptors.settings import MAX_COMPONENTS, MixtureSettings
from punctum.stats.mixtures import BinnedValues, GaussianMixture

if TYPE_CHECKING:
    import pandas as pd

# No component is narrower than this on the log scale, so that none collapses onto ties.
MIN_SIGMA = 0.05
# For Gaussians the least width is that share of a dim cell's value.
DIM_QUANTILE = 0.1
# Gaussians can share out a long tail in many ways, so they get further starts along it.
TAIL_QUANTILES = np.array([0.7, 0.85, 0.98, 0.995])
# Two equal Gaussians show two peaks once their means are this many standard deviations apart.
MIN_SEPARATION_IN_SD = 2


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components of the cells above zero, heaviest first.

    Attributes
    ----------
    shape
        "lognormal" or "gaussian".
    weights
        Each component's share of the cells above zero.
    geometric_means
        Each component's, in the values' unit.
    means
        Of ln x for lognormal components, and of x for Gaussians.
    sigmas
        The standard deviations, on the same scale.
    n_peaks
        How many distinct peaks the cells show, whatever the number of components.
    """

    shape: str
    weights: Floats
    geometric_means: Floats
    means: Floats
    sigmas: Floats
    n_peaks: int
    _fit: GaussianMixture = field(repr=False)
    _binned: BinnedValues = field(repr=False)

    @property
    def value(self) -> float:
        """The mixture's single value: the weighted sum of its geometric means."""
        return float(self.weights @ self.geometric_means)

    @property
    def log_likelihood(self) -> float:
        """The log likelihood of what was fitted: ln x for lognormal components, else x."""
        return self._fit.log_likelihood

    @cached_property
    def n_supported(self) -> int:
        """The number of components that the data support."""
        most = max(MAX_COMPONENTS, len(self.weights))
        return len(_supported(self._binned, most, self.n_peaks).weights)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each component, and one for the mixture."""
        import pandas as pd

        names = [f"Density {number}" for number in range(1, len(self.weights) + 1)]
        return pd.DataFrame(
            {
                "component": [*names, "Mixture"],
                "weight": [*self.weights, 1.0],
                "geometric_mean": [*self.geometric_means, self.value],
                "mu": [*self.means, math.nan],
                "sigma": [*self.sigmas, math.nan],
            }
        )

    def densities(self, x: Floats) -> Floats:
        """Return each component's density, times its weight.

        Parameters
        ----------
        x
            An array of values above zero.

        Returns
        -------
        np.ndarray
            Shaped ``(components, len(x))``. The rows sum to the mixture's density.
        """
        fit = self._fit
        rows = fit.densities(np.log(x)) / x if self.shape == "lognormal" else fit.densities(x)
        return rows[_heaviest_first(fit)]


def fit_mixture(
    values: ArrayLike | SortedCells,
    n_components: int | None = MAX_COMPONENTS,
    shape: Literal["lognormal", "gaussian"] = "lognormal",
) -> Mixture:
    """Fit subpopulations to the cells above zero, by maximum likelihood on fine bins.

    Parameters
    ----------
    values
        One value a cell, on a linear scale. Missing values are set aside. Outliers are not removed.
    n_components
        How many to fit, whether or not the cells hold so many. None takes as many as the data
        support, up to 3.
    shape
        "lognormal", or "gaussian" as published.

    Returns
    -------
    Mixture
        The components, heaviest first.

    Raises
    ------
    InputError
        With fewer than 100 cells above zero, or if they are all the same.
    """
    MixtureSettings(mixture_shape=shape)
    cells = values if isinstance(values, SortedCells) else SortedCells.of(values)
    cells.require_spread()
    valleys = find_valleys(cells.logs, n_cells=len(cells.values))
    if shape == "lognormal":
        binned = BinnedValues(cells.logs, MIN_SIGMA, valleys.tolist(), is_sorted=True)
    else:
        least = MIN_SIGMA * cells.positive[int(DIM_QUANTILE * len(cells.positive))]
        tail = cells.positive[(TAIL_QUANTILES * len(cells.positive)).astype(int)]
        binned = BinnedValues(cells.positive, least, [*np.exp(valleys), *tail], is_sorted=True)
    if n_components is None:
        fit = _supported(binned, MAX_COMPONENTS, len(valleys) + 1)
    else:
        fit = binned.fit(n_components)
    mean_logs = fit.means if shape == "lognormal" else _mean_logs(fit, cells)
    order = _heaviest_first(fit)
    parameters = (fit.weights, np.exp(mean_logs), fit.means, fit.sigmas)
    weights, geometric_means, means, sigmas = (each[order] for each in parameters)
    return Mixture(shape, weights, geometric_means, means, sigmas, len(valleys) + 1, fit, binned)


def _supported(binned: BinnedValues, most: int, n_peaks: int) -> GaussianMixture:
    """Return the fit with the least BIC, of those whose components could be subpopulations.

    With thousands of cells, BIC alone spends a further component on any skew.
    """
    fits = [fit for fit in binned.fit_up_to(most) if len(fit.weights) <= n_peaks or _distinct(fit)]
    return min(fits, key=lambda fit: fit.bic)


def _distinct(fit: GaussianMixture) -> bool:
    spreads = np.sqrt((fit.sigmas[:-1] ** 2 + fit.sigmas[1:] ** 2) / 2)
    apart = np.diff(fit.means) > MIN_SEPARATION_IN_SD * spreads
    return bool(apart.all() and fit.weights.min() > STRAY_SHARE)


def _heaviest_first(fit: GaussianMixture) -> np.ndarray:
    return np.argsort(-fit.weights, kind="stable")


def _mean_logs(fit: GaussianMixture, cells: SortedCells) -> Floats:
    """A Gaussian has no geometric mean, so take that of its share of each cell."""
    shares = fit.memberships(cells.positive)
    return shares @ cells.logs / shares.sum(axis=1)
