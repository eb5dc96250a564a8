"""What is learnt about the gold: small, plain values that a study can keep."""

from dataclasses import dataclass

MIN_SIZE_SPREAD, MIN_CONTRAST_SPREAD = 0.08, 0.12  # in logs


@dataclass(frozen=True)
class Look:
    """The typical particle of one size. The defaults stand where none was seen."""

    scale: float = 1.0
    """Its measured diameter over the given one."""
    size_spread: float = MIN_SIZE_SPREAD
    contrast: float = 0.5
    contrast_spread: float = MIN_CONTRAST_SPREAD
    depth: float = 1.0
    signal: float = 1.0
    count: float = 0.0
    """About how many sure particles showed it."""


@dataclass(frozen=True)
class Lesson:
    """What a user's corrections have taught about one set of sizes."""

    weights: tuple[float, ...]
    """The log odds that each of a spot's `scoring.traits` adds."""
    size_shifts: tuple[float, ...]
    """How far the boundary between each size and the next is moved up, in logs."""
    accepted: int
    rejected: int
