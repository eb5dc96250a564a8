"""How far foci lie from a reference point, peak by peak."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.progress import Progress, no_progress
from punctum.fish.comparison import contrasts
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.peaks import Peaks, fit_peaks
from punctum.fish.template import Template
from punctum.spatial.points import as_yx
from punctum.stats.resampling import Floats

INJECTION_REGION = "yolk"
NARROWEST_PEAK = 0.005
"""In body lengths."""


@dataclass(frozen=True)
class DistancePeaks:
    """Each group's ``distances`` from ``reference``, and its own Gaussians in ``fits``.

    Tests use the ``pooled`` fit, which is blind to group. ``differences`` has two rows for each of
    its peaks: the ``share`` of a larva's foci in it, and their mean ``distance``.
    """

    reference: tuple[float, float]
    distances: dict[str, Floats]
    fits: dict[str, Peaks]
    pooled: Peaks
    differences: pd.DataFrame

    def gaussians(self) -> pd.DataFrame:
        """Tabulate the groups' own Gaussians."""
        rows = [
            (group, number, *peak)
            for group, fit in self.fits.items()
            for number, peak in enumerate(zip(fit.means, fit.sigmas, fit.weights, strict=True), 1)
        ]
        return pd.DataFrame(rows, columns=["group", "gaussian", "mu", "sigma", "weight"])


def injection_site(template: Template) -> tuple[float, float]:
    """Return the default reference point: the middle of the yolk, or else the snout."""
    if INJECTION_REGION in template.regions:
        y, x = template.middle_of(INJECTION_REGION)
    else:
        y, x = template.from_body([(0.5, 0)])[0]
    return float(y), float(x)


def distance_peaks(
    pair: Pair, reference: ArrayLike | None = None, progress: Progress = no_progress
) -> DistancePeaks:
    """Fit Gaussians to the distances from ``reference``, a ``(y, x)``, and test each peak."""
    y, x = injection_site(pair.template) if reference is None else as_yx([reference])[0]
    distance = np.hypot(*(pair.yx - (y, x)).T)
    in_a = pair.in_a[pair.larva]
    own = dict(zip(pair.names, (distance[in_a], distance[~in_a]), strict=True))
    narrowest, n_peaks = NARROWEST_PEAK * pair.template.length, pair.settings.n_peaks
    pooled = fit_peaks(distance, narrowest, n_peaks)
    n = len(pooled.means)
    inside = contrasts.membership(pooled.assign(distance), n)
    values = np.hstack([inside, np.where(inside, distance[:, None], np.nan)])
    table = contrasts.contrast(pair, values, progress, "Comparing distances")
    table.insert(0, "peak", np.tile(np.arange(1, n + 1), 2))
    table.insert(1, "mu", np.tile(pooled.means, 2))
    table.insert(2, "quantity", np.repeat(["share", "distance"], n))
    return DistancePeaks(
        (float(y), float(x)),
        own,
        {name: fit_peaks(values, narrowest, n_peaks) for name, values in own.items()},
        pooled,
        table.sort_values("peak", kind="stable", ignore_index=True),
    )
