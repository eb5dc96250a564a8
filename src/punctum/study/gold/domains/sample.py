"""A simulated study, drawn from the group fits in Table 1 of Güven et al."""

import numpy as np

from punctum.base.progress import Progress, no_progress
from punctum.gold.domains.placement import PAPER_GROUPS, simulate_points
from punctum.gold.settings import GoldSettings
from punctum.spatial.corrections import from_marked
from punctum.store.points import PointTable
from punctum.study.gold.analysis import GoldResult, analyse
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.text import GOLD_PAPER

SHAPE = (2650, 2650)
PIXEL_SIZE_NM = 1 / 1.448
SPACING_PX = 18
PARTICLES = (200, 400)
CONDITIONS = ("control", "control", "treated", "treated", "treated", "control")
"""The invented experimental group of each of the paper's six."""
METHODS = f"The particles were simulated from the six groups in Table 1 of {GOLD_PAPER}."


def simulated_study(
    images_per_group: int = 6, seed: int = 0, progress: Progress = no_progress
) -> list[GoldResult]:
    """Return analysed images in the paper's frame. Each name tells which model drew it."""
    rng = np.random.default_rng(seed)
    results: list[GoldResult] = []
    for group, (model, condition) in enumerate(zip(PAPER_GROUPS, CONDITIONS, strict=True), 1):
        for number in range(1, images_per_group + 1):
            progress(len(results) / (len(PAPER_GROUPS) * images_per_group), "Simulating a study")
            count, draw = int(rng.integers(*PARTICLES)), int(rng.integers(2**31))
            points = from_marked(simulate_points(model, count, SHAPE, SPACING_PX, seed=draw))
            name = f"simulated {group}-{number}"
            specimen = Micrograph(
                name, SHAPE, PointTable(points), PIXEL_SIZE_NM, f"simulated {condition}"
            )
            results.append(analyse(specimen, GoldSettings()).parts[0])
    return results
