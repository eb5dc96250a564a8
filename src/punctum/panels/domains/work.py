"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.store.findings import listed
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.study import gold
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import sample
from punctum.study.gold.domains.fits import Measured, fit_together, pool_of, sample_ranges
from punctum.study.gold.domains.groups import fit_experimental_groups, regroup
from punctum.study.gold.domains.images import Job, domain_statistics
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.text import methods_of_parts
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
    subject: str,
    settings: DomainSettings,
    kept: Measured,
    progress: Progress,
    *,
    simulated: bool,
) -> tuple[Output, list[str]]:
    """Run a job on one label in one compartment of the named images, and list all there are.

    That one comes first. It is ``subject`` if they have it, and otherwise their commonest.
    """
    notes: tuple[str, ...] = ()
    if isinstance(images, Study):
        results = gold.results(images, part_of(progress, 0, LOADING_SHARE), names)
        notes = select(images.record).notes if len(names) > 1 else ()
    else:
        results = [image for image in images if image.name in names]
    if not results:
        raise InputError("Nothing to fit: detect the particles in the Study panel first.")
    counts = Counter(result.subject for result in results)
    subjects = sorted(counts, key=lambda each: (each != subject, -counts[each]))
    chosen = [result for result in results if result.subject == subjects[0]]
    output = _run(job, chosen, settings, kept, part_of(progress, LOADING_SHARE, 1))
    if len(subjects) > 1:
        output = replace(output, summary=f"{subjects[0]}. {output.summary}")
    if lacking := {result.name for result in results} - {result.name for result in chosen}:
        notes += (f"Left out, having no {subjects[0]}: {listed(sorted(lacking))}.",)
    origin = sample.METHODS if simulated else methods_of_parts(chosen)
    methods = f"{origin}\n\n{output.methods}".strip()
    return replace(output, notes=output.notes + notes, methods=methods), subjects


def _run(
    job: str,
    results: Sequence[GoldResult],
    settings: DomainSettings,
    kept: Measured,
    progress: Progress,
) -> Output:
    if job == "Fit every image":
        return domain_statistics(results, replace(settings, n_groups=None), progress)[0]
    pool = pool_of(results, settings, part_of(progress, 0, MEASURING_SHARE), kept)
    return POOLED_JOBS[job](pool, settings, part_of(progress, MEASURING_SHARE, 1))
