"""A study's results as it stands, with all that was left out of them."""

from dataclasses import replace
from typing import Generic

import pandas as pd

from punctum.io.settings import ImportSettings
from punctum.store.batch import last_failures
from punctum.store.findings import Findings, by_reason, problem_lines
from punctum.store.keys import key_of, program_key
from punctum.store.selection import select
from punctum.store.specimen import S, Specimen
from punctum.store.study import Study
from punctum.study.glossary import Glossary
from punctum.study.kind import Kind, Request
from punctum.study.output import Output

EARLIER_DETECTOR = (
    "The points are those that an earlier version of the detector found. To replace them and keep "
    "the hand work, press Detect again in the Study panel, or give --detect-again."
)

LEFT_OUT = Glossary(
    "file or specimen that is excluded or has no numbers. It has no row elsewhere",
    {"image": "Its name", "group": "Its group, if it has one", "reason": "Why it was left out"},
)


class Snapshot(Generic[S]):
    """A study as it is on disk at one moment, and what a look at its files has found."""

    def __init__(self, study: Study[S], kind: Kind[S], findings: Findings | None = None) -> None:
        study.follow()
        self._kind, self._record, self._findings = kind, study.record, findings or Findings()
        failures = last_failures(study.folder, self._record)
        self.selection = select(self._record, [*self._findings.problems, *failures])

    def key(self, statistics: bool) -> str:
        """Return the key of all that the results are made from."""
        selection, notes = self.selection, self._findings.notes
        left_out = selection.problems, selection.passed_over, notes, self._findings.unused
        files = self._kind.settings_files(selection.settings)
        inputs = selection.specimens, selection.settings, files, left_out, statistics
        return key_of(program_key(), inputs)

    def output(self, request: Request) -> Output:
        """Analyse the specimens that can be, and name the others."""
        selection, detector = self.selection, self._kind.detector
        output = self._kind.output(selection, request)
        notes = [*self._findings.notes, *selection.notes, *by_reason(self._findings.unused)]
        if earlier := [s for s in selection.specimens if detector.is_earlier(s)]:
            notes.append(EARLIER_DETECTOR)
            output = output.joined(Output("", "", methods=_earlier_methods(earlier[0])))
        imports = ImportSettings.from_dict(selection.settings).to_dict()
        links = (link for specimen in self._record.specimens for link in specimen.files.values())
        return replace(
            output,
            tables=output.tables | self._left_out(),
            settings=output.settings
            | {n: value for n, value in imports.items() if value is not None},
            main_tables=output.main_tables and output.main_tables | {"left_out": LEFT_OUT},
            left_out=(*output.left_out, "left_out"),
            notes=(*notes, *output.notes),
            problems=(*problem_lines(selection.problems), *output.problems),
            inputs=tuple(link.path for link in links),
        )

    def _left_out(self) -> dict[str, pd.DataFrame]:
        problems = {problem.name: problem.message for problem in self.selection.problems}
        groups = {specimen.name: specimen.group for specimen in self._record.specimens}
        rows = [
            (name, groups.get(name, ""), reason.removeprefix(f"{name}: "))
            for name, reason in (
                problems | self.selection.passed_over | self._findings.unused
            ).items()
        ]
        return (
            {"left_out": pd.DataFrame(rows, columns=["image", "group", "reason"])} if rows else {}
        )


def _earlier_methods(specimen: Specimen) -> str:
    version = specimen.detected.version if specimen.detected else 0
    return f"Detection was by version {version} of Punctum's detector."
