"""What a look through a study's files has to tell the user."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from punctum.base.text import error_text

MOST_NAMES = 20


@dataclass(frozen=True)
class Problem:
    """Why a specimen or a file gives no numbers. ``message`` has the cause and the way out."""

    name: str
    message: str
    error: Exception | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Findings:
    """What a look through a study's files has to tell the user.

    Attributes
    ----------
    problems
        Each has the ``name`` of a specimen or file that gives no numbers, and a ``message`` with
        the cause.
    notes
        What holds for as long as the files stay as they are.
    news
        What holds only for this look.
    unused
        The reason for each file of the folder that belongs to no specimen.
    """

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)

    def lines(self) -> list[str]:
        """Return every message."""
        return [*problem_lines(self.problems), *self.news, *self.notes, *by_reason(self.unused)]


def by_reason(reasons: dict[str, str]) -> list[str]:
    """Return a sentence for each reason, with the names that have it."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    return [f"{reason}: {listed(each)}." for reason, each in names.items()]


def problem_lines(problems: Iterable[Problem]) -> list[str]:
    """Return the problems' messages. Files that failed for the same cause share one."""
    causes: dict[str, list[str]] = defaultdict(list)
    for problem in dict.fromkeys(problems):
        cause = problem.message.removeprefix(f"{problem.name}: ")
        causes[cause] += [problem.name] if cause != problem.message else []
    return [f"{listed(names)}: {cause}" if names else cause for cause, names in causes.items()]


def listed(names: Iterable[str]) -> str:
    """Join names, and count those beyond the first few."""
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - MOST_NAMES:,} more" if len(unique) > MOST_NAMES else ""
    return ", ".join(unique[:MOST_NAMES]) + more


def problem_of(name: str, cause: Exception | str) -> Problem:
    """Describe a failure in words that start with the specimen's name."""
    error = cause if isinstance(cause, Exception) else None
    text, base = error_text(error) if error else str(cause), Path(name).name
    message = text.replace(base, name, 1) if text.startswith(base) else f"{name}: {text}"
    return Problem(name, message, error)
