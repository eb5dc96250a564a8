"""What a look through a folder has to tell the user."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from punctum.base.text import error_text
from punctum.store.entry import Problem

MOST_NAMES = 20


@dataclass(frozen=True)
class Findings:
    """Files that could not be used, and remarks on the others."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """Return every message. Files that failed for the same cause share one."""
        causes: dict[str, list[str]] = defaultdict(list)
        for problem in self.problems:
            cause = problem.message.removeprefix(f"{problem.name}: ")
            causes[cause] += [problem.name] * (cause != problem.message)
        failures = [
            f"{', '.join(names)}: {cause}" if names else cause for cause, names in causes.items()
        ]
        return failures + self.notes


def listed(names: Sequence[str]) -> str:
    """Join names, and count those beyond the first few."""
    names = list(dict.fromkeys(names))
    more = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + f" and {more:,} more" * (more > 0)


def problem_of(name: str, error: Exception) -> Problem:
    """Describe a failure in words that start with the entry's name."""
    text, base = error_text(error), Path(name).name
    message = text.replace(base, name, 1) if text.startswith(base) else f"{name}: {text}"
    return Problem(name, message, error=error)
