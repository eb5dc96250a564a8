"""The values that are reported for a domain model."""

import numpy as np

from punctum.gold.domains.model import TYPE_SUFFIXES, Array, share_in_one_domain
from punctum.gold.signalling.gain import sector_gain

SHARES = ("f_s", "f")
GAIN = "encounter_gain"
TINY = 1e-12


def high_type_first(shares: Array, n_domains: Array) -> tuple[Array, Array]:
    """Order the types of each model (types, models) so that H, with the larger p, is first."""
    order = n_domains.argsort(axis=0, kind="stable")
    return np.take_along_axis(shares, order, axis=0), np.take_along_axis(n_domains, order, axis=0)


def quantities(shares: Array, n_domains: Array, footprint_share: Array | float) -> dict[str, Array]:
    """Return every reported value of each model (types, models), taking the types in order.

    ``footprint_share`` is one domain's share of the reference area, for all types or for each. If
    it is NaN, so are attractiveness, alpha and the encounter gain.
    """
    held = shares.sum(axis=0).clip(max=1)
    free = np.where(held > 1 - 1e-9, 0, 1 - held)
    # However many they are, domains cannot hold particles more thinly than the membrane's mean.
    covered = np.minimum(n_domains * footprint_share, shares).clip(min=TINY)
    outside = np.maximum(1 - covered.sum(axis=0), TINY)
    values = {"f_s": free}
    if len(shares) == 2:
        values["f"] = shares[0] / np.maximum(held, TINY)
    per_type = {
        "p_succ": share_in_one_domain(shares, n_domains),
        "n_d": n_domains,
        "attractiveness": np.maximum(shares / covered, 1),
    }
    for name, rows in per_type.items():
        values |= {name + s: row for s, row in zip(TYPE_SUFFIXES[len(shares)], rows, strict=True)}
    with np.errstate(divide="ignore"):
        values["alpha"] = np.maximum(held * outside / (covered.sum(axis=0) * free), 1)
    values[GAIN] = sector_gain([*shares, free], [*covered, outside])
    return values
