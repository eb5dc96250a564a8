"""Every domain analysis of a study in one run: its images, its groups, and the paper's figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.errors import TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.quantities import GAIN
from punctum.gold.domains.settings import DomainSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import fits as domains
from punctum.study.gold.domains import groups as domains_groups
from punctum.study.gold.domains import text
from punctum.study.gold.domains.fits import Pool
from punctum.study.gold.domains.plots import images as plots
from punctum.study.gold.domains.signalling import gain_cells
from punctum.study.gold.measures import part_row
from punctum.study.output import Output
from punctum.study.style import Drawing

Fitted = tuple[Pool, DomainAnalysis]
Job = Callable[[Pool, DomainSettings, Progress], Output]
MODEL_PREFIXES = {1: "one_type", 2: "two_types"}


def domain_statistics(
    results: Sequence[GoldResult],
    settings: DomainSettings,
    progress: Progress = no_progress,
    *,
    fits: Sequence[Fitted | str] | None = None,
) -> tuple[Output, pd.DataFrame]:
    """Fit each image, each experimental group and all together, and find k groups if k is set.

    The table has a row per result, in order. After ``image``, its columns start with ``domain_``.
    An image that cannot be fitted has empty cells, and the reason in ``domain_note``.
    Pass ``fits`` if ``fit_image`` has already been run on each result.
    """
    each = partial(domains.step_of, part_of(progress, 0, 0.45), count=len(results))
    fits = fits or [
        fit_image(result, settings, each(index, name=f"image {index + 1}"))
        for index, result in enumerate(results)
    ]
    rows = pd.DataFrame([_row(r.name, fit) for r, fit in zip(results, fits, strict=True)])
    fitted = [fit for fit in fits if not isinstance(fit, str)]
    reasons = [(r.name, why) for r, why in zip(results, fits, strict=True) if isinstance(why, str)]
    if not fitted:
        summary = "No domain model was fitted."
        return Output(domains.TITLE, summary, notes=tuple(text.left_out(reasons))), rows
    if len(results) == 1:
        output = domains.fit_output(*fitted[0], settings)
    else:
        output = _each_image_output(fitted, rows, settings)
    measured = [fit if isinstance(fit, str) else fit[0].images[0] for fit in fits]
    pool = domains.gather(results, measured, settings)
    # The first to give encounter gains decides whose signalling is predicted.
    parts: list[Job] = []
    if len({result.group for result in pool.results} - {""}) > 1:
        parts.append(domains_groups.fit_experimental_groups)
    if len(results) > 1:
        parts.append(_all_together)
    elif pool.has_domains:
        parts.append(_ranges)
    if settings.n_groups is not None:
        parts.append(_regrouped)
    rest = part_of(progress, 0.45, 1)
    for index, job in enumerate(parts):
        addition = job(pool, settings, part_of(rest, index / len(parts), (index + 1) / len(parts)))
        methods = addition.methods.removeprefix(text.fit_methods(settings)).strip()
        output = output.joined(replace(addition, methods=methods))
    notes, problems = tuple(dict.fromkeys(output.notes)), output.all_problems
    return replace(output, notes=notes, problems=problems), rows


def fit_image(
    result: GoldResult, settings: DomainSettings, progress: Progress = no_progress
) -> Fitted | str:
    """Return one image's analysis, or the reason why it has none."""
    image = domains.measure(result, settings, part_of(progress, 0, 0.5))
    if isinstance(image, str):
        return image
    pool = domains.gather([result], [image], settings)
    return pool, domains.analyse(pool, settings, part_of(progress, 0.5, 1))


def _row(name: str, fit: Fitted | str) -> dict[str, object]:
    if isinstance(fit, str):
        return {"image": name, "domain_types_needed": np.nan, "domain_note": fit}
    pool, analysis = fit
    cells = domains.verdict_row(analysis) | gain_cells(analysis) | pool.area_cell | {"note": ""}
    table = analysis.table.assign(value=domains.shown_values(analysis.table))
    for row in table[table["parameter"] != GAIN].itertuples():
        column = f"{MODEL_PREFIXES[row.n_types]}_{row.parameter}"
        cells |= {column: row.value, f"{column}_status": row.status}
    return {"image": name} | {f"domain_{column}": value for column, value in cells.items()}


def _ranges(pool: Pool, settings: DomainSettings, progress: Progress) -> Output:
    return replace(domains.sample_ranges(pool, settings, progress), summary="")


def _regrouped(pool: Pool, settings: DomainSettings, progress: Progress) -> Output:
    try:
        return domains_groups.regroup(pool, settings, progress)
    except TooFewError as error:
        return Output("", str(error))


def _all_together(pool: Pool, settings: DomainSettings, progress: Progress) -> Output:
    """Fit all images as one, under names that cannot pass for one image's."""
    output = domains.fit_together(pool, settings, part_of(progress, 0, 0.6))
    output = replace(output, summary="", notes=(f"Fitted together, {output.summary}",))
    if pool.has_domains:
        output = output.joined(_ranges(pool, settings, part_of(progress, 0.6, 1)))
    tables = {n if n == GAIN else f"all_images_{n}": table for n, table in output.tables.items()}
    figures = {f"all_images_{name}": drawing for name, drawing in output.figures.items()}
    return replace(output, tables=tables, figures=figures)


def _each_image_output(
    fitted: Sequence[Fitted], rows: pd.DataFrame, settings: DomainSettings
) -> Output:
    results = [pool.results[0] for pool, _ in fitted]
    analyses = [analysis for _, analysis in fitted]
    images = pd.DataFrame(map(part_row, results))
    unit = "nm" if "length_nm" in images else "px"
    images["length"] = images[f"length_{unit}"]
    figures: dict[str, Drawing] = {
        "figure_3_cluster_length": partial(plots.draw_lengths, images=images, unit=unit),
        "figure_4_enrichment": partial(plots.draw_enrichment, images=images),
        **_model_figures(
            [(pool.subject, analysis) for pool, analysis in fitted if analysis.n_types]
        ),
    }
    names = [result.name for result in results]
    tables = {
        "domain_fits_by_image": rows.rename(columns=lambda name: name.removeprefix("domain_")),
        "domain_parameters_by_image": domains.stacked(
            "image", names, [domains.parameter_table(*fit) for fit in fitted]
        ),
        "domain_counts_by_image": domains.stacked(
            "image", names, [domains.count_table(analysis) for analysis in analyses]
        ),
    }
    none, one, two = np.bincount([analysis.n_types for analysis in analyses], minlength=3)
    summary = f"Domains are found in {one + two} of {count_of(len(fitted), 'image')}"
    summary += "." if none == len(fitted) else f": one type in {one}, and two in {two}."
    if unfitted := len(rows) - len(fitted):
        summary += f" {count_of(unfitted, 'image')} could not be fitted."
    record, methods = domains.record(settings), text.fit_methods(settings)
    return Output(domains.TITLE, summary, tables, figures, record, methods)


def _model_figures(named: Sequence[tuple[str, DomainAnalysis]]) -> dict[str, Drawing]:
    """Return the figures of the images that have domains."""
    if not named:
        return {}
    analyses = [analysis for _, analysis in named]
    # The image that a second type helps most, a typical one, and the one it helps least.
    ranked = np.argsort([a.fits[2].distance - a.fits[1].distance for a in analyses], kind="stable")
    examples = [named[index] for index in dict.fromkeys(ranked[[0, len(ranked) // 2, -1]])]
    return {
        "figure_5_one_type_against_two": partial(plots.draw_distances, analyses=analyses),
        "figure_5_example_counts": partial(plots.draw_examples, examples=examples),
        "counts_of_every_image": partial(plots.draw_all_counts, analyses=analyses),
        "figure_6_attractiveness": partial(plots.draw_attractiveness, analyses=analyses),
    }
