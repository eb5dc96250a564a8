"""A fish study as the groups to compare."""

import numpy as np

from punctum.base.errors import InputError
from punctum.fish.settings import FishSettings
from punctum.store.findings import listed, problem_lines
from punctum.store.study import Study
from punctum.study.fish.analysis import injection_site
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.exclusions import exclusions_output
from punctum.study.fish.larva import Larva
from punctum.study.fish.methods import finding_methods
from punctum.study.fish.pipeline import selection_of
from punctum.study.fish.report import tables_to_pool


def source_of(study: Study[Larva]) -> Source:
    """Pool a study's larvae, with a note of those left out, and its own injection site."""
    selection = selection_of(study)
    detected = {larva.name for larva in study.specimens if larva.state != "new"}
    if stale := [problem for problem in selection.problems if problem.name in detected]:
        raise InputError("\n".join(problem_lines(stale)))
    tables = tables_to_pool(selection)
    larvae, notes = tables.pooled.to_compare()
    included = set(larvae.larvae["image"])
    missing = listed(larva.name for larva in study.specimens if larva.name not in included)
    note = f"Left out as excluded, doubtful or not yet searched for foci: {missing}."
    y, x = injection_site(FishSettings.from_dict(selection.settings))
    site = (float(y), float(x)) if np.isfinite(y) else None
    methods = finding_methods(tables)
    if exclusions := exclusions_output(selection, tables.results):
        methods += f"\n\n{exclusions.methods}"
    notes = (note, *notes) if missing else notes
    return Source(larvae.foci, larvae.larvae, larvae.template, site, notes, methods=methods)
