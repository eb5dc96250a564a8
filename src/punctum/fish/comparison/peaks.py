"""Peaks in a set of distances, each with a Gaussian."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import ndtr

from punctum.stats.mixtures import choose_gaussians, fit_gaussians
from punctum.stats.resampling import Floats, Indices

MAX_COMPONENTS = 5
# Two crests are separate peaks if the density between them falls below this share of the lower.
VALLEY_DEPTH = 0.7
MIN_FOCI_A_PEAK = 5
MIN_SHARE_A_PEAK = 0.04
N_BINS = 60
SDS_PER_IQR = 1 / 1.349


@dataclass(frozen=True)
class Peaks:
    """Gaussians by increasing mean, and the ``cuts`` at which one peak gives way to the next."""

    weights: Floats
    means: Floats
    sigmas: Floats
    cuts: Floats

    def assign(self, distances: Floats) -> Indices:
        """Return the peak that each distance belongs to."""
        return np.searchsorted(self.cuts, distances)

    def density(self, at: Floats) -> Floats:
        """Return the sum of the Gaussians."""
        z = (at[:, None] - self.means) / self.sigmas
        return np.exp(-0.5 * z**2) @ (self.weights / self.sigmas) / np.sqrt(2 * np.pi)


def fit_peaks(distances: Floats, narrowest: float, n_peaks: int | None = None) -> Peaks:
    """Find the peaks, or ``n_peaks`` of them, and fit their Gaussians to the histogram.

    Least squares follows the peaks themselves. Maximum likelihood would widen and shift them to
    cover the scattered foci in between.
    """
    most = max(1, len(np.unique(distances)) // MIN_FOCI_A_PEAK)
    if n_peaks is None:
        cuts = _valleys(distances, narrowest, min(MAX_COMPONENTS, most))
    else:
        cuts = _borders(distances, narrowest, min(n_peaks, most))
    labels = np.searchsorted(cuts, distances)
    low, median, high = np.transpose(
        [np.percentile(distances[labels == peak], [25, 50, 75]) for peak in range(len(cuts) + 1)]
    )
    start = [np.bincount(labels) / len(labels), median, (high - low) * SDS_PER_IQR + narrowest]
    ends = np.r_[distances.min() - 3 * narrowest, cuts, distances.max() + 3 * narrowest]
    edges = np.linspace(ends[0], ends[-1], N_BINS + 1)
    shares = np.histogram(distances, edges)[0] / len(distances)

    def misfit(parameters: Floats) -> Floats:
        weights, means, sigmas = parameters.reshape(3, -1)
        return np.diff(ndtr((edges[:, None] - means) / sigmas) @ weights) - shares

    ones = np.ones(len(median))
    least = np.r_[0 * ones, ends[:-1], narrowest * ones]
    greatest = np.r_[ones, ends[1:], np.ptp(ends) * ones]
    fit = scipy.optimize.least_squares(
        misfit, np.ravel(start), bounds=(least, greatest), x_scale="jac", ftol=1e-5
    )
    weights, means, sigmas = fit.x.reshape(3, -1)
    return Peaks(weights, means, sigmas, cuts)


def _valleys(distances: Floats, narrowest: float, most: int) -> Floats:
    """Cut at the valleys of the best mixture by BIC, which may spend several parts on one peak."""
    best = choose_gaussians(distances, most, min_sigma=narrowest)
    at = np.linspace(best.means[0], best.means[-1], 500)
    density = best.densities(at).sum(axis=0)
    crests = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    dips = np.flatnonzero(np.diff(density < VALLEY_DEPTH * crests)).reshape(-1, 2)
    cuts = np.array([at[start + density[start : stop + 1].argmin()] for start, stop in dips])
    return _merged(cuts, distances, max(MIN_FOCI_A_PEAK, MIN_SHARE_A_PEAK * len(distances)))


def _borders(distances: Floats, narrowest: float, n_peaks: int) -> Floats:
    """Cut between neighbouring components of a mixture, where they are equally many SDs away."""
    fit = fit_gaussians(distances, n_peaks, min_sigma=narrowest)
    means, sigmas = fit.means, fit.sigmas
    cuts = means[:-1] + np.diff(means) * sigmas[:-1] / (sigmas[:-1] + sigmas[1:])
    return _merged(cuts, distances, 1)


def _merged(cuts: Floats, distances: Floats, fewest: float) -> Floats:
    """Join each peak of fewer than ``fewest`` distances to its larger neighbour."""
    while len(cuts):
        sizes = np.bincount(np.searchsorted(cuts, distances), minlength=len(cuts) + 1)
        peak = int(sizes.argmin())
        if sizes[peak] >= fewest:
            break
        before, _, after = np.r_[-1, sizes, -1][peak : peak + 3]
        cuts = np.delete(cuts, peak - 1 if before > after else peak)
    return cuts
