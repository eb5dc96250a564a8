"""Simulated flow experiments, whose true counts are known."""

import numpy as np
import pandas as pd
from flow_files import BEAD_LEVELS

from punctum import receptors
from punctum.receptors.background import Control
from punctum.receptors.counts import Scale, count_receptors
from punctum.receptors.settings import SearchSettings

GAIN = 0.5


def simulated_count(seed, blank=False):
    """Return a count, and each cell's true receptors. A stray's are NaN."""
    rng = np.random.default_rng(seed)
    n = rng.choice([5000, 10_000, 30_000])
    mean, sigma = np.exp(rng.uniform(np.log(1000), np.log(10_000))), rng.uniform(0.2, 0.5)
    glow, glow_sigma = mean * rng.uniform(0, 3), rng.uniform(0.1, 0.5)
    least_stray = (mean + glow) * rng.choice([10, 30, 100])

    def tube(bound):
        light = bound + glow * rng.lognormal(-(glow_sigma**2) / 2, glow_sigma, n)
        stray = rng.random(n) < rng.choice([0, 0.002, 0.005, 0.01])
        light[stray] = least_stray * 10 ** rng.random(stray.sum())
        return GAIN * (light + rng.normal(0, 50, n)), stray

    truth = np.zeros(n) if blank else mean * rng.lognormal(-(sigma**2) / 2, sigma, n)
    (sample, stray), (control, _) = tube(truth), tube(0)
    beads = GAIN * np.repeat(BEAD_LEVELS, 1000) * rng.lognormal(0, 0.08, 4000)
    beads = receptors.Tube.from_table(pd.DataFrame({"PE": beads}))
    scale = Scale(receptors.calibrate_beads(beads, "PE", BEAD_LEVELS))
    count = count_receptors(sample, Control.cleaned(control, SearchSettings()), scale)
    return count, np.where(stray, np.nan, truth)


def outcomes(seeds):
    """Return a row for each experiment: the mean's error, and whether its interval covers."""
    rows = []
    for seed in seeds:
        count, truth = simulated_count(seed)
        value, low, high = count.after.loc["arithmetic mean"]
        kept = np.nanmean(truth[count.search.kept])
        rows.append(
            {
                "error": value / np.nanmean(truth) - 1,
                "error_of_kept": value / kept - 1,
                "covered": low <= kept <= high,
                "half_width": (high - low) / 2 / value,
                "above_background": count.above_background,
            }
        )
    return pd.DataFrame(rows)
