"""Particles planted in round domains, with no use of the product's simulation."""

import numpy as np

from punctum.spatial.window import Window

SIDE = 1830.0
FRAME = Window.from_shape((SIDE, SIDE))


def plant(shares, counts, radii, n, rng, *, apart=False):
    """Points of which ``shares`` lie in ``counts`` discs of ``radii``, and the rest anywhere."""
    radius = np.repeat(radii, counts)
    centres = rng.uniform(radius.max(), SIDE - radius.max(), (len(radius), 2))
    for index in range(1, len(radius) if apart else 0):
        while (np.hypot(*(centres[:index] - centres[index]).T) < 4 * radius.max()).any():
            centres[index] = rng.uniform(radius.max(), SIDE - radius.max(), 2)
    chances = np.repeat(np.divide(shares, counts), counts)
    *held, free = rng.multinomial(n, [*chances, 1 - sum(shares)])
    offsets = rng.uniform(-1, 1, (4 * n + 20, 2))
    offsets = offsets[np.hypot(*offsets.T) < 1][: n - free]
    inside = centres.repeat(held, axis=0) + offsets * radius.repeat(held)[:, None]
    return np.vstack([inside, rng.uniform(0, SIDE, (free, 2))])


def planted_values(shares, counts, radii):
    """What a fit should find, from the definitions."""
    shares, counts = np.array(shares), np.array(counts)
    one_domain = np.pi * np.square(radii) / SIDE**2
    free, covered = 1 - shares.sum(), (counts * one_domain).sum()
    values = {
        "f_s": free,
        "alpha": (1 - free) / covered / (free / (1 - covered)),
        "encounter_gain": (shares**2 / (counts * one_domain)).sum() + free**2 / (1 - covered),
    }
    for index, suffix in enumerate(["_h", "_l"] if len(shares) == 2 else [""]):
        values[f"n_d{suffix}"] = counts[index]
        values[f"p_succ{suffix}"] = shares[index] / counts[index]
        values[f"attractiveness{suffix}"] = shares[index] / counts[index] / one_domain[index]
    return values
