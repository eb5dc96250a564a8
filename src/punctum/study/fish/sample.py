"""The simulated larvae that serve as samples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from punctum.fish.larvae import SimulatedLarva, simulate_larva
from punctum.fish.template import default_template

SAMPLE_NAME = "Simulated larva"
SHAPE = (420, 800)
LARVAE_IN_A_GROUP = 6
SEED = 7
# Stretches of the body as (across, along) ranges, and each group's mean number of foci in them.
SITES = {
    "head": ((0.15, 0.4), (0.1, 0.19)),
    "trunk": ((0.25, 0.6), (0.36, 0.56)),
    "tail vein": ((0.6, 0.85), (0.6, 0.85)),
}
MEAN_FOCI = {"control": (3, 6, 1), "treated": (1, 2, 9)}
LEAST_GAP = 9
"""Between foci, in template pixels."""


def sample_larva() -> SimulatedLarva:
    """Return one bent larva with a dozen foci."""
    return simulate_larva(SEED, angle=8, bend=18, shape=(520, 1000))


def sample_study() -> Iterator[tuple[str, SimulatedLarva]]:
    """Yield two groups of larvae in all poses, named ``group/larva``."""
    rng = np.random.default_rng(SEED)
    for group, means in MEAN_FOCI.items():
        for number in range(1, LARVAE_IN_A_GROUP + 1):
            larva = simulate_larva(
                int(rng.integers(2**31)),
                _foci(rng, means),
                angle=rng.uniform(-10, 10) + 180 * rng.integers(2),
                bend=rng.uniform(-20, 20),
                mirror=bool(rng.integers(2)),
                shape=SHAPE,
            )
            yield f"{group}/simulated_{number}", larva


def write_sample(folder: Path) -> dict[str, Any]:
    """Write the simulated study's images. The default settings suit them."""
    for name, larva in sample_study():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / f"{name}_bf.tif", larva.brightfield)
        tifffile.imwrite(folder / f"{name}_gfp.tif", larva.fluorescence)
    return {}


def _foci(rng: np.random.Generator, means: tuple[int, ...]) -> np.ndarray:
    places = np.empty((0, 2))
    for ranges, mean in zip(SITES.values(), means, strict=True):
        low, high = np.transpose(ranges)
        drawn = rng.uniform(low, high, (rng.poisson(mean), 2))
        for place in default_template().from_body(drawn):
            if np.hypot(*(places - place).T).min(initial=np.inf) > LEAST_GAP:
                places = np.vstack([places, place])
    return places
