"""The slow part of a study's report: the tests of clustering and the domain fits."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.study.glossary import Glossary
from punctum.study.gold.analysis import GoldResult, ImageResult
from punctum.study.gold.domains.fits import length_cell
from punctum.study.gold.domains.glossaries import GAIN_COLUMNS, PROVISIONAL
from punctum.study.gold.domains.images import (
    Fitted,
    domain_statistics,
    fit_image,
    found_in,
    groups_of,
)
from punctum.study.gold.domains.signalling import with_signalling
from punctum.study.gold.domains.text import paragraphs
from punctum.study.gold.labels import as_word
from punctum.study.gold.outlines import WHOLE_IMAGE
from punctum.study.gold.pattern import text as pattern_text
from punctum.study.gold.pattern.output import pattern_output, pattern_row
from punctum.study.gold.pattern.study_plot import clustering_plot
from punctum.study.gold.pattern.tests import PatternResult, analyse_pattern, mixing_key
from punctum.study.gold.single import told_apart
from punctum.study.output import Output

EVERY_CELL = "image_statistics"
KEYS = ["image", "label", "compartment"]
AT_TOP = ("signalling", "table_1")
MOST_OPEN_FIGURES = 3
VERDICTS = Glossary(
    "micrograph",
    {
        "pattern": "`clustered`, `regular` or `random`, by Ripley's L against random placement",
        "pattern_p": "That test's p-value, not adjusted for the number of images",
        "first_neighbour": "The mean distance to the nearest particle",
        "first_neighbour_random": "The same under random placement",
        "line_distance": "The mean distance to the lines, if any are drawn",
        "line_distance_random": "The same under random placement",
        "line_distance_p": "The test of that distance. Empty for a clustered pattern",
        "line_distance_by_cluster_p": "The same test, with each cluster counted once",
        "cross_*_verdict": "Whether two labels are `attracted`, `segregated` or `mixed` at random",
        "cross_*p": "That test's p-value, by the labels' names and also as `cross_p` or, with more "
        "than two labels, by their numbers (`cross_1_2_p`)",
        "pattern_note": "Why a test could not be made",
        "domain_types_needed": "0 where random placement explains the clusters, or else 1 or 2",
        "domain_p_random": "The test of no domains",
        "domain_p_second_type": "The test of one type against two",
        "domain_provisional": PROVISIONAL,
    }
    | {f"domain_{name}": meaning for name, meaning in GAIN_COLUMNS.items()}
    | {"domain_note": "Why there is no fit"},
)
"""The cells that join the main tables. All others are only in `EVERY_CELL`."""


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
    parts, output, patterns = result.subjects or result.parts, Output("", ""), []
    for index, part in enumerate(parts):
        step = part_of(progress, index / len(parts), (index + 1) / len(parts))
        patterns.append(pattern_of(part, step))
        output = output.joined(told_apart(pattern_output(patterns[-1]), part, parts))
    return replace(output, methods=pattern_text.methods(patterns))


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
    """Add the tests and fits, after the report's own answer.

    Several labels or compartments get a folder each.
    """
    subjects: dict[str, list[ImageStatistics]] = {}
    for image in images:
        subjects.setdefault(image.result.subject, []).append(image)
    groups = groups_of([image.result for image in images])
    parts, tables, methods = {}, [], [pattern_text.methods([image.pattern for image in images])]
    for index, (subject, own) in enumerate(subjects.items()):
        step = part_of(progress, index / len(subjects), (index + 1) / len(subjects))
        results, fits = [image.result for image in own], [image.fit for image in own]
        domains, rows = domain_statistics(results, settings, step, fits=fits, groups=groups)
        domains = with_signalling(domains, signalling)
        tables.append(pd.DataFrame(map(_pattern_cells, own)).join(rows.drop(columns="image")))
        methods.append(domains.methods)
        tests = _tests_output(own, groups)
        parts[subject] = replace(tests.joined(domains), summary=f"{tests.summary} {found_in(fits)}")
    if len(parts) > 1:
        folders = {as_word(name): replace(part, title=name) for name, part in parts.items()}
        addition = Output("", _across_subjects(subjects), subfolders=folders)
    else:
        addition = _in_brief(parts[images[0].result.subject], after=output)
    notes = (*addition.notes, *_unoutlined(images))
    output = output.joined(replace(addition, methods=paragraphs(methods), notes=notes))
    cells = pd.concat(tables, ignore_index=True)
    explained = {
        name: Glossary(glossary.row, {**glossary.columns, **VERDICTS.columns})
        for name, glossary in output.main_tables.items()
        if name in ("images", "labels")
    }
    return replace(
        output,
        tables=output.tables | _with_verdicts(output.tables, cells) | {EVERY_CELL: cells},
        main_tables=output.main_tables | explained,
    )


def _unoutlined(images: Sequence[ImageStatistics]) -> Iterator[str]:
    clustered = [image.result for image in images if image.pattern.is_clustered]
    if whole := {result.name for result in clustered if result.compartment == WHOLE_IMAGE}:
        yield (
            f"No membrane is outlined in {count_of(len(whole), 'clustered image')}. Bare "
            "background in the frame would by itself pass for clustering and for domains."
        )


def _pattern_cells(image: ImageStatistics) -> dict[str, object]:
    result = image.result
    names = {"image": result.name, "group": result.group}
    subject = {"compartment": result.compartment, "label": result.label}
    return names | subject | length_cell(result) | pattern_row(image.pattern)


def _tests_output(images: Sequence[ImageStatistics], groups: Sequence[str]) -> Output:
    patterns = [image.pattern for image in images]
    if len(patterns) == 1:
        return pattern_output(patterns[0])
    summary = "No image could be tested for clustering."
    if verdicts := _clustered(images):
        summary = f"Particles are more clustered than random placement in {_share(verdicts)}."
    plot = clustering_plot([(image.result, image.pattern) for image in images], groups)
    figures = {"clustering_in_each_image": plot} if plot else {}
    return Output("", summary, figures=figures, methods=pattern_text.methods(patterns))


def _in_brief(part: Output, after: Output) -> Output:
    """Keep from the report's opening, and from the folder's top, all but what most users want."""
    room = MOST_OPEN_FIGURES - sum(not plot.folded for plot in after.figures.values())
    leading = [name for name, plot in part.figures.items() if not plot.folded]
    opened = [name for name in leading if name != "signalling"][: max(room, 0)]
    return replace(
        part,
        tables={name: each for name, each in part.tables.items() if name != "domain_fits_by_image"},
        figures={
            name: replace(plot, folded=name not in opened) for name, plot in part.figures.items()
        },
        answer=None,
        main_tables={name: each for name, each in part.main_tables.items() if name in AT_TOP},
    )


def _across_subjects(subjects: Mapping[str, Sequence[ImageStatistics]]) -> str:
    """Name the labels and compartments that are clustered, and those with domains."""
    sentences = []
    findings = {"Clustering beyond random": _clustered, "Evidence of domains": _has_domains}
    for finding, verdicts_of in findings.items():
        verdicts = {subject: verdicts_of(images) for subject, images in subjects.items()}
        found = [f"{name} ({_share(each)})" for name, each in verdicts.items() if any(each)]
        if found:
            sentences.append(f"{finding} is found for {', '.join(found)}.")
        elif any(verdicts.values()):
            sentences.append(f"{finding} is found in none of the tested images.")
        else:
            sentences.append(f"{finding} could not be tested for any label.")
    doubted = {
        subject: [bool(image.fit[1].doubt) for image in images if not isinstance(image.fit, str)]
        for subject, images in subjects.items()
    }
    if found := [f"{name} ({_share(each)})" for name, each in doubted.items() if any(each)]:
        sentences.append(f"The verdict on domains is provisional for {', '.join(found)}.")
    return " ".join(sentences)


def _clustered(images: Sequence[ImageStatistics]) -> list[bool]:
    return [image.pattern.is_clustered for image in images if image.pattern.randomness]


def _has_domains(images: Sequence[ImageStatistics]) -> list[bool]:
    return [image.fit[1].n_types > 0 for image in images if not isinstance(image.fit, str)]


def _share(verdicts: Sequence[bool]) -> str:
    return f"{sum(verdicts)} of {count_of(len(verdicts), 'tested image')}"


def _with_verdicts(tables: dict[str, pd.DataFrame], cells: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """An image's own row takes only the cells that can mean just one thing there."""
    labels, aliases = list(cells["label"].unique()), {}
    for (first, a), (second, b) in itertools.combinations(enumerate(labels, 1), 2):
        if (named := f"{mixing_key(a, b)}_p") in cells:
            aliases[f"cross_{first}_{second}_p" if len(labels) > 2 else "cross_p"] = named
    pairs = [name.removesuffix("_verdict") for name in cells.filter(regex="^cross_.*_verdict$")]
    mixing = [f"{pair}_{ending}" for pair in pairs for ending in ("verdict", "p")]
    own = [name for name in cells if re.sub("_(nm|px)$", "", name) in VERDICTS.columns]

    undivided = cells[cells.groupby("image")["compartment"].transform("nunique") == 1]
    between = undivided[["image", *mixing]].groupby("image", as_index=False).first()
    between = between.assign(**{alias: between[named] for alias, named in aliases.items()})
    images = tables["images"].merge(between, on="image", how="left")
    if len(alone := cells.drop_duplicates("image", keep=False)):
        images = images.merge(alone[["image", *own]], "left", "image", suffixes=("_sheet", ""))
    if "labels" not in tables:
        return {"images": images}
    labelled = tables["labels"].merge(cells[[*KEYS, *own, *mixing]], on=KEYS, how="left")
    return {"images": images, "labels": labelled}
