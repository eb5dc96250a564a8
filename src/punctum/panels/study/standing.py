"""What the study as a whole means for each row of its sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from punctum.base.errors import InputError
from punctum.store.findings import by_reason, problem_lines
from punctum.store.record import Record
from punctum.store.selection import own_problem, select
from punctum.store.specimen import Specimen
from punctum.study.kind import Shared
from punctum.study.registry import kind_named


@dataclass(frozen=True)
class Standing:
    """``reasons`` says by name why a sound specimen does not count, and ``lines`` sums up."""

    shared: Shared[Specimen] = field(default_factory=Shared)
    reasons: Mapping[str, str] = field(default_factory=dict)
    lines: tuple[str, ...] = ()

    def of(self, specimen: Specimen) -> object:
        """Return all that a specimen's row takes from the others."""
        return self.shared.values.get(specimen.id), self.reasons.get(specimen.name)


def standing_of(record: Record[Specimen]) -> Standing:
    """Look at a study as its report would."""
    selection = select(record)
    waiting = {s.name for s in record.specimens if s.state in ("new", "excluded")}
    problems = [
        problem
        for problem in selection.problems
        if problem.name not in waiting
        and not own_problem(record.by_name[problem.name], record.settings)
    ]
    copies = {name: why for name, why in selection.passed_over.items() if name not in waiting}
    reasons = {problem.name: problem.message for problem in problems} | copies
    lines = (*problem_lines(problems), *by_reason(copies))
    try:
        return Standing(kind_named(record.kind).shared(selection), reasons, lines)
    except InputError as error:
        reasons |= {specimen.name: str(error) for specimen in selection.specimens}
        return Standing(Shared(), reasons, (str(error), *lines))


def moves(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Tell of each value that Punctum has chosen anew."""
    return [
        f"The {name} moved from {before[name]} to {value}, as it is chosen from the images that "
        "count. All numbers follow it. To hold it, type it."
        for name, value in now.items()
        if before.get(name, value) != value
    ]
