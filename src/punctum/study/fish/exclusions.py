"""How many larvae each group lost, and why. Leaving out sick larvae can bias a result."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from punctum.fish.registration.doubts import SHORT, TAIL_CUT
from punctum.store.selection import Selection
from punctum.study.fish.analysis import DOUBTFUL, LarvaResult
from punctum.study.fish.larva import Larva
from punctum.study.output import Output

COLUMNS = ["group", "time_point", "reason", "left_out", "larvae", "left_out_percent"]


def exclusions_output(selection: Selection[Larva], results: Sequence[LarvaResult]) -> Output | None:
    """Count the larvae that were left out, by group, time point and reason. Each has one reason."""
    reasons = {problem.name: "could not be analysed" for problem in selection.problems}
    counted = {result.specimen.name for result in results if not result.left_out}
    for result in results:
        if result.specimen.name not in counted:
            why = result.left_out
            reasons[result.specimen.name] = (
                why + gravest_doubt(result.specimen) if why == DOUBTFUL else why
            )
    groups: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for larva in (*selection.specimens, *selection.others):
        if larva.state == "excluded":
            reasons[larva.name] = "excluded by hand" + gravest_doubt(larva)
        if larva.name in counted or larva.name in reasons:  # A copy of a file is neither.
            groups[larva.group, larva.time_point][reasons.get(larva.name, "")] += 1
    if not any(reason for counts in groups.values() for reason in counts):
        return None
    rows, parts = [], []
    for (group, time_point), counts in groups.items():
        total, kept = counts.total(), counts.pop("", 0)
        lost = counts.most_common()
        rows += [
            (group, time_point, why, n, total, 100 * n / total) for why, n in lost or [("", 0)]
        ]
        name = ", ".join(filter(None, [group, time_point])) or "all larvae"
        causes = f" ({', '.join(f'{n} {why}' for why, n in lost)})" if lost else ""
        parts.append(f"{name}, {total - kept} of {total}{causes}")
    text = f"Larvae left out: {'; '.join(parts)}."
    note = f"{text} If sick larvae are commoner in one group, leaving them out can bias the result."
    table = pd.DataFrame(rows, columns=COLUMNS)
    return Output("", "", {"exclusions": table}, methods=text, notes=(note,))


def gravest_doubt(larva: Larva) -> str:
    """Name the gravest doubt about a larva's fit, after a colon, or return nothing."""
    reasons = set(larva.placed.reasons if larva.placed else ()) - {TAIL_CUT}
    return next((f": {words}" for reason, words in SHORT.items() if reason in reasons), "")
