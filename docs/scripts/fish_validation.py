"""Write docs/fish-validation.md: the paper's validations, run again and set beside its results."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import ttest_ind

from punctum import fish
from punctum.fish import Cohort, CompareSettings, Hotspot, Pattern
from punctum.fish.comparison.distances import distance_peaks
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.settings import SweepSettings
from punctum.fish.comparison.sweeps import N_PERMUTATIONS, Sweep
from punctum.study.fish.plots.simulations import sweep_plot
from punctum.study.fish.plots.tests import distances_plot
from punctum.study.style import colour, paper_figure

DOCS = Path(__file__).parents[1]
N_POINTS, N_UNIFORM, SIGMA = 200, 10, 10

# The paper's median p-value of five replicates, for KL divergence and EMD (Tables 1 to 4).
PAPER_SHIFTS = {
    0: (0.80, 0.93), 5: (0.70, 0.76), 10: (0.29, 0.39), 15: (0.29, 0.46), 20: (0.15, 0.65),
    30: (0.10, 0.58), 40: (0.12, 0.42), 60: (0.07, 0.34), 80: (0.01, 0.12), 100: (0.02, 0.02),
    150: (0.01, 0.02),
}  # fmt: skip
PAPER_WIDTHS = {
    0: (0.96, 0.76), 5: (0.76, 0.30), 10: (0.80, 0.25), 20: (0.49, 0.35), 25: (0.70, 0.33),
    30: (0.10, 0.06), 35: (0.02, 0.03),
}  # fmt: skip
# Table 5, as the planted x, y and size, and then those that the paper found.
PAPER_HOTSPOTS = {
    "A": [(100, 100, 100, 102.6, 101.2, 112), (300, 100, 60, 296.8, 100.7, 58),
          (200, 110, 25, 206.1, 110.6, 25), (400, 100, 5, 388.1, 95.7, 5)],
    "B": [(100, 100, 110, 101.2, 102.7, 118), (300, 100, 60, 300.0, 101.6, 60),
          (200, 100, 20, 209.3, 104.8, 22)],
}  # fmt: skip

PAGE = """\
# The paper's validations

<!-- Made by docs/scripts/fish_validation.py. -->

"Quantitative Spatial Analysis of Organotropism Using Zebrafish Models" checks its methods on
simulated points. This page runs the same checks in Punctum, with default settings.

The paper gives neither its template nor, for the sweeps, its number of points. Here every group has
{n_points} points on Punctum's template, {n_uniform} of them scattered, as in the paper's Table 5.
No larvae are named, so points are shuffled, as they are in the paper. The sweeps show medians of
five replicates, each with {n_permutations} permutations, so their least p-value is {least_p}.

## A hotspot moves

One group's hotspot, of width 10 px, moves away from the other's at (100, 100).

{shifts}

![The four measures against the shift](images/fish-validation-shift.png)

**The measures agree with the paper.** KL divergence levels off once the hotspots stop overlapping,
and the earth mover's distance (EMD) goes on rising with the shift.

**The p-values do not.** The centre of 190 points of width 10 px is known to 0.7 px, so the
difference between two centres is known to 1 px, and a shift of 20 px is 20 standard errors. A
permutation test should find it every time, yet the paper's EMD needs 100 px. Its p-values would fit
far fewer points, or far more scattered ones. EMD is still the later of our measures to respond,
because a few scattered points must travel far in any comparison, and that hides a short move.

## A hotspot widens

The second hotspot lies 50 px from the first, as in the paper, and is widened from 10 px.

{widths}

**Here we disagree.** Two hotspots 50 px apart already differ, so our p-values are small from the
start. Widening one makes them overlap more, which lowers KL divergence and leaves EMD near 50 px.
In the paper both measures rise and the p-values start high. Both would follow if its hotspots had a
common centre, and then we get:

{concentric}

![The four measures against the added width](images/fish-validation-width.png)

The body is at most 86 px deep, so a wide hotspot is cut off above and below. That slows the rise of
every measure.

## Mean shift (Table 5)

Centres are (x, y). Ours come from one draw, as the paper's do.

{hotspots}

Sizes run above the planted ones in both, because each scattered point joins its nearest hotspot.
The paper gives no bandwidth. Its centres for the small hotspots are drawn towards the one at
x = 300, as a wider kernel would draw them. It judges a centre by its percentage error, but that
depends on where the origin lies, so this table uses pixels.

## Two peaks of distance

Both groups have a hotspot at (100, 100). A has a second at (200, 100), and B one at (350, 100).
The paper does not place its reference point; ours is the snout.

![Distances from the snout, with each group's Gaussians](images/fish-validation-distances.png)

The paper pairs each group's own peaks and runs a t-test on each pair:

{t_tests}

That test uses the groups to decide which points it compares, and so finds too many differences.
Punctum fits its peaks to both groups together. Here that gives three, and the conclusion is the
paper's: the first is shared, and the others each belong to one group.

{peaks}

A permutation p-value cannot be less than one over the number of permutations.
"""


def cloud(*hotspots: Hotspot) -> Pattern:
    return Pattern.cloud(hotspots, N_POINTS, N_UNIFORM)


def markdown(rows: list[dict[str, object]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def run_sweep(change: str, x: float, steps: list[int]) -> Sweep:
    a, b = (cloud(Hotspot(100, centre, SIGMA)) for centre in (100, x))
    return fish.sweep(a, b, settings=SweepSettings(change), steps=steps)


def sweep_table(sweep: Sweep, heading: str, paper: dict[int, tuple[float, float]]) -> str:
    medians = sweep.table.groupby(["step", "measure"]).median()
    rows = []
    for step, (paper_kld, paper_emd) in paper.items():
        kld, emd = medians.loc[step, "kld_ab"], medians.loc[step, "emd"]
        rows.append(
            {
                heading: step,
                "KL divergence": f"{kld['value']:.2f}",
                "p": f"{kld['p_value']:.3f}",
                "paper's p": f"{paper_kld:.2f}",
                "EMD (px)": f"{emd['value']:.1f}",
                "EMD's p": f"{emd['p_value']:.3f}",
                "paper's EMD p": f"{paper_emd:.2f}",
            }
        )
    return markdown(rows)


def hotspot_table() -> str:
    rows = []
    for seed, (group, spots) in enumerate(PAPER_HOTSPOTS.items()):
        pattern = cloud(*(Hotspot(y, x, SIGMA, size) for x, y, size, *_ in spots))
        found = fish.hotspots(pattern.simulate(seed)).table
        for x, y, size, paper_x, paper_y, paper_size in spots:
            gaps = cdist([(x, y)], found[["x", "y"]])[0]
            ours = found.iloc[gaps.argmin()]
            rows.append(
                {
                    "Group": group,
                    "Planted": f"({x}, {y}), {size} points",
                    "Paper": f"({paper_x}, {paper_y}), {paper_size}",
                    "Paper's error (px)": f"{np.hypot(paper_x - x, paper_y - y):.1f}",
                    "Punctum": f"({ours['x']:.1f}, {ours['y']:.1f}), {ours['size']:.0f}",
                    "Our error (px)": f"{gaps.min():.1f}",
                }
            )
    return markdown(rows)


def distance_tables() -> dict[str, str]:
    groups = {
        name: Pattern.cloud([Hotspot(100, 100), Hotspot(100, x)], N_POINTS).simulate(seed)
        for seed, (name, x) in enumerate({"A": 200, "B": 350}.items())
    }
    pair = Pair.of(Cohort.from_groups(groups), "A", "B", CompareSettings())
    peaks = distance_peaks(pair, (100, 0))
    drawing = distances_plot(pair, peaks, {"A": colour(0), "B": colour(1)})
    paper_figure(drawing, 120, 80).savefig(
        DOCS / "images" / "fish-validation-distances.png", dpi=200
    )
    t_tests = []
    for peak, paper in enumerate(["0.85", "5e-28"]):
        own = [d[peaks.fits[name].assign(d) == peak] for name, d in peaks.distances.items()]
        ours = f"{ttest_ind(*own).pvalue:.2g}"
        t_tests.append({"Peak": peak + 1, "Paper's p": paper, "The same test here": ours})
    rows = [
        {
            "Peak": f"{row.peak}, at {row.mu:.0f} px",
            "Quantity": row.quantity,
            "A": f"{row.a:.3g}",
            "B": f"{row.b:.3g}",
            "Adjusted p": f"{row.p_adjusted:.2g}",
        }
        for row in peaks.differences.itertuples()
        if pd.notna(row.p_adjusted)
    ]
    return {"t_tests": markdown(t_tests), "peaks": markdown(rows)}


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    shifts = run_sweep("shift", 100, list(PAPER_SHIFTS))
    widths, concentric = (run_sweep("width", x, list(PAPER_WIDTHS)) for x in (150, 100))
    for sweep in (shifts, concentric):
        path = DOCS / "images" / f"fish-validation-{sweep.change}.png"
        paper_figure(sweep_plot(sweep, "value"), 120, 80).savefig(path, dpi=200)
    page = PAGE.format(
        n_points=N_POINTS,
        n_uniform=N_UNIFORM,
        n_permutations=N_PERMUTATIONS,
        least_p=1 / (N_PERMUTATIONS + 1),
        shifts=sweep_table(shifts, "Shift (px)", PAPER_SHIFTS),
        widths=sweep_table(widths, "Added width (px)", PAPER_WIDTHS),
        concentric=sweep_table(concentric, "Added width (px)", PAPER_WIDTHS),
        hotspots=hotspot_table(),
        **distance_tables(),
    )
    (DOCS / "fish-validation.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
