"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.study import gold
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.comparison import compare_images
from punctum.study.gold.domains.fits import Measured, fit_together, pool_of, sample_ranges
from punctum.study.gold.domains.groups import fit_experimental_groups, regroup
from punctum.study.gold.domains.images import Job, domain_statistics
from punctum.study.gold.micrograph import Micrograph
from punctum.study.output import Output

LOADING_SHARE = 0.1
MEASURING_SHARE = 0.6
POOLED_JOBS: dict[str, Job] = {
    "Fit domains": fit_together,
    "Ranges that fit": sample_ranges,
    "Find k groups": regroup,
    "Overlay groups": fit_experimental_groups,
}


def analyse(
    job: str,
    images: Study[Micrograph] | Sequence[GoldResult],
    names: Collection[str],
    settings: DomainSettings,
    kept: Measured,
    progress: Progress,
) -> Output:
    """Run a job on the named images, with notes on those that a study leaves out."""
    if not isinstance(images, Study):
        return _run(
            job, [image for image in images if image.name in names], settings, kept, progress
        )
    results = gold.results(images, part_of(progress, 0, LOADING_SHARE), names)
    if not results:
        raise InputError("Nothing to fit: detect the particles in the Study panel first.")
    output = _run(job, results, settings, kept, part_of(progress, LOADING_SHARE, 1))
    notes = select(images.record).notes if len(names) > 1 else ()
    return replace(output, notes=output.notes + notes)


def _run(
    job: str,
    results: Sequence[GoldResult],
    settings: DomainSettings,
    kept: Measured,
    progress: Progress,
) -> Output:
    if job == "Compare groups":
        return compare_images(results)
    if job == "Fit every image":
        return domain_statistics(results, replace(settings, n_groups=None), progress)[0]
    pool = pool_of(results, settings, part_of(progress, 0, MEASURING_SHARE), kept)
    return POOLED_JOBS[job](pool, settings, part_of(progress, MEASURING_SHARE, 1))
