"""The slow part of a study's report: the tests of clustering and the domain fits."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.study.gold.analysis import GoldResult, ImageResult
from punctum.study.gold.domains.images import Fitted, domain_statistics, fit_image
from punctum.study.gold.domains.signalling import with_signalling
from punctum.study.gold.labels import as_word
from punctum.study.gold.pattern.output import mixing_key, pattern_output, pattern_row
from punctum.study.gold.pattern.tests import PatternResult, analyse_pattern
from punctum.study.gold.single import told_apart
from punctum.study.output import Output


@dataclass(frozen=True)
class ImageStatistics:
    """The slow results of one label in one compartment of an image."""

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
        label=result.label,
        other_labels=result.later_labels,
        clusters=result.clusters,
        n_simulations=result.settings.simulations,
        seed=result.settings.seed,
        progress=progress,
    )


def tests_of(result: ImageResult, progress: Progress = no_progress) -> Output:
    """Test each label in each compartment of a micrograph, bar the background."""
    parts, output = result.subjects or result.parts, Output("", "")
    for index, part in enumerate(parts):
        step = part_of(progress, index / len(parts), (index + 1) / len(parts))
        own = told_apart(pattern_output(pattern_of(part, step)), part, parts)
        output = output.joined(replace(own, methods="") if index else own)
    return output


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
    """Add the tests and fits to the tables. Several labels or compartments get a folder each."""
    subjects: dict[str, list[ImageStatistics]] = {}
    for image in images:
        subjects.setdefault(image.result.subject, []).append(image)
    firsts, tables = [own[0].result for own in subjects.values()], []
    for index, own in enumerate(subjects.values()):
        step = part_of(progress, index / len(subjects), (index + 1) / len(subjects))
        tests, domains, cells = _of_one_subject(own, settings, step)
        tables.append(cells)
        whole = tests.joined(with_signalling(domains, signalling))
        if len(subjects) > 1:
            told = told_apart(Output("", whole.summary), own[0].result, firsts)
            inner = replace(whole, title=own[0].result.subject)
            folder = {as_word(inner.title): inner}
            whole = replace(told, methods="" if index else whole.methods, subfolders=folder)
        output = output.joined(whole)
    return replace(output, tables=output.tables | _with_cells(output.tables, pd.concat(tables)))


def _of_one_subject(
    images: Sequence[ImageStatistics], settings: DomainSettings, progress: Progress
) -> tuple[Output, Output, pd.DataFrame]:
    """Return the tests, the fits, and each image's cells."""
    results, fits = [image.result for image in images], [image.fit for image in images]
    domains, rows = domain_statistics(results, settings, progress, fits=fits)
    cells = pd.DataFrame([pattern_row(image.pattern) for image in images]).join(rows)
    each = [pattern_output(image.pattern) for image in images]
    verdicts = Counter(cells["pattern"].dropna())
    together = Output(
        "",
        f"{verdicts['clustered']} of {count_of(verdicts.total(), 'tested image')} are more "
        "clustered than random placement.",
        methods=max((tests.methods for tests in each), key=len),
    )
    cells = cells.assign(label=results[0].label, compartment=results[0].compartment)
    return each[0] if len(each) == 1 else together, domains, cells


def _with_cells(tables: dict[str, pd.DataFrame], cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """An image's own row takes only the cells that can mean just one thing there."""
    alone = cells.drop_duplicates("image", keep=False).drop(columns=["label", "compartment"])
    undivided = cells[cells.groupby("image")["compartment"].transform("nunique") == 1]
    between = undivided.filter(regex="^cross_|^image$").groupby("image", as_index=False).first()
    labels = list(cells["label"].unique())
    for (first, a), (second, b) in itertools.combinations(enumerate(labels, 1), 2):
        key, short = mixing_key(a, b), f"cross_{first}_{second}" if len(labels) > 2 else "cross"
        for column in [name for name in between if name.startswith(f"{key}_")]:
            between[short + column.removeprefix(key)] = between[column]
    images = tables["images"].merge(between, on="image", how="left")
    if len(alone):
        others = alone.drop(columns=between.columns.drop("image"), errors="ignore")
        images = images.merge(others, on="image", how="left", suffixes=("_sheet", ""))
    if "labels" not in tables:
        return {"images": images}
    labelled = tables["labels"].merge(cells, on=["image", "label", "compartment"], how="left")
    return {"images": images, "labels": labelled}
