"""Monte Carlo tests. The first row of every table is observed, and the others are simulated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from punctum.stats.resampling import p_values

Floats = NDArray[np.float64]

ALPHA = 0.05


@dataclass(frozen=True)
class Comparison:
    """An observed figure, beside the same figure in simulated patterns.

    Attributes
    ----------
    observed
        The figure of the real pattern.
    expected
        Its mean in the simulated ones.
    p_value
        Two-sided.
    """

    observed: float
    expected: float
    p_value: float


@dataclass(frozen=True)
class Envelope:
    """A band that a random curve leaves, anywhere, one time in twenty.

    The band is NaN where the curve is not tested. ``peak`` indexes the largest departure.
    """

    observed: Floats
    expected: Floats
    low: Floats
    high: Floats
    p_value: float
    peak: int

    @property
    def above(self) -> bool:
        """Whether the largest departure is upward."""
        return bool(self.observed[self.peak] > self.expected[self.peak])

    def columns(self, name: str) -> dict[str, Floats]:
        """Return the four curves under the names that tables give them."""
        curves = (self.observed, self.expected, self.low, self.high)
        endings = ("", "_random", "_low", "_high")
        return {name + ending: curve for ending, curve in zip(endings, curves, strict=True)}


def compare(values: Floats) -> Comparison:
    """Rank one observed figure among the simulated ones, by its distance from their mean."""
    departures = np.abs(values - values.mean())
    return Comparison(float(values[0]), float(values[1:].mean()), _p_value(departures))


def global_envelope(curves: Floats, tested: NDArray[np.bool_], *, scaled: bool = False) -> Envelope:
    """Rank curves by their largest departure from the mean curve, over the ``tested`` columns.

    The mean includes the observed curve, which makes all rows exchangeable and the test exact.
    With ``scaled``, departures are in units of the spread at each column.
    """
    mean = curves.mean(axis=0)
    spread = curves[1:].std(axis=0) if scaled else np.ones_like(mean)
    tested = tested & (spread > 0)
    departures = np.divide(np.abs(curves - mean), spread, np.zeros_like(curves), where=tested)
    largest = departures.max(axis=1)
    critical = np.sort(largest[1:])[-max(1, int(ALPHA * len(curves)))]
    margin = np.where(tested, critical * spread, np.nan)
    return Envelope(
        observed=curves[0],
        expected=curves[1:].mean(axis=0),
        low=np.maximum(mean - margin, 0),
        high=mean + margin,
        p_value=_p_value(largest),
        peak=int(departures[0].argmax()),
    )


def _p_value(departures: Floats) -> float:
    # Scaled, so that what counts as a tie does not depend on the unit of length.
    return float(p_values(departures[:, None] / (departures.max() or 1))[0])
