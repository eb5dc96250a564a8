"""Every domain analysis of a study in one run: its images, its groups, and the paper's figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.errors import TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.base.units import length_unit
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.quantities import GAIN
from punctum.gold.domains.settings import DomainSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import fits as domains
from punctum.study.gold.domains import glossaries, text
from punctum.study.gold.domains import groups as domains_groups
from punctum.study.gold.domains.fits import Pool
from punctum.study.gold.domains.plots import images as plots
from punctum.study.gold.domains.plots.fit import counts_plot
from punctum.study.gold.domains.plots.gains import gains_plot
from punctum.study.gold.domains.signalling import gain_cells
from punctum.study.gold.measures import part_row
from punctum.study.output import Output, Plot

Fitted = tuple[Pool, DomainAnalysis]
Job = Callable[[Pool, DomainSettings, Progress], Output]
MODEL_PREFIXES = {1: "one_type", 2: "two_types"}


def domain_statistics(
    results: Sequence[GoldResult],
    settings: DomainSettings,
    progress: Progress = no_progress,
    *,
    fits: Sequence[Fitted | str] | None = None,
    groups: Sequence[str] | None = None,
) -> tuple[Output, pd.DataFrame]:
    """Fit each image, each experimental group and all together, and find k groups if k is set.

    The table has a row per result, in order. After ``image``, its columns start with ``domain_``.
    An image that cannot be fitted has empty cells, and the reason in ``domain_note``.
    Pass ``fits`` if ``fit_image`` has already been run on each result, and ``groups`` if the
    study has more than the results show, so that each keeps its colour.
    """
    groups = groups or groups_of(results)
    each = partial(domains.step_of, part_of(progress, 0, 0.45), count=len(results))
    fits = fits or [
        fit_image(result, settings, each(index, name=f"image {index + 1}"))
        for index, result in enumerate(results)
    ]
    rows = pd.DataFrame([_row(r.name, fit) for r, fit in zip(results, fits, strict=True)])
    fitted = [fit for fit in fits if not isinstance(fit, str)]
    reasons = [(r.name, why) for r, why in zip(results, fits, strict=True) if isinstance(why, str)]
    if not fitted:
        return Output(domains.TITLE, found_in(fits), notes=tuple(text.left_out(reasons))), rows
    if len(results) == 1:
        output = domains.fit_output(*fitted[0], settings)
    else:
        output = _each_image_output(results, fits, rows, groups, settings)
    measured = [fit if isinstance(fit, str) else fit[0].images[0] for fit in fits]
    pool = replace(domains.gather(results, measured, settings), groups=tuple(filter(None, groups)))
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
        output = output.joined(addition.with_folded_figures())
    notes = tuple(dict.fromkeys(output.notes))
    methods = text.paragraphs([output.methods, text.unfitted_methods(results)])
    return replace(output, methods=methods, notes=notes, problems=output.all_problems), rows


def found_in(fits: Sequence[Fitted | str]) -> str:
    """Say in one sentence how many of the images have domains."""
    analyses = [fit[1] for fit in fits if not isinstance(fit, str)]
    if not analyses:
        return "No domain model could be fitted."
    if len(fits) == 1:
        return f"The clusters point to {text.types_found(analyses[0])}."
    _, one, two = np.bincount([analysis.n_types for analysis in analyses], minlength=3)
    sentence = f"Domains are found in {one + two} of {count_of(len(analyses), 'image')}"
    if one and two:
        sentence += f" (one type in {one}, and two in {two})"
    elif one or two:
        sentence += " (one type)" if one else " (two types)"
    if provisional := sum(bool(analysis.doubt) for analysis in analyses):
        sentence += f"; the verdict is provisional in {provisional:,}"
    if unfitted := len(fits) - len(analyses):
        sentence += f"; {unfitted:,} more could not be fitted"
    return f"{sentence}."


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
        return Output("", "", notes=(str(error),))


def _all_together(pool: Pool, settings: DomainSettings, progress: Progress) -> Output:
    """Fit all images as one, under names that cannot pass for one image's."""
    output = domains.fit_together(pool, settings, part_of(progress, 0, 0.6))
    if pool.has_domains:
        output = output.joined(_ranges(pool, settings, part_of(progress, 0.6, 1)))
    tables = {n if n == GAIN else f"all_images_{n}": table for n, table in output.tables.items()}
    figures = {f"all_images_{name}": plot for name, plot in output.figures.items()}
    return replace(output, summary="", tables=tables, figures=figures, main_tables={})


def _each_image_output(
    results: Sequence[GoldResult],
    fits: Sequence[Fitted | str],
    rows: pd.DataFrame,
    groups: Sequence[str],
    settings: DomainSettings,
) -> Output:
    fitted = [fit for fit in fits if not isinstance(fit, str)]
    names, analyses = [pool.subject for pool, _ in fitted], [analysis for _, analysis in fitted]
    images = rows.rename(columns=lambda name: name.removeprefix("domain_"))
    images.insert(1, "group", [result.group for result in results])
    counts = [
        domains.count_table(analysis).assign(**domains.length_cell(pool.results[0]))
        for pool, analysis in fitted
    ]
    tables = {
        "domain_fits_by_image": images,
        "domain_parameters_by_image": domains.stacked(
            "image", names, [domains.parameter_table(*fit) for fit in fitted]
        ),
        "domain_counts_by_image": domains.stacked("image", names, counts),
    }
    gains = gains_plot(images, groups)
    gains = replace(gains, folded=not any(analysis.n_types for analysis in analyses))
    # Lengths and areas in px cannot share an axis with those in nm.
    alike = [fit for fit in fitted if fit[0].calibrated] or fitted
    return Output(
        domains.TITLE,
        found_in(fits),
        tables,
        {"domains_in_each_image": gains}
        | _cluster_figures([pool.results[0] for pool, _ in alike])
        | _model_figures([fit for fit in alike if fit[1].n_types]),
        domains.record(settings),
        text.fit_methods(settings, analyses),
        main_tables={"domain_parameters_by_image": glossaries.PARAMETERS},
    )


def groups_of(results: Sequence[GoldResult]) -> list[str]:
    """List the groups in the order that gives them their colours, with "" last for no group."""
    return sorted(dict.fromkeys(result.group for result in results), key=lambda group: not group)


def _cluster_figures(results: Sequence[GoldResult]) -> dict[str, Plot]:
    images, lengths = pd.DataFrame(map(part_row, results)), text.clustered_at(results)
    unit = length_unit(results[0].pixel_size_nm)[1]
    figures = {"cluster_length_of_each_image": plots.lengths_plot(images, unit, lengths)}
    if len(clustered := images[images["enrichment_over_mean"] > 0]):
        figures["enrichment_of_each_image"] = plots.enrichment_plot(clustered, unit, lengths)
    return figures


def _model_figures(fitted: Sequence[Fitted]) -> dict[str, Plot]:
    """Return the figures of images that have domains."""
    if not fitted:
        return {}
    ranked = sorted(fitted, key=lambda fit: fit[1].fits[2].distance - fit[1].fits[1].distance)
    chosen = [ranked[index] for index in dict.fromkeys([0, len(ranked) // 2, len(ranked) - 1])]
    each = "; ".join(
        f"{pool.subject}, {domains.particles_in(analysis):,} particles at L = "
        f"{text.lengths(pool.results)}"
        for pool, analysis in chosen
    )
    examples = counts_plot(
        "Cluster sizes in examples of images with domains",
        {pool.subject: domains.count_table(analysis) for pool, analysis in chosen},
        f"Images run from the one that a second type helps most to the one that it helps least: "
        f"{each}. A longer L gives larger clusters. {text.counterpart('Figure 5')}",
    )
    named = [(pool.subject, analysis) for pool, analysis in fitted]
    unit = "um" if fitted[0][0].calibrated else "px"
    return {
        "one_type_against_two": plots.misfits_plot(named),
        "counts_in_example_images": replace(examples, folded=True),
        "attractiveness_of_domains": plots.attractiveness_plot(named, unit),
    }
