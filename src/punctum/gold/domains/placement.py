"""Particles placed at random in domains, as the model describes."""

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.gold.domains.model import RANGE_NAMES, RANGE_TOPS, Array, DomainModel

PARTICLES_PER_CHUNK = 200_000
FREE = -1
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
PLACING_TRIES = 200

PAPER_GROUPS = tuple(
    DomainModel(((1 - f_s) * f, (1 - f_s) * (1 - f)), (n_high, n_low))
    for f_s, f, n_high, n_low in [
        (0.0291, 0.437, 8.23, 30.47),
        (0.0660, 0.237, 12.31, 162.60),
        (0.0568, 0.674, 1.21, 6.83),
        (0.1574, 0.532, 3.17, 20.63),
        (0.0973, 0.829, 2.90, 9.02),
        (0.1421, 0.322, 5.48, 46.53),
    ]
)
"""The six group fits of Table 1 in Güven et al., "Modeling the Cluster Size Distribution of
Vascular Endothelial Growth Factor (VEGF) Receptors"."""


def simulate_sizes(
    model: DomainModel, n_particles: int, relative_area: float = 1.0, seed: int = 0
) -> NDArray[np.int64]:
    """Place particles at random in a model's domains, each of which makes one cluster.

    Parameters
    ----------
    model
        The domains, such as one of ``PAPER_GROUPS``.
    n_particles
        How many particles the image has.
    relative_area
        The image's area over the model's reference area.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    np.ndarray
        The size of every cluster, singletons too.
    """
    if n_particles < 1 or not relative_area > 0:
        raise InputError("A simulated image needs at least 1 particle and an area above 0.")
    rng = np.random.default_rng(seed)
    return fill_domains(*model.arrays(), n_particles, relative_area, rng)[1]


def simulate_points(
    model: DomainModel,
    n_particles: int,
    shape: tuple[int, int],
    spacing: float,
    relative_area: float = 1.0,
    seed: int = 0,
) -> Array:
    """Simulate one image's particles, with each cluster a patch that touches no other.

    Parameters
    ----------
    model
        The domains, such as one of ``PAPER_GROUPS``.
    n_particles
        How many particles the image has.
    shape
        Its height and width, in pixels.
    spacing
        About how far apart neighbours lie within a patch, in pixels.
    relative_area
        The image's area over the model's reference area.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    np.ndarray
        ``(n_particles, 2)`` of ``(y, x)``.

    Raises
    ------
    InputError
        If the patches do not fit in the image.
    """
    sizes = np.sort(simulate_sizes(model, n_particles, relative_area, seed))[::-1]
    rng = np.random.default_rng([seed, 1])
    reaches = spacing * (0.6 * np.sqrt(sizes) + 1.5)
    centres, patches = np.empty((len(sizes), 2)), []
    for index, (size, reach) in enumerate(zip(sizes, reaches, strict=True)):
        tries = reach + rng.random((PLACING_TRIES, 2)) * (np.array(shape) - 2 * reach)
        gaps = np.linalg.norm(tries[:, None] - centres[:index], axis=2) - reaches[:index]
        clear = (gaps > reach).all(axis=1) & (2 * reach < min(shape))
        if not clear.any():
            raise InputError(f"{n_particles} particles do not fit in {shape} at this spacing.")
        centres[index] = tries[clear.argmax()]
        # A sunflower spiral fills a disc evenly at any size.
        angles = rng.uniform(0, 2 * np.pi) + GOLDEN_ANGLE * np.arange(size)
        radii = 0.6 * spacing * np.sqrt(np.arange(size) + 0.5)
        spiral = (radii * [np.sin(angles), np.cos(angles)]).T
        patches.append(centres[index] + spiral + rng.normal(0, 0.12 * spacing, spiral.shape))
    return np.concatenate(patches)


def simulate_counts(
    shares: Array,
    n_domains: Array,
    totals: Array,
    areas: Array,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Array:
    """Simulate every image once under each model (types, models). Return (models, images, 6)."""
    counts = np.empty((shares.shape[1], len(totals), len(RANGE_NAMES)))
    for image, (total, area) in enumerate(zip(totals.astype(int), areas, strict=True)):
        step = max(PARTICLES_PER_CHUNK // total, 1)
        for start in range(0, len(counts), step):
            progress((image + start / len(counts)) / len(totals), "Simulating")
            rows = slice(start, start + step)
            model, sizes, _ = fill_domains(shares[:, rows], n_domains[:, rows], total, area, rng)
            out = counts[rows, image]
            cells = model * len(RANGE_NAMES) + RANGE_TOPS.searchsorted(sizes)
            out[:] = np.bincount(cells, sizes, out.size).reshape(out.shape)
    return counts


def fill_domains(
    shares: Array, n_domains: Array, total: int, area: float, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Place the particles under each model. Return every cluster's model, size and type.

    A free particle is a cluster whose type is one past the last. The types lie end to end on the
    unit interval, each cut into domains from its start, so that a fractional N_D leaves one smaller
    domain. Sorting the draws brings each cluster together.
    """
    draws = rng.random((shares.shape[1], total))
    draws.sort(axis=1)
    domain = np.full(draws.shape, FREE, float)
    kinds = np.zeros(draws.shape, np.int8)
    for share, number in zip(shares[..., None], n_domains[..., None], strict=True):
        per_unit = np.maximum(number * area, 1) / np.maximum(share, 1e-12)
        inside = (draws >= 0) & (draws < share)
        first = domain.max(axis=1, keepdims=True) + 1
        np.copyto(domain, first + np.floor(draws * per_unit), where=inside)
        draws -= share
        kinds += draws >= 0
    opens = domain == FREE
    opens[:, 0] = True
    opens[:, 1:] |= domain[:, 1:] != domain[:, :-1]
    starts = np.flatnonzero(opens)
    return starts // total, np.diff(starts, append=opens.size), kinds.ravel()[starts].astype(int)
