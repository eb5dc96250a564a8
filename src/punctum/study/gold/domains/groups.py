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
from punctum.spatial.points import as_yx
from punctum.study.gold.domains import fits as domains
from punctum.study.gold.domains import text
from punctum.study.gold.domains.fits import Pool
from punctum.study.gold.domains.plots.images import (
    GroupExample,
    draw_group_examples,
    draw_regrouping,
)
from punctum.study.gold.domains.signalling import gain_table
from punctum.study.output import Output
from punctum.study.style import Drawing

Group = TypeVar("Group", str, int)
EXAMPLE_FIGURES = (8, 9, 10)
GROUPS_A_FIGURE = 2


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
    with_domains = sum(analysis.n_types > 0 for analysis in analyses.values())
    return Output(
        domains.TITLE,
        f"Domains are found in {with_domains} of {count_of(len(pools), 'experimental group')}.",
        tables | gain_table(analyses),
        settings=domains.record(settings),
        methods=text.fit_methods(settings),
        notes=(*(f"{name}: {a.verdict}" for name, a in analyses.items()), *pool.notes),
        problems=pool.problems,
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
    return Output(
        domains.TITLE,
        f"Sorted into {count_of(k, 'group')} of {counts} images (summed Δ = "
        f"{groups.distance:,.1f}). One set of domains explains the counts in {fitting} of them.",
        tables,
        {"figure_7_parameters_by_group": partial(draw_regrouping, groups=groups)}
        | _example_figures(pool, groups),
        domains.record(settings),
        f"{text.fit_methods(settings)} {text.REGROUPING_METHODS.format(k=k)}",
        pool.all_notes,
        problems=pool.problems,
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
    )


def _example_figures(pool: Pool, groups: Regrouping) -> dict[str, Drawing]:
    examples = [_example(pool, groups, group) for group in range(len(groups.fits))]
    figures: dict[str, Drawing] = {}
    for index, start in enumerate(range(0, len(examples), GROUPS_A_FIGURE)):
        shown = examples[start : start + GROUPS_A_FIGURE]
        number = EXAMPLE_FIGURES[min(index, len(EXAMPLE_FIGURES) - 1)]
        names = "_and_".join(str(example.group + 1) for example in shown)
        noun = "groups" if len(shown) > 1 else "group"
        figures[f"figure_{number}_counts_in_{noun}_{names}"] = partial(
            draw_group_examples, examples=shown
        )
    return figures


def _example(pool: Pool, groups: Regrouping, group: int) -> GroupExample:
    index = groups.typical_image(group)
    result, image = pool.results[index], pool.images[index]
    outlines = result.footprints.loc[result.footprints["size"] > 1, "geometry"]
    return GroupExample(
        group,
        result.name,
        as_yx(result.particles),
        [result.window.geometry, *outlines],
        image.counts,
        groups.own_fits[index].expected[0],
        groups.fits[group].model.expected(image.counts.sum(), image.area / pool.area),
    )
