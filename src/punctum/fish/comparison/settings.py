"""Settings for comparing groups and for simulating their patterns."""

from dataclasses import dataclass
from typing import Literal

from punctum.base.errors import InputError
from punctum.base.settings import Settings, setting
from punctum.fish.settings import HOTSPOT_BANDWIDTH

BODY_LENGTHS = "body lengths"


@dataclass(frozen=True)
class CompareSettings(Settings):
    """How groups are compared."""

    n_permutations: int = setting(
        1000, "Permutations", "How many times the groups are shuffled. More give finer p-values.",
        minimum=1, maximum=20_000, advanced=True,
    )  # fmt: skip
    time_point: str | None = setting(
        None, "Time point", "The one time point to compare. Left blank, it is the last one that "
        "every group has.", advanced=True,
    )  # fmt: skip
    weighting: Literal["larva", "focus"] = setting(
        "larva", "Equal weight for each", "With 'larva', a larva with many foci counts no more "
        "than one with few. 'focus' pools all foci.", advanced=True,
    )  # fmt: skip
    smoothing: Literal["fixed", "scott"] = setting(
        "fixed", "Smoothing", "How foci are blurred for KL divergence and Jaccard: by 2% of body "
        "length, or by Scott's rule, which blurs more and misses small shifts.", advanced=True,
    )  # fmt: skip
    hotspot_bandwidth: float = setting(
        HOTSPOT_BANDWIDTH, "Hotspot scale", "Crowds of foci closer than about twice this are one "
        "hotspot.", minimum=0.01, maximum=0.5, unit=BODY_LENGTHS, advanced=True,
    )  # fmt: skip
    n_peaks: int | None = setting(
        None, "Distance peaks", "How many peaks are fitted to the distances from the reference "
        "point. Left blank, the data decide.", minimum=1, maximum=8, advanced=True,
    )  # fmt: skip
    seed: int = setting(
        0, "Random seed", "The same seed repeats a result exactly.", minimum=0, advanced=True
    )


@dataclass(frozen=True)
class SweepSettings(Settings):
    """How one hotspot is changed, step by step, between two otherwise equal groups."""

    change: Literal["shift", "width"] = setting(
        "shift", "Change", "Move the hotspot towards the tail, or widen it."
    )
    largest: float = setting(
        60.0, "Up to", "The largest change. A negative shift is towards the snout.",
        minimum=-10_000, maximum=10_000, unit="px",
    )  # fmt: skip
    n_steps: int = setting(
        7, "Steps", "How many sizes of change are tried, starting from none.", minimum=2, maximum=50
    )
    n_replicates: int = setting(
        5, "Replicates", "How many times each step is simulated.", minimum=1, maximum=100
    )


@dataclass(frozen=True)
class PowerSettings(Settings):
    """How the chance of finding a difference is estimated."""

    most_larvae: int = setting(
        80, "Most larvae a group", "The largest group that you could image.", minimum=5, maximum=500
    )
    wanted_power: float = setting(
        0.8, "Wanted power", "The chance of finding the difference that you are aiming for.",
        minimum=0.1, maximum=0.99,
    )  # fmt: skip
    n_experiments: int = setting(
        100, "Simulated experiments", "How many experiments are simulated at each group size.",
        minimum=5, maximum=2000,
    )  # fmt: skip


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    """What sets one simulation of two groups apart from another."""

    burden: float = setting(
        1.0, "Foci in B, times A", "How many times as many foci group B has.",
        minimum=0.01, maximum=100, advanced=True,
    )  # fmt: skip
    seed: int = setting(
        0, "Random seed", "The same seed gives the same larvae again.", minimum=0, advanced=True
    )


@dataclass(frozen=True)
class AlignSettings(Settings):
    """The snout and tail tip of the template on which points were made, if it is another."""

    snout_x: float | None = setting(None, "Snout x", "The snout's x on your template.", unit="px")
    snout_y: float | None = setting(None, "Snout y", "The snout's y on your template.", unit="px")
    tail_x: float | None = setting(None, "Tail x", "The tail tip's x on your template.", unit="px")
    tail_y: float | None = setting(None, "Tail y", "The tail tip's y on your template.", unit="px")
    belly_up: bool = setting(
        False, "Belly up", "On your template the belly is towards smaller y or, if the larva is "
        "upright, towards smaller x.",
    )  # fmt: skip

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [value is not None for value in self.ends]
        if (any(given) or self.belly_up) and not all(given):
            raise InputError("To align points, give the x and y of both the snout and the tail.")

    @property
    def ends(self) -> tuple[float | None, ...]:
        """The snout's y and x, then the tail's."""
        return self.snout_y, self.snout_x, self.tail_y, self.tail_x


@dataclass(frozen=True)
class ColumnSettings(Settings):
    """Columns of a table of points whose headings are not the usual ones."""

    larva_column: str | None = setting(
        None, "Larva column", "The column that names each focus's larva, if it is not headed "
        "fish, larva or the like. With none, no column does.", advanced=True,
    )  # fmt: skip
    group_column: str | None = setting(
        None, "Group column", "The column that names each focus's group, if it is not headed "
        "group. With no such column, each table or layer is a group.", advanced=True,
    )  # fmt: skip
