"""Signalling dimers at steady state.

The model is Punctum's own, after Chen, Short, Halász and Edwards, "The impact of high density
receptor clusters on VEGF signaling". Receptors pass in and out of domains much faster than they
react, so domains speed every reaction between two receptors by the encounter gain.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.gold.signalling.settings import STATED_MEMBRANE_UM2, SignallingSettings

Floats = NDArray[np.float64]

DEFAULTS = SignallingSettings()
CONCENTRATIONS_NM = np.logspace(-4, 3, 71)
BISECTIONS = 60
LEAST_LOG_FREE = -80.0


def signalling_dimers(
    vegf_nm: ArrayLike, gain: ArrayLike = 1.0, settings: SignallingSettings = DEFAULTS
) -> Floats:
    """Return how many receptor pairs VEGF bridges on one cell (RVR + D), at steady state.

    Edited constants need not obey detailed balance, so no reaction is taken to be at equilibrium.

    Parameters
    ----------
    vegf_nm
        Free VEGF in nM: a number or an array.
    gain
        The encounter gain, which is 1 without domains and never less. It is broadcast with
        ``vegf_nm``.
    settings
        The cell's receptors and rate constants.

    Returns
    -------
    np.ndarray
        Signalling dimers a cell. This is a model's prediction, not a measurement.
    """
    vegf, gains = np.broadcast_arrays(np.asarray(vegf_nm, float), np.asarray(gain, float))
    if not (np.isfinite(vegf) & (vegf >= 0)).all():
        raise InputError("A VEGF concentration must be a number of at least 0 nM.")
    if not (np.isfinite(gains) & (gains >= 1)).all():
        raise InputError("The encounter gain must be a number of at least 1.")
    binding = settings.binding_rate * vegf
    crowding = gains * STATED_MEMBRANE_UM2 / settings.membrane_area_um2
    by_free, by_bound = crowding * _dimers_per_meeting(binding, settings)
    # What pairing takes from the bound monomers VR, and what parting gives back to them.
    release = np.array([0, settings.parting_rate, 2 * settings.unbinding_rate, 0])
    taken = crowding * (settings.pairing_rate + settings.bridging_rate)
    taken, returned = taken - np.tensordot(release, by_bound, 1), np.tensordot(release, by_free, 1)

    # The total rises with the free receptors R, so R is found by halving, on a log scale.
    low, high = np.full(vegf.shape, LEAST_LOG_FREE), np.zeros(vegf.shape)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        free = settings.receptors * np.exp(middle)
        bound = free * (binding + returned * free) / (settings.unbinding_rate + taken * free)
        dimers = free * (by_free * free + by_bound * bound)
        too_many = free + bound + 2 * dimers.sum(axis=0) > settings.receptors
        low, high = np.where(too_many, low, middle), np.where(too_many, middle, high)
    return dimers[2] + dimers[3]


def dose_response(
    gain: float,
    interval: tuple[float, float] | None = None,
    settings: SignallingSettings = DEFAULTS,
    vegf_nm: ArrayLike = CONCENTRATIONS_NM,
) -> pd.DataFrame:
    """Tabulate predicted signalling dimers against VEGF, with and without domains.

    Parameters
    ----------
    gain
        The encounter gain, of at least 1: from a domain fit or from ``encounter_gain``.
    interval
        The two ends of the gain's interval.
    settings
        The cell's receptors and rate constants.
    vegf_nm
        Concentrations in nM. By default there are 71, from 0.0001 to 1,000.

    Returns
    -------
    pd.DataFrame
        A row per ``vegf_nm``, with dimers a cell ``without_domains`` and ``with_domains``. ``low``
        and ``high`` carry the ``interval`` through, and nothing else: the rate constants are taken
        as exact.
    """
    vegf = np.atleast_1d(np.asarray(vegf_nm, float))
    gains = np.array([1, gain, *(interval or (gain, gain))])
    without, with_domains, *ends = signalling_dimers(vegf, gains[:, None], settings)
    return pd.DataFrame(
        {
            "vegf_nm": vegf,
            "without_domains": without,
            "with_domains": with_domains,
            "low": np.min(ends, axis=0),
            "high": np.max(ends, axis=0),
        }
    )


def _dimers_per_meeting(binding: Floats, settings: SignallingSettings) -> Floats:
    """Return the steady RR, VRR, RVR and D per R x R and per VR x R, shaped (2, 4, ...)."""
    b, s = settings.pairing_rate, settings.bridging_rate
    c, d = settings.unbinding_rate, settings.parting_rate
    p, q = settings.closing_rate, settings.contact_rate
    # Column j holds the rate at which dimer j is lost, less the rates at which it becomes another.
    losses = np.empty((*binding.shape, 4, 4))
    losses[:] = [
        [d, -c, 0, 0],
        [0, d + c + p, 0, -2 * c],
        [0, 0, 2 * c + q, -d],
        [0, -p, -q, 2 * c + d],
    ]
    losses[..., 0, 0] += 2 * binding
    losses[..., 1, 0] -= 2 * binding
    sources = np.array([[b / 2, 0, 0, 0], [0, b, s, 0]])
    return np.moveaxis(np.linalg.solve(losses, sources.T), (-1, -2), (0, 1))
