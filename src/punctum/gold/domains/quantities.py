"""The values that are reported for a domain model."""

import numpy as np

from punctum.gold.domains.model import TYPE_SUFFIXES, Array

SHARES = ("f_s", "f")


def high_type_first(shares: Array, n_domains: Array) -> tuple[Array, Array]:
    """Order the types of each model (types, models) so that H, with the larger p, is first."""
    order = n_domains.argsort(axis=0, kind="stable")
    return np.take_along_axis(shares, order, axis=0), np.take_along_axis(n_domains, order, axis=0)


def quantities(shares: Array, n_domains: Array, footprint_share: Array | float) -> dict[str, Array]:
    """Return every reported value of each model (types, models), taking the types in order.

    ``footprint_share`` is the mean footprint's share of the reference area. If it is NaN, so are
    attractiveness and alpha.
    """
    held = shares.sum(axis=0).clip(max=1)
    free = np.where(held > 1 - 1e-9, 0, 1 - held)
    covered = np.minimum(n_domains.sum(axis=0) * footprint_share, 1 - 1e-9)
    p_succ = shares / n_domains
    values = {"f_s": free}
    if len(shares) == 2:
        values["f"] = shares[0] / np.maximum(held, 1e-12)
    per_type = {"p_succ": p_succ, "n_d": n_domains, "attractiveness": p_succ / footprint_share}
    for name, rows in per_type.items():
        values |= {name + s: row for s, row in zip(TYPE_SUFFIXES[len(shares)], rows, strict=True)}
    with np.errstate(divide="ignore"):
        return values | {"alpha": held * (1 - covered) / (covered * free)}
