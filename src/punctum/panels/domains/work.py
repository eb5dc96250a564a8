"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.store.findings import by_reason
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.study import gold
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import sample
from punctum.study.gold.domains.fits import Measured, fit_together, pool_of, sample_ranges
from punctum.study.gold.domains.groups import fit_experimental_groups, regroup
from punctum.study.gold.domains.images import Job, domain_statistics
from punctum.study.gold.domains.text import paragraphs, unfitted_methods
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import WHOLE_IMAGE, compartment_names
from punctum.study.gold.text import exclusions, further, methods_of_parts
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
    specimens: Sequence[Micrograph] = []
    excluded, passed_over = "", {}
    if isinstance(images, Study):
        results = gold.results(images, part_of(progress, 0, LOADING_SHARE), names)
        selection = select(images.record)
        specimens = [specimen for specimen in selection.specimens if specimen.name in names]
        excluded = exclusions(other for other in selection.others if other.name in names)
        passed_over = {name: why for name, why in selection.passed_over.items() if name in names}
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
    taken = {result.name for result in chosen}
    lacking = {s.name: _why_not(s, chosen[0]) for s in specimens if s.name not in taken}
    notes = by_reason(passed_over | {name: f"Left out, {why}" for name, why in lacking.items()})
    left_out = [further(n, f"left out, {why}") for why, n in Counter(lacking.values()).items()]
    if excluded:
        left_out.append(excluded)
    origin = sample.METHODS if simulated else methods_of_parts(chosen, left_out)
    methods = paragraphs([origin, output.methods, unfitted_methods(chosen)])
    return replace(output, notes=(*output.notes, *notes), methods=methods), subjects


def _why_not(specimen: Micrograph, fitted: GoldResult) -> str:
    """Say why a micrograph has no counterpart of the label and compartment that were fitted."""
    own = [name.casefold() for name in compartment_names(specimen)]
    if fitted.compartment == WHOLE_IMAGE:
        if own:
            return "having outlines where the fitted images have none"
    elif not own:
        return "having no outline"
    elif fitted.compartment.casefold() not in own:
        return f"having no outline of {fitted.compartment}"
    return f"having no {fitted.subject}"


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
