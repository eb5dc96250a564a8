"""Every domain analysis of a study in one run: Figures 3 to 10, Table 1 and the comparisons."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.intervals import UNDETERMINED
from punctum.gold.domains.settings import DomainSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import fits as domains
from punctum.study.gold.domains import groups as domains_groups
from punctum.study.gold.domains import text
from punctum.study.gold.domains.fits import Pool
from punctum.study.gold.domains.plots import images as plots
from punctum.study.gold.measures import image_row
from punctum.study.output import Output
from punctum.study.style import Drawing

Fitted = tuple[Pool, DomainAnalysis]
MODEL_PREFIXES = {1: "one_type", 2: "two_types"}


def domain_statistics(
    results: Sequence[GoldResult],
    settings: DomainSettings,
    progress: Progress = no_progress,
    *,
    fits: Sequence[Fitted | str] | None = None,
) -> tuple[Output, pd.DataFrame]:
    """Run every domain analysis that the images allow, and say why any other was not run.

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
        output = Output(domains.TITLE, summary, notes=tuple(text.left_out(reasons)))
    elif len(results) == 1:
        output = domains.fit_output(*fitted[0], settings)
    else:
        output = _each_image_output(fitted, rows, settings)

    def run(job: Callable[..., Output], start: float, stop: float) -> Output:
        return job(results, settings, part_of(progress, start, stop))

    def together() -> Output:
        fit = run(domains.fit_together, 0.7, 0.8)
        noted = replace(fit, notes=(f"Fitted together, {fit.summary}",))
        return _of_all_images(noted.joined(run(domains.sample_ranges, 0.8, 0.9)))

    parts: dict[str, Callable[[], Output]] = {}
    if len(fitted) > 1:
        parts["Not sorted into groups"] = lambda: run(domains_groups.regroup, 0.45, 0.7)
        parts["Not fitted together"] = together
    elif fitted:
        parts["Not sampled"] = lambda: replace(run(domains.sample_ranges, 0.45, 0.9), summary="")
    if len({result.group for result in results} - {""}) > 1:
        parts["Groups not fitted"] = lambda: run(domains_groups.fit_experimental_groups, 0.9, 1)
    for failure, part in parts.items():
        try:
            addition = part()
        except InputError as error:
            addition = Output("", "", notes=(f"{failure}: {error}",))
        methods = addition.methods.removeprefix(text.fit_methods(settings)).strip()
        output = output.joined(replace(addition, methods=methods))
    return replace(output, notes=tuple(dict.fromkeys(output.notes))), rows


def fit_image(
    result: GoldResult, settings: DomainSettings, progress: Progress = no_progress
) -> Fitted | str:
    """Return one image's analysis, or the reason why it has none."""
    try:
        domains.cluster_sizes(result)
    except InputError as error:
        return str(error)
    pool = domains.pool_of([result], settings)
    return pool, domains.analyse(pool, settings, progress)


def _row(name: str, fit: Fitted | str) -> dict[str, object]:
    if isinstance(fit, str):
        return {"image": name, "domain_types_needed": np.nan, "domain_note": fit}
    pool, analysis = fit
    cells = domains.verdict_row(analysis) | pool.area_cell | {"note": ""}
    for row in analysis.table.itertuples():
        column = f"{MODEL_PREFIXES[row.n_types]}_{row.parameter}"
        cells[column] = np.nan if row.status == UNDETERMINED else row.value
        cells[f"{column}_status"] = row.status
    return {"image": name} | {f"domain_{column}": value for column, value in cells.items()}


def _of_all_images(output: Output) -> Output:
    """Name the results of fitting all images together, so that none passes for one image's."""
    return replace(
        output,
        summary="",
        tables={f"all_images_{name}": table for name, table in output.tables.items()},
        figures={f"all_images_{name}": drawing for name, drawing in output.figures.items()},
    )


def _each_image_output(
    fitted: Sequence[Fitted], rows: pd.DataFrame, settings: DomainSettings
) -> Output:
    results = [pool.results[0] for pool, _ in fitted]
    analyses = [analysis for _, analysis in fitted]
    images = pd.DataFrame(map(image_row, results))
    unit = "nm" if "length_nm" in images else "px"
    images["length"] = images[f"length_{unit}"]
    # The image that a second type helps most, a typical one, and the one it helps least.
    ranked = np.argsort([a.fits[2].distance - a.fits[1].distance for a in analyses], kind="stable")
    shown = dict.fromkeys(ranked[[0, len(ranked) // 2, -1]])
    figures: dict[str, Drawing] = {
        "figure_3_cluster_length": partial(plots.draw_lengths, images=images, unit=unit),
        "figure_4_enrichment": partial(plots.draw_enrichment, images=images),
        "figure_5_one_type_against_two": partial(plots.draw_distances, analyses=analyses),
        "figure_5_example_counts": partial(
            plots.draw_examples, examples=[(results[i].name, analyses[i]) for i in shown]
        ),
        "counts_of_every_image": partial(plots.draw_all_counts, analyses=analyses),
        "figure_6_attractiveness": partial(plots.draw_attractiveness, analyses=analyses),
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
    two = sum(analysis.n_types == 2 for analysis in analyses)
    summary = f"Two types of domain are needed in {two} of {count_of(len(fitted), 'image')}."
    if unfitted := len(rows) - len(fitted):
        summary += f" {count_of(unfitted, 'image')} had too few particles."
    record, methods = domains.record(settings), text.fit_methods(settings)
    return Output(domains.TITLE, summary, tables, figures, record, methods)
