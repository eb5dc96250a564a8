"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.study import gold
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.comparison import compare_images
from punctum.study.gold.domains.fits import fit_together, sample_ranges
from punctum.study.gold.domains.groups import regroup
from punctum.study.gold.domains.images import domain_statistics
from punctum.study.gold.micrograph import Micrograph
from punctum.study.output import Output

LOADING_SHARE = 0.1
JOBS: dict[str, Callable[[Sequence[GoldResult], DomainSettings, Progress], Output]] = {
    "Fit domains": fit_together,
    "Ranges that fit": sample_ranges,
    "Fit every image": lambda *inputs: domain_statistics(*inputs)[0],
    "Find k groups": regroup,
    "Compare groups": lambda results, *_: compare_images(results),
}


def analyse(
    job: str,
    images: Study[Micrograph] | Sequence[GoldResult],
    names: Collection[str],
    settings: DomainSettings,
    progress: Progress,
) -> Output:
    """Run a job on the named images, with notes on those that a study leaves out."""
    if not isinstance(images, Study):
        return JOBS[job]([image for image in images if image.name in names], settings, progress)
    results = gold.results(images, part_of(progress, 0, LOADING_SHARE), names)
    if not results:
        raise InputError("Nothing to fit: detect the particles in the Study panel first.")
    output = JOBS[job](results, settings, part_of(progress, LOADING_SHARE, 1))
    notes = select(images.record).notes if len(names) > 1 else ()
    return replace(output, notes=output.notes + notes)
