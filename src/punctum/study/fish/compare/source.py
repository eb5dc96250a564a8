"""A fish study as the groups to compare."""

import numpy as np

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.fish.settings import FishSettings
from punctum.store.findings import listed
from punctum.store.study import Study
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.larva import injection_site
from punctum.study.fish.pipeline import needs_detection, pooled


def source_of(study: Study, progress: Progress = no_progress) -> Source:
    """Pool a study's larvae, with a note of those left out, and its own injection site."""
    larvae = pooled(study, progress)
    included = set(larvae.larvae["image"])
    entries = [entry for entry in study.entries if entry.name in included]
    if stale := listed([entry.name for entry in entries if needs_detection(entry, study.settings)]):
        raise InputError(
            f"The landmarks or the settings have changed since foci were sought in {stale}. "
            "First press Detect all in the Study panel, or run punctum fish on the study."
        )
    missing = listed([entry.name for entry in study.entries if entry.name not in included])
    note = f"Left out as excluded, doubtful or not yet searched for foci: {missing}."
    y, x = injection_site(FishSettings.from_dict(study.settings))
    site = (float(y), float(x)) if np.isfinite(y) else None
    return Source(larvae.foci, larvae.larvae, larvae.template, site, (note,) if missing else ())
