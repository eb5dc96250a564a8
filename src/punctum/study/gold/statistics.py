"""The slow part of a study's report: the tests of clustering and the domain fits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.base.text import count_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains.images import Fitted, domain_statistics, fit_image
from punctum.study.gold.domains.signalling import with_signalling
from punctum.study.gold.pattern.output import pattern_output, pattern_row
from punctum.study.gold.pattern.tests import PatternResult, analyse_pattern
from punctum.study.output import Output


@dataclass(frozen=True)
class ImageStatistics:
    """One image's slow results."""

    result: GoldResult
    pattern: PatternResult
    fit: Fitted | str


def pattern_of(result: GoldResult, progress: Progress = no_progress) -> PatternResult:
    """Run every test of clustering on a micrograph's particles."""
    return analyse_pattern(
        result.particles,
        result.window,
        pixel_size_nm=result.pixel_size_nm,
        lines=result.specimen.lines,
        clusters=result.clusters,
        n_simulations=result.settings.simulations,
        seed=result.settings.seed,
        progress=progress,
    )


def image_statistics(result: GoldResult, settings: DomainSettings) -> ImageStatistics:
    """Test one image for clustering, and fit its domains."""
    return ImageStatistics(result, pattern_of(result), fit_image(result, settings))


def with_statistics(
    output: Output,
    images: Sequence[ImageStatistics],
    settings: DomainSettings,
    signalling: SignallingSettings,
    progress: Progress,
) -> Output:
    """Add each image's tests and fits to its row, and what they say together to the report."""
    results, fits = [image.result for image in images], [image.fit for image in images]
    domains, rows = domain_statistics(results, settings, progress, fits=fits)
    domains = with_signalling(domains, signalling)
    cells = pd.DataFrame([pattern_row(image.pattern) for image in images])
    table = output.tables["images"].join([cells, rows.drop(columns="image")])
    each = [pattern_output(image.pattern) for image in images]
    verdicts = Counter(cells["pattern"].dropna())
    together = Output(
        "",
        f"{verdicts['clustered']} of {count_of(verdicts.total(), 'tested image')} are more "
        "clustered than random placement.",
        methods=max((tests.methods for tests in each), key=len),
    )
    output = replace(output, tables=output.tables | {"images": table})
    return output.joined(each[0] if len(each) == 1 else together).joined(domains)
