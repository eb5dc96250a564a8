"""Settings of the domain fits."""

from dataclasses import dataclass

from punctum.base.settings import Settings, setting

PAPER_K = 6


@dataclass(frozen=True)
class DomainSettings(Settings):
    """How domain models are fitted, tested and grouped."""

    n_groups: int | None = setting(
        None,
        "Groups (k)",
        f"Sort the images into this many groups of similar ones. The paper uses {PAPER_K}.",
        minimum=1,
        maximum=20,
    )
    n_resamples: int = setting(
        199,
        "Bootstrap runs",
        "How many random patterns and simulated copies of your images give the p-values and "
        "intervals. More gives steadier figures and takes longer.",
        minimum=39,
        maximum=9999,
        advanced=True,
    )
    reference_area_um2: float | None = setting(
        None,
        "Stated area",
        "The membrane area for which numbers of domains are reported. Left empty, it is the "
        "median area of the images. The paper's frames cover 3.35 µm².",
        minimum=1e-4,
        maximum=1e6,
        unit="µm²",
        advanced=True,
    )
    sampler_steps: int = setting(
        10_000,
        "Sampler steps",
        "How many Metropolis-Hastings steps are kept to show the range of parameters that fit.",
        minimum=1000,
        maximum=200_000,
        advanced=True,
    )
    seed: int = setting(
        0,
        "Random seed",
        "The same seed always gives the same result.",
        minimum=0,
        advanced=True,
    )
