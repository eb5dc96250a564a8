"""Domain fits of groups: the user's experimental groups, and those that the fits suggest."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold.domains.bootstrap import DomainAnalysis
from punctum.gold.domains.intervals import DETERMINED, LEVEL
from punctum.gold.domains.regrouping import TABLE_1_COLUMNS, Regrouping, regroup_images
from punctum.gold.domains.settings import DomainSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import fits as domains
from punctum.study.gold.domains import glossaries, text
from punctum.study.gold.domains.fits import Pool
from punctum.study.gold.domains.plots.fit import counts_plot
from punctum.study.gold.domains.plots.regrouping import examples_plot, parameters_plot
from punctum.study.gold.domains.signalling import gain_table
from punctum.study.output import Output, Plot

Group = TypeVar("Group", str, int)
GROUPS_A_FIGURE = 2
SORTED_BY_LENGTH = (
    "Images are sorted on the sizes of their clusters, each at its own L ({lengths}), so the "
    "groups may partly reflect L. To rule that out, give all images one cluster length (--length)."
)


def fit_experimental_groups(
    pool: Pool, settings: DomainSettings, progress: Progress = no_progress
) -> Output:
    """Fit one set of domains to each of the user's groups, all stated for one area."""
    members: dict[str, list[int]] = {}
    for index, result in enumerate(pool.results):
        if result.group:
            members.setdefault(result.group, []).append(index)
    if not members:
        raise TooFewError("No image has a group. Fill in the Study panel's group column.")
    pools = {name: pool.part(indices) for name, indices in members.items()}
    analyses = {
        name: domains.analyse(part, settings, domains.step_of(progress, index, len(pools), name))
        for index, (name, part) in enumerate(pools.items())
    }
    tables = {f"experimental_group_{k}": t for k, t in _tables(pool, analyses).items()}
    verdicts = "; ".join(f"{name} has {text.types_found(a)}" for name, a in analyses.items())
    sizes = "; ".join(
        f"{name} has {domains.particles_in(analysis):,} particles in "
        f"{count_of(len(analysis.best.images), 'image')}"
        for name, analysis in analyses.items()
    )
    counts = counts_plot(
        "Cluster sizes in each group, against random placement and any domains",
        {name: domains.shown_counts(analysis) for name, analysis in analyses.items()},
        f"Counts are summed over a group's images: {sizes}. Verdicts: {verdicts}. "
        + text.clustered_at(pool.results),
    )
    with_domains = sum(analysis.n_types > 0 for analysis in analyses.values())
    return Output(
        domains.TITLE,
        f"Domains are found in {with_domains} of {count_of(len(pools), 'experimental group')}: "
        f"{verdicts}.",
        tables | gain_table({name: analyses.get(name) for name in pool.groups}),
        {"counts_in_each_group": counts},
        domains.record(settings),
        text.fit_methods(settings, analyses.values()),
        pool.notes,
        problems=pool.problems,
        answer=domains.answer_table(analyses),
        main_tables={"experimental_group_parameters": glossaries.PARAMETERS},
    )


def regroup(whole: Pool, settings: DomainSettings, progress: Progress = no_progress) -> Output:
    """Sort the images that have domains into groups: Table 1 and Figures 7 to 10."""
    if (k := settings.n_groups) is None:
        raise InputError("Say how many groups to look for, in Groups (k).")
    pool = whole.part([i for i in range(len(whole.images)) if whole.part([i]).has_domains])
    if without := len(whole.images) - len(pool.images):
        note = f"Not sorted, for lack of domains: {count_of(without, 'image')}."
        pool = replace(pool, notes=(*pool.notes, note))
    groups = regroup_images(
        pool.images, k, settings.seed, reference_area=pool.area, progress=part_of(progress, 0, 0.5)
    )
    analyses = {
        index + 1: domains.analyse(
            pool.part(np.flatnonzero(groups.labels == index).tolist()),
            settings,
            domains.step_of(part_of(progress, 0.5, 1), index, k, f"group {index + 1}"),
            two_types=fit,
        )
        for index, fit in enumerate(groups.fits)
    }
    uncertain = [_uncertain(analysis) for analysis in analyses.values()]
    tables = {
        "table_1": groups.table.assign(uncertain=uncertain, **pool.area_cell),
        "k_means_members": _members(pool, groups),
        **{f"k_means_{name}": table for name, table in _tables(pool, analyses).items()},
    }
    fitting = sum(analysis.p_fit[2] > LEVEL for analysis in analyses.values())
    counts = ", ".join(str(len(fit.images)) for fit in groups.fits)
    summary = (
        f"Sorted into {count_of(k, 'group')} of {counts} images (summed Δ = "
        f"{groups.distance:,.1f}). One set of domains explains the counts in {fitting} of them."
    )
    said = f"{summary} {text.clustered_at(pool.results)}"
    names = [result.name for result in pool.results]
    methods = text.fit_methods(settings, analyses.values()), text.REGROUPING_METHODS.format(k=k)
    notes = pool.notes
    if text.lengths_differ(pool.results):
        notes += (SORTED_BY_LENGTH.format(lengths=text.lengths(pool.results)),)
    return Output(
        domains.TITLE,
        summary,
        tables,
        {"domains_of_similar_images": parameters_plot(groups, names, pool.area_text, said)}
        | _example_figures(pool, groups),
        domains.record(settings),
        text.paragraphs(methods),
        notes,
        problems=pool.problems,
        main_tables={"table_1": glossaries.TABLE_1},
    )


def _tables(pool: Pool, analyses: Mapping[Group, DomainAnalysis]) -> dict[str, pd.DataFrame]:
    makers: dict[str, Callable[[DomainAnalysis], pd.DataFrame]] = {
        "parameters": partial(domains.parameter_table, pool),
        "tests": lambda a: pd.DataFrame(
            [{"n_images": len(a.best.images)} | domains.verdict_row(a)]
        ),
        "counts": domains.count_table,
    }
    return {
        name: domains.stacked("group", list(analyses), [make(a) for a in analyses.values()])
        for name, make in makers.items()
    }


def _uncertain(analysis: DomainAnalysis) -> str:
    status = analysis.parameters(2).loc[list(TABLE_1_COLUMNS), "status"]
    return "; ".join(f"{name}: {why}" for name, why in status.items() if why != DETERMINED)


def _members(pool: Pool, groups: Regrouping) -> pd.DataFrame:
    in_group = np.empty(len(groups.labels))
    for index, fit in enumerate(groups.fits):
        in_group[groups.labels == index] = fit.distances
    return pd.DataFrame(
        {
            "image": [result.name for result in pool.results],
            "experimental_group": [result.group for result in pool.results],
            "group": groups.labels + 1,
            "delta_group_fit": in_group,
            "delta_own_fit": [fit.distance for fit in groups.own_fits],
        }
    ).join(pd.DataFrame(map(domains.length_cell, pool.results)))


def _example_figures(pool: Pool, groups: Regrouping) -> dict[str, Plot]:
    examples = [_example(pool, groups, group) for group in range(len(groups.fits))]
    figures = {}
    for start in range(0, len(examples), GROUPS_A_FIGURE):
        shown = examples[start : start + GROUPS_A_FIGURE]
        numbers = "_and_".join(str(number) for number, *_ in shown)
        noun = "groups" if len(shown) > 1 else "group"
        figures[f"typical_of_{noun}_{numbers}"] = examples_plot(shown)
    return figures


def _example(pool: Pool, groups: Regrouping, group: int) -> tuple[int, GoldResult, pd.DataFrame]:
    index = groups.typical_image(group)
    image, model = pool.images[index], groups.fits[group].model
    counts = text.with_plain_ranges(groups.own_fits[index].counts).assign(
        group_fit=model.expected(image.counts.sum(), image.area / pool.area)
    )
    return group + 1, pool.results[index], counts.rename(columns={"fitted": "own_fit"})
