"""What the panel runs. The worker imports this, so that opening the panel does not wait for it."""

from collections.abc import Callable, Collection, Sequence

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.gold.domains.settings import DomainSettings
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.study import gold
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.comparison import compare_experimental_groups
from punctum.study.gold.domains.fits import fit_together, sample_ranges
from punctum.study.gold.domains.groups import regroup
from punctum.study.gold.domains.images import domain_statistics
from punctum.study.output import Output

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
