"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections.abc import Callable, Collection, Sequence

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.gold.domains.settings import DomainSettings
from punctum.jobs.domains import fit_together, sample_ranges
from punctum.jobs.domains_comparison import compare_experimental_groups
from punctum.jobs.domains_groups import regroup
from punctum.jobs.domains_study import domain_statistics
from punctum.jobs.gold import GoldResult
from punctum.jobs.output import Output
from punctum.study import gold
from punctum.study.selection import select
from punctum.study.store import Study

JOBS: dict[str, Callable[[Sequence[GoldResult], DomainSettings, Progress], Output]] = {
    "fit": fit_together,
    "ranges": sample_ranges,
    "every image": lambda *inputs: domain_statistics(*inputs)[0],
    "regroup": regroup,
    "compare": lambda results, *_: compare_experimental_groups(results),
}


def load(
    study: Study, names: Collection[str], progress: Progress
) -> tuple[list[GoldResult], tuple[str, ...]]:
    """Return the named images of a study and, for several, notes on those that it leaves out."""
    results = gold.results(study, progress, names)
    if not results:
        raise InputError("Nothing to fit: detect the particles in the Study panel first.")
    return results, select(study, gold.DETECTOR).notes if len(names) > 1 else ()
