"""What a look through a folder has to tell the user."""

from dataclasses import dataclass, field
from pathlib import Path

from punctum.base.text import error_text
from punctum.study.entry import Problem


@dataclass(frozen=True)
class Findings:
    """Files that could not be used, and remarks on the others."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def problem_of(name: str, error: Exception) -> Problem:
    """Describe a failure in words that start with the entry's name."""
    text, base = error_text(error), Path(name).name
    message = text.replace(base, name, 1) if text.startswith(base) else f"{name}: {text}"
    return Problem(name, message, error=error)
