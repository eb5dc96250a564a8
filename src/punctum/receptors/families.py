"""Maximum likelihood fits of the lognormal, gamma, Weibull and Gaussian distributions."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, zeta

from punctum.receptors.sample import Floats, SortedCells

# The Weibull shape is solved on this many bins of ln x, which is exact to about one in 100,000.
WEIBULL_BINS = 4096
MAX_NEWTON_STEPS = 60
NEWTON_TOLERANCE = 1e-7
# Keeps the gamma shape within what floating point can evaluate, for values that barely differ.
MIN_LOG_GAP = 1e-10
MAX_EXPONENT = 700.0
SQRT_2PI = math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Fit:
    """A fitted distribution, with ``shape`` and ``scale`` as ``scipy.stats`` has them.

    For the Gaussian, ``shape`` is the standard deviation and ``scale`` is the mean.
    """

    family: str
    shape: float
    scale: float

    def pdf(self, x: Floats) -> Floats:
        """Return the density at positive ``x``."""
        shape, scale = self.shape, self.scale
        if self.family == "gaussian":
            return np.exp(-0.5 * ((x - scale) / shape) ** 2) / (shape * SQRT_2PI)
        # Worked in logarithms, since the powers overflow for a narrow sample.
        z = np.log(x / scale)
        if self.family == "lognormal":
            return np.exp(-0.5 * (z / shape) ** 2) / (x * (shape * SQRT_2PI))
        if self.family == "gamma":
            return np.exp(shape * z - x / scale - math.lgamma(shape)) / x
        z = np.minimum(shape * z, MAX_EXPONENT)
        return shape * np.exp(z - np.exp(z)) / x


def fit_families(cells: SortedCells) -> dict[str, Fit]:
    """Fit the three families, each with its location at zero, to the cells above zero."""
    mean, mean_log = float(cells.positive.mean()), float(cells.logs.mean())
    centred = cells.logs - mean_log
    # A matrix product would wake BLAS's threads, which costs more than this sum.
    sigma = math.sqrt(np.einsum("i,i", centred, centred) / len(centred))
    gamma = _gamma_shape(max(math.log(mean) - mean_log, MIN_LOG_GAP))
    weibull, log_scale = _weibull(centred, sigma)
    return {
        "lognormal": Fit("lognormal", sigma, math.exp(mean_log)),
        "gamma": Fit("gamma", gamma, mean / gamma),
        "weibull": Fit("weibull", weibull, math.exp(mean_log + log_scale)),
    }


def fit_gaussian(cells: SortedCells) -> Fit:
    """Fit a Gaussian to the cells above zero."""
    return Fit("gaussian", float(cells.positive.std()), float(cells.positive.mean()))


def _gamma_shape(gap: float) -> float:
    """Solve ln a - digamma(a) = gap by Newton's method in 1 / a, where it is nearly linear."""
    shape = (3 - gap + math.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    for _ in range(3):  # The start is within 1.5%, so three steps reach full precision.
        miss = math.log(shape) - digamma(shape) - gap
        shape = 1 / (1 / shape + miss / (shape - shape**2 * zeta(2, shape)))
    return float(shape)


def _weibull(centred: Floats, sigma: float) -> tuple[float, float]:
    """Return the shape and ln scale, from sorted logarithms whose mean is zero."""
    edges = np.linspace(centred[0], centred[-1], WEIBULL_BINS, endpoint=False)
    borders = np.append(centred.searchsorted(edges), len(centred))
    counts = np.diff(borders)
    filled = counts > 0
    counts = counts[filled]
    z = np.add.reduceat(centred, borders[:-1][filled]) / counts
    shape = math.pi / (sigma * math.sqrt(6))
    low, high = 0.0, math.inf
    for _ in range(MAX_NEWTON_STEPS):
        weights = counts * np.exp(shape * (z - z[-1]))
        total = weights.sum()
        mean = weights @ z / total
        miss = mean - 1 / shape
        step = miss / (weights @ (z - mean) ** 2 / total + shape**-2)
        if abs(step) < NEWTON_TOLERANCE * shape:
            break
        low, high = (low, shape) if miss > 0 else (shape, high)
        shape = shape - step if low < shape - step < high else (low + high) / 2
    return float(shape), float(z[-1] + math.log(total / len(centred)) / shape)
