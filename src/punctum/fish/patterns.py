"""Simulated patterns of foci: Gaussian hotspots and scattered points inside a body."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.base.settings import Settings, setting
from punctum.fish.template import Template, default_template
from punctum.stats.resampling import Flags, Floats, Indices

MAX_POINTS = 200_000
MAX_TRIES = 2000
# A larva whose own centre strays off the body goes back to the hotspot's after this many tries.
TRIES_AT_OWN_CENTRE = 50

Seed = int | np.random.Generator


@dataclass(frozen=True)
class PatternSettings(Settings):
    """How many larvae and foci a simulated group has, and how its larvae differ."""

    n_larvae: int = setting(
        20, "Larvae a group", "With 1, a group is a single cloud of points with no larvae named.",
        minimum=1, maximum=1000,
    )  # fmt: skip
    n_foci: int = setting(
        11, "Foci a larva", "The mean number of foci in a larva.", minimum=1, maximum=15_000
    )
    uniform_share: float = setting(
        0.08, "Scattered share", "The share of foci that lie anywhere in the body, from 0 to 1.",
        minimum=0, maximum=1,
    )  # fmt: skip
    vary: bool = setting(
        True, "Larvae differ", "Give each larva its own number of foci, its own shares of the "
        "hotspots and its own hotspot centres, as real larvae have.",
    )  # fmt: skip
    count_evenness: float = setting(
        1.5, "Evenness of counts", "Higher makes larvae more alike in their number of foci (the "
        "negative binomial's k).", minimum=0.1, maximum=1000, advanced=True,
    )  # fmt: skip
    share_evenness: float = setting(
        5.0, "Evenness of shares", "Higher makes larvae more alike in how their foci divide "
        "between hotspots (the Dirichlet's concentration).", minimum=0.1, maximum=1000,
        advanced=True,
    )  # fmt: skip
    wander: float = setting(
        0.6, "Wander of centres", "How far a hotspot's centre moves from larva to larva, in units "
        "of its width.", minimum=0, maximum=5, advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class Hotspot:
    """A round Gaussian crowd of simulated foci.

    Parameters
    ----------
    y
        Its centre's y, in template pixels.
    x
        Its centre's x.
    sigma
        Its standard deviation, in template pixels.
    weight
        Hotspots share the foci that are not scattered in proportion to this.
    """

    y: float
    x: float
    sigma: float = 10.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.y, self.x, self.sigma, self.weight))):
            raise InputError("A hotspot's place, width and weight must all be numbers.")
        if self.sigma < 0 or self.weight < 0:
            raise InputError("A hotspot's width and weight cannot be negative.")


YOLK_AND_TAIL = (Hotspot(115, 120, 16, 72), Hotspot(103, 370, 12, 20))
"""Foci near the injection site and in the caudal haematopoietic tissue."""
YOLK_AND_FAR_TAIL = (Hotspot(115, 120, 16, 57), Hotspot(103, 410, 12, 35))


@dataclass(frozen=True)
class Pattern:
    """The recipe for one group's foci.

    Parameters
    ----------
    hotspots
        By default one by the yolk and one in the caudal haematopoietic tissue.
    settings
        The numbers of larvae and foci, and how the larvae differ.
    """

    hotspots: Sequence[Hotspot] = YOLK_AND_TAIL
    settings: PatternSettings = field(default_factory=PatternSettings)

    @classmethod
    def cloud(cls, hotspots: Sequence[Hotspot], n_points: int, n_uniform: int = 0) -> Self:
        """Make a single cloud of points, with no larvae.

        Parameters
        ----------
        hotspots
            Where the points gather.
        n_points
            Exactly how many there are in all.
        n_uniform
            How many of those lie anywhere in the body.

        Returns
        -------
        Pattern
            The recipe.
        """
        share = n_uniform / max(n_points, 1)
        return cls(hotspots, PatternSettings(1, n_points, share, vary=False))

    def with_larvae(self, n_larvae: int) -> Self:
        """Return the same pattern for a group of another size."""
        return replace(self, settings=replace(self.settings, n_larvae=n_larvae))

    def simulate(self, seed: Seed = 0, body: Template | ArrayLike | None = None) -> pd.DataFrame:
        """Draw one group's foci.

        Parameters
        ----------
        seed
            A number, which repeats the result exactly, or a NumPy generator.
        body
            A template or any mask, inside which all foci lie. By default it is the built-in
            template.

        Returns
        -------
        pd.DataFrame
            A row per focus: ``y``, ``x``, its ``hotspot`` (from 1, or 0 if scattered) and, with
            more than one larva, ``fish`` (from 1). A larva with no foci has no row.

        Raises
        ------
        InputError
            If a hotspot lies off the body, or over 200,000 foci are asked for.
        """
        rng, mask = np.random.default_rng(seed), _mask_of(body)
        counts = self._counts(rng)
        larva, source = np.divmod(
            np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1]
        )
        yx = np.empty((len(larva), 2))
        pixels = np.flatnonzero(mask)
        scattered = np.unravel_index(rng.choice(pixels, (source == 0).sum()), mask.shape)
        yx[source == 0] = np.column_stack(scattered) + rng.uniform(
            -0.5, 0.5, (len(scattered[0]), 2)
        )
        for number, hotspot in enumerate(self.hotspots, start=1):
            wander = self.settings.wander * hotspot.sigma if self._varies else 0
            offsets = rng.normal(0, wander, (len(counts), 2))[larva[source == number]]
            yx[source == number] = _draw_inside(hotspot, offsets, mask, rng)
        table = pd.DataFrame({"y": yx[:, 0], "x": yx[:, 1], "hotspot": source})
        return table.assign(fish=larva + 1) if self.settings.n_larvae > 1 else table

    @property
    def _varies(self) -> bool:
        return self.settings.vary and self.settings.n_larvae > 1

    def _counts(self, rng: np.random.Generator) -> Indices:
        """Return the foci of each larva (rows) that are scattered and in each hotspot (columns)."""
        settings, shares = self.settings, self._shares()
        n, mean = settings.n_larvae, settings.n_foci
        if n * mean > MAX_POINTS:
            raise InputError(f"At most {MAX_POINTS:,} foci a group can be simulated.")
        if n == 1:
            return np.diff(np.round(np.cumsum(shares) * mean), prepend=0).astype(np.intp)[None]
        if not settings.vary:
            return rng.multinomial(mean, shares, n)
        k = settings.count_evenness
        totals = rng.negative_binomial(k, k / (k + mean), n)
        return rng.multinomial(totals, rng.dirichlet(settings.share_evenness * shares, n))

    def _shares(self) -> Floats:
        uniform = self.settings.uniform_share
        weights = np.array([hotspot.weight for hotspot in self.hotspots], dtype=float)
        if weights.sum() == 0:
            return np.r_[1.0, weights]
        return np.r_[uniform, (1 - uniform) * weights / weights.sum()]


def simulate_groups(
    patterns: Mapping[str, Pattern], seed: Seed = 0, body: Template | ArrayLike | None = None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return all groups' foci and, if larvae are named, a table of them that has the empty too."""
    rng = np.random.default_rng(seed)
    foci = pd.concat(
        [pattern.simulate(rng, body).assign(group=name) for name, pattern in patterns.items()],
        ignore_index=True,
    )
    larvae = [(name, n + 1) for name, p in patterns.items() for n in range(p.settings.n_larvae)]
    return foci, pd.DataFrame(larvae, columns=["group", "fish"]) if "fish" in foci else None


def sample_groups() -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Simulate two lines, of which the second has more foci in the tail, and further back."""
    settings = PatternSettings(n_larvae=40)
    patterns = {
        "Simulated control": Pattern(YOLK_AND_TAIL, settings),
        "Simulated tumour": Pattern(YOLK_AND_FAR_TAIL, settings),
    }
    return simulate_groups(patterns)


def _mask_of(body: Template | ArrayLike | None) -> Flags:
    if body is None or isinstance(body, Template):
        return (body or default_template()).mask
    mask = np.asarray(body) != 0
    if mask.ndim != 2 or not mask.any():
        raise InputError("A mask must be one plane, with some pixels that are not zero.")
    return mask


def _draw_inside(
    hotspot: Hotspot, offsets: Floats, mask: Flags, rng: np.random.Generator
) -> Floats:
    """Draw a point about the hotspot for each offset, again and again until it is on the mask."""
    yx, waiting = np.empty_like(offsets), np.arange(len(offsets))
    for tries in range(MAX_TRIES):
        centres = np.add((hotspot.y, hotspot.x), offsets[waiting] * (tries < TRIES_AT_OWN_CENTRE))
        yx[waiting] = rng.normal(centres, hotspot.sigma)
        pixels = np.round(yx[waiting]).astype(np.intp)
        landed = np.asarray(((pixels >= 0) & (pixels < mask.shape)).all(axis=1))
        landed[landed] = mask[*pixels[landed].T]
        waiting = waiting[~landed]
        if len(waiting) == 0:
            return yx
    raise InputError(
        f"The hotspot at x = {hotspot.x:.0f}, y = {hotspot.y:.0f} lies off the body. Move it onto "
        "the body, or use the mask that it belongs to."
    )
