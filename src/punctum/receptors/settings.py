"""The settings of the receptor analysis."""

from dataclasses import dataclass
from typing import Literal

from punctum.base.settings import Settings, setting

MAX_COMPONENTS = 3


@dataclass(frozen=True)
class SignalSettings(Settings):
    """How fluorescence becomes receptors per cell."""

    compensate: bool = setting(
        True,
        "Compensate",
        "Undo the spillover between dyes with the matrix that is given, or else the file's own.",
    )
    dyes_per_antibody: float = setting(
        1.0,
        "Dyes per antibody",
        "Dye molecules on each antibody. It is 1 for most PE conjugates.",
        minimum=0.01,
        maximum=100,
        advanced=True,
    )
    already_counts: bool = setting(
        False,
        "Already receptors per cell",
        "The values are receptor counts, so they need no compensation, control or beads.",
        advanced=True,
    )


@dataclass(frozen=True)
class BeadSettings(Settings):
    """A lot of beads' values in one channel."""

    bead_levels: str = setting(
        "",
        "Bead levels",
        "Dye molecules per bead, from the lot's data sheet, dimmest first: 474, 5359, 23843, "
        "62336. Give 0 for a blank level.",
    )
    unused_levels: str = setting(
        "", "Levels left out", "Bead levels to leave out of the calibration line.", advanced=True
    )


@dataclass(frozen=True)
class SearchSettings(Settings):
    """The low bin search."""

    threshold_percent: float = setting(
        1.0,
        "Low bin threshold",
        "A bin is low when it holds less than this share of the largest bin's cells. "
        "A higher threshold removes more cells.",
        minimum=0.01,
        maximum=50,
        unit="%",
    )
    guards: bool = setting(
        True,
        "Guard the search",
        "Keep a distinct bright subpopulation, and stop a few huge values from moving the "
        "cutoff. Turn this off for the search as published.",
        advanced=True,
    )


@dataclass(frozen=True)
class MixtureSettings(Settings):
    """The mixture of subpopulations."""

    components: int | None = setting(
        None,
        "Mixture components",
        "The number of subpopulations. Left empty, it is the number that the data support. "
        "The published method always uses 3.",
        minimum=1,
        maximum=MAX_COMPONENTS,
        advanced=True,
    )
    mixture_shape: Literal["lognormal", "gaussian"] = setting(
        "lognormal",
        "Component shape",
        "Lognormal components suit receptor counts. Gaussian ones are as published, "
        "and put some weight below zero.",
        advanced=True,
    )


@dataclass(frozen=True)
class BootstrapSettings(Settings):
    """The two bootstraps of the search."""

    trials: int = setting(
        100,
        "Bootstrap trials",
        "How often each bootstrap repeats the search, for each sample size.",
        minimum=2,
        maximum=10_000,
        advanced=True,
    )
    seed: int = setting(
        0,
        "Seed",
        "The same seed gives the same bootstraps and intervals.",
        minimum=0,
        maximum=2**31 - 1,
        advanced=True,
    )
