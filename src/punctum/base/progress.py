"""Progress reports, which are also the places where long work can be cancelled."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done (0 to 1) and what is being done. It may raise ``Cancelled``."""


def no_progress(fraction: float, text: str) -> None:
    """Ignore a report."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Return a callback for a step that takes the whole from ``start`` to ``stop``."""
    return lambda fraction, text: progress(start + fraction * (stop - start), text)
