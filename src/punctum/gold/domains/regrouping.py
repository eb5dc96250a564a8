"""Groups of images that share one set of domains, found as k-means finds clusters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from punctum.base.errors import TooFewError
from punctum.base.progress import Progress, no_progress
from punctum.base.text import count_of
from punctum.gold.domains.fitting import (
    ClusterSizes,
    DomainFit,
    as_images,
    distances,
    fit_domains,
    refit,
    space_of,
    stated_area,
)
from punctum.gold.domains.model import Array
from punctum.gold.domains.search import QUICK, THOROUGH, Effort
from punctum.gold.domains.settings import PAPER_K, DomainSettings

Labels = NDArray[np.intp]

IMAGES_A_GROUP = 2
RESTARTS = 8
MAX_PASSES = 100
LEAST_GAIN = 1e-9
TABLE_1_COLUMNS = {
    "f_s": ("f_s_percent", 100),
    "p_succ_h": ("p_succ_h_percent", 100),
    "p_succ_l": ("p_succ_l_percent", 100),
    "n_d_h": ("n_d_h", 1),
    "n_d_l": ("n_d_l", 1),
}


@dataclass(frozen=True)
class Regrouping:
    """Images in groups, numbered from 0 in the order of their mean cluster size.

    Attributes
    ----------
    labels
        Each image's group.
    fits
        Each group's two-type fit.
    own_fits
        Each image's own two-type fit, stated for the same area.
    """

    labels: Labels
    fits: tuple[DomainFit, ...]
    own_fits: tuple[DomainFit, ...]

    @property
    def distance(self) -> float:
        """Delta, summed over all images."""
        return sum(fit.distance for fit in self.fits)

    @property
    def table(self) -> pd.DataFrame:
        """The paper's Table 1: a group's fit (``_mod``) and its members' mean fit (``_obs``)."""
        own = pd.DataFrame([fit.parameters for fit in self.own_fits]).groupby(self.labels).mean()
        shared = pd.DataFrame([fit.parameters for fit in self.fits])
        table = pd.DataFrame({"group": shared.index + 1, "n_images": np.bincount(self.labels)})
        for name, (column, factor) in TABLE_1_COLUMNS.items():
            table[f"{column}_mod"] = factor * shared[name]
            table[f"{column}_obs"] = factor * own[name]
        return table.assign(delta=[fit.distance for fit in self.fits])

    def typical_image(self, group: int) -> int:
        """Return the index of the member whose Delta under its group's fit is the median."""
        members = np.flatnonzero(self.labels == group)
        return int(members[self.fits[group].distances.argsort()[(len(members) - 1) // 2]])


def regroup_images(
    images: Sequence[ClusterSizes],
    n_groups: int = PAPER_K,
    seed: int = 0,
    *,
    reference_area: float | None = None,
    progress: Progress = no_progress,
) -> Regrouping:
    """Sort images into groups that each share one two-type model.

    It starts from k-means, then refits the groups and moves images until none fits better
    elsewhere. Of several starts, the one that ends with the lowest summed Delta is kept. It always
    returns ``n_groups`` groups, and does not test whether they differ.

    Parameters
    ----------
    images
        At least two for each group, and at most 2,000.
    n_groups
        From 1 to 20. The default is the paper's.
    seed
        The same seed repeats the result exactly.
    reference_area
        The area for which N_D is stated. By default it is the images' median area.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Regrouping
        Each image's group, and each group's fit.

    Raises
    ------
    TooFewError
        With too few images.
    """
    DomainSettings(n_groups=n_groups, seed=seed)
    if len(images) < IMAGES_A_GROUP * n_groups:
        raise TooFewError(
            f"Too few images to sort into {count_of(n_groups, 'group')}: that takes at least "
            f"{IMAGES_A_GROUP * n_groups} with domains, not {len(images)}."
        )
    images = as_images(images)
    area, rng = stated_area(images, reference_area), np.random.default_rng(seed)
    mover, features = _Mover(images, n_groups, area, rng, progress), _features(images)
    trials = []
    for restart in range(RESTARTS):
        mover.fraction = 0.6 * restart / RESTARTS
        trials.append(mover.settle(_k_means(features, n_groups, rng), [None] * n_groups, QUICK))
    best = min(trials, key=lambda trial: sum(fit.distance for fit in trial[1]))
    labels, fits = mover.settle(*best, THOROUGH)

    own_fits = []
    for index, image in enumerate(images):
        progress(0.7 + 0.3 * index / len(images), "Fitting each image")
        own_fits.append(fit_domains(image, 2, seed, reference_area=area))
    mean_sizes = np.array([np.mean(np.asarray(image.sizes)) for image in images])
    order = np.argsort(np.bincount(labels, mean_sizes) / np.bincount(labels), kind="stable")
    return Regrouping(order.argsort()[labels], tuple(fits[i] for i in order), tuple(own_fits))


@dataclass
class _Mover:
    images: tuple[ClusterSizes, ...]
    n_groups: int
    area: float
    rng: np.random.Generator
    progress: Progress
    fraction: float = 0.0

    def settle(
        self, labels: Labels, starts: Sequence[DomainFit | None], effort: Effort
    ) -> tuple[Labels, list[DomainFit]]:
        """Refit and move in turn. Each pass lowers the summed Delta, so the passes end."""
        space = space_of(self.images, 2, self.area)
        observed = np.array([image.counts for image in self.images])
        rows = np.arange(len(labels))
        fits = [self._fit(labels == group, start, effort) for group, start in enumerate(starts)]
        for _ in range(MAX_PASSES):
            expected = np.array([fit.model.expected(space.totals, space.areas) for fit in fits])
            deltas = distances(observed, expected)
            better = deltas.min(axis=0) < deltas[labels, rows] - LEAST_GAIN
            moved = np.where(better, deltas.argmin(axis=0), labels)
            moved = _fill_empty_groups(moved, deltas[moved, rows], self.n_groups)
            if (moved == labels).all():
                break
            for group in np.union1d(labels[moved != labels], moved[moved != labels]):
                fits[group] = self._fit(moved == group, fits[group], effort)
            labels = moved
        return labels, fits

    def _fit(
        self, members: NDArray[np.bool_], start: DomainFit | None, effort: Effort
    ) -> DomainFit:
        def report(fraction: float, text: str) -> None:
            self.progress(self.fraction, "Grouping the images")

        images = [self.images[index] for index in np.flatnonzero(members)]
        model = None if start is None else start.model
        return refit(images, 2, self.area, effort, self.rng, model, report)


def _features(images: Sequence[ClusterSizes]) -> Array:
    """Describe each image by the root of its share of particles in each size range."""
    return np.sqrt([image.counts / image.counts.sum() for image in images])


def _k_means(features: Array, n_groups: int, rng: np.random.Generator) -> Labels:
    with warnings.catch_warnings():
        # It warns of empty groups and of identical images. Empty groups are filled below.
        warnings.simplefilter("ignore")
        centres, labels = scipy.cluster.vq.kmeans2(features, n_groups, minit="++", rng=rng)
    misfits = ((features - centres[labels]) ** 2).sum(axis=1)
    return _fill_empty_groups(labels.astype(np.intp), misfits, n_groups)


def _fill_empty_groups(labels: Labels, misfits: Array, n_groups: int) -> Labels:
    """Give each empty group the worst-fitting image that another group can spare."""
    labels = labels.copy()
    for group in np.setdiff1d(np.arange(n_groups), labels):
        spare = np.bincount(labels)[labels] > 1
        labels[np.where(spare, misfits, -1).argmax()] = group
    return labels
