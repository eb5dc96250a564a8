"""The comparisons of Weddell and Imoukhuede (2014), on the user's data or else on the paper's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.receptors.mixtures import fit_mixture
from punctum.receptors.sample import SortedCells
from punctum.study.output import Output, Plot
from punctum.study.receptors.measured import REPRESENTATIVES, Component, Measurement
from punctum.study.vegf.courses import named_endpoints, overlay
from punctum.study.vegf.data import Slot, level_at, own_data, slot_name, slot_of, with_levels
from punctum.study.vegf.glossaries import COMPARISON
from punctum.study.vegf.plots.comparisons import dots_plot
from punctum.study.vegf.plots.courses import free_vegf_plot
from punctum.study.vegf.text import CAVEATS, TITLE, answer, methods, record_of, watched
from punctum.vegf.presets import ENDOTHELIUM, TUMOUR_CM3, TUMOUR_ENDOTHELIUM, preset
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Receptors, Scenario
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS, RECEPTORS
from punctum.vegf.simulation import simulate_many

CONTROL = preset("Control")


def against_first(simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Return each scenario's free VEGF as a percentage change from the first's, then in pM."""
    table = named_endpoints(simulations)
    changes = {
        f"{name}_{when}_change_percent": 100 * (table[column] / table[column].iloc[0] - 1)
        for name in COMPARTMENTS
        for when in ("before", "after")
        for column in [f"{name}_{when}_pM"]
    }
    return pd.concat([table[["scenario"]], pd.DataFrame(changes), table.iloc[:, 1:]], axis=1)


def comparison(
    simulations: Sequence[Simulation],
    summary: str,
    described: str,
    tables: dict[str, pd.DataFrame],
    figures: dict[str, Plot],
    notes: tuple[str, ...] = (),
) -> Output:
    """Put a comparison's own tables and figures ahead of those of its overlaid scenarios."""
    main = dict.fromkeys(tables, COMPARISON)
    own = Output(TITLE, summary, tables, figures, methods=described, notes=notes, main_tables=main)
    return own.joined(replace(overlay(simulations), summary="", methods=""))


def largest_change(table: pd.DataFrame) -> pd.Series:
    """Return each row's percentage change of the largest size, over compartments and times."""
    changes = table.filter(like="_change_percent").fillna(0)
    return changes.apply(lambda row: max(row, key=abs), axis=1)


def _reset(scenario: Scenario, slots: Iterable[Slot], name: str = "") -> Scenario:
    """Return the scenario with these levels as in the control, and all else the same."""
    reset = with_levels(scenario, {slot: level_at(CONTROL, slot) for slot in slots})
    if all(cells == getattr(CONTROL, cell_type) for cell_type, cells in reset.cells.items()):
        return reset.changed(name=name or CONTROL.name)
    unchanged = reset.cells == scenario.cells
    return reset.changed(
        name=name or (scenario.name if unchanged else f"{scenario.name}, baseline")
    )


def updates_job(scenario: Scenario, progress: Progress = no_progress) -> Output:
    """Overlay the control with VEGFR1 updated, VEGFR2 updated and both, as Figure 5 does."""
    control, source = _reset(scenario, product(CELL_TYPES, RECEPTORS)), "this scenario's levels"
    if scenario.cells == control.cells:
        scenario = scenario.changed(normal_ec=preset("C57BL/6 geometric mean").normal_ec)
        source = "the paper's C57BL/6 geometric means, since this scenario is the control"
    singly = [
        _reset(scenario, product(CELL_TYPES, [other]), f"{label} updated")
        for label, other in zip(RECEPTORS.values(), reversed(RECEPTORS), strict=True)
    ]
    results = simulate_many([control, *singly, scenario.changed(name="Both updated")], progress)
    table = against_first(results)
    before = table[[f"{name}_before_change_percent" for name in COMPARTMENTS]].fillna(0)
    name = before.abs().max().idxmax().split("_")[0]
    _, first, second, both = table[f"{name}_before_change_percent"]
    summary = (
        f"With {source}, free VEGF before treatment changes most in the "
        f"{COMPARTMENTS[name].lower()}: {first:+z.0f}% with VEGFR1 updated, {second:+z.0f}% with "
        f"VEGFR2 and {both:+z.0f}% with both."
    )
    analysis = (
        "The control's receptor levels were replaced for VEGFR1, for VEGFR2 and for both, and free "
        "VEGF was compared with the control's, as in Weddell and Imoukhuede's Figure 5."
    )
    described = methods([control, results[-1].scenario], analysis)
    return comparison(results, summary, described, {"against_control": table}, {})


def bootstraps_job(
    scenario: Scenario, received: Iterable[Measurement], progress: Progress = no_progress
) -> Output:
    """Run each bootstrap's extreme means against the whole sample's mean, as Table 1 does."""
    data = [m for m in received if m.extremes and m.cell_type in scenario.cells]
    if not data:
        raise InputError(
            "No bootstraps have been received for this body's cells. Run them in the Receptors "
            "panel, then send the sample again."
        )
    tables = [
        _bootstrap_table(scenario, m, part_of(progress, i / len(data), (i + 1) / len(data)))
        for i, m in enumerate(data)
    ]
    table = pd.concat(tables, ignore_index=True)
    summary = (
        "Against the whole sample's geometric mean, the bootstraps' extreme means change free "
        f"VEGF by at most {largest_change(table).abs().max():.2f}% in any compartment."
    )
    levels = " and ".join(f"{slot_name(slot_of(m))} (from {m.trimmed_sample})" for m in data)
    analysis = (
        f"Starting from this scenario, {levels} took in turn the geometric mean of the whole "
        "sample, and the smallest and largest geometric mean of each bootstrap of the low bin "
        "search, as in Weddell and Imoukhuede's Table 1."
    )
    return Output(
        TITLE,
        summary,
        {"bootstraps": table},
        settings=record_of(scenario),
        methods=methods([scenario], analysis),
        notes=CAVEATS,
        main_tables={"bootstraps": COMPARISON},
    )


def _bootstrap_table(scenario: Scenario, measured: Measurement, progress: Progress) -> pd.DataFrame:
    rows = [("whole sample", len(measured.cells), "", measured.representatives["geometric mean"])]
    rows += [
        (trials.method, trials.sample_size, extreme, getattr(trials, extreme))
        for trials in measured.extremes
        for extreme in ("smallest", "largest")
    ]
    table = pd.DataFrame(rows, columns=["bootstrap", "cells", "extreme", "geometric_mean"])
    scenarios = [with_levels(scenario, {slot_of(measured): v}) for v in table["geometric_mean"]]
    changes = against_first(simulate_many(scenarios, progress)).drop(columns="scenario")
    table.insert(4, "largest_change_percent", largest_change(changes))
    return table.join(changes).assign(sample=measured.sample, level=slot_name(slot_of(measured)))


def representative_scenarios(
    scenario: Scenario, values: Mapping[Slot, Mapping[str, float]]
) -> list[Scenario]:
    """Return a scenario for each single value that all the measurements have."""
    return [
        with_levels(scenario, {slot: found[name] for slot, found in values.items()}).changed(
            name=name.capitalize()
        )
        for name in REPRESENTATIVES
        if all(name in found for found in values.values())
    ]


def representatives_job(
    scenario: Scenario, received: Iterable[Measurement] = (), progress: Progress = no_progress
) -> Output:
    """Compare the four single values with the control, as Figures 6 and 7 do."""
    data = own_data(scenario, received)
    values = {slot: m.representatives for slot, m in data.items()}
    source, origin = "your cells", _samples(data)
    if not values:
        family = _family(ENDOTHELIUM, scenario.normal_ec)
        source = f"the paper's {family} endothelium, since no cells were sent"
        origin = f"Weddell and Imoukhuede's {family} endothelium"
        values = {
            ("normal_ec", receptor): {name: pair[i] for name, pair in ENDOTHELIUM[family].items()}
            for i, receptor in enumerate(RECEPTORS)
        }
    scenarios = [_reset(scenario, values), *representative_scenarios(scenario, values)]
    results = simulate_many(scenarios, part_of(progress, 0, 0.7))
    table = named_endpoints(results)
    for position, name in enumerate(COMPARTMENTS, start=1):
        folds = table[f"{name}_fold"]
        table.insert(position, f"{name}_fold_over_control", folds / folds.iloc[0])
    tables = {"single_values": table}
    figures = {"fold_against_control": _fold_ratio_plot(table)}
    analysis = (
        f"Each single value in turn stood for all cells, for {_joined(values)}. The values were "
        f"those of {origin}. Fold changes were divided by that with the control's levels, as in "
        "Weddell and Imoukhuede's Figure 6."
    )
    on_normal = any(cell_type == "normal_ec" for cell_type, _ in values)
    if on_normal:
        healthy = [s.changed(tumour_cm3=0) for s in scenarios]
        tables["healthy_body"] = _before_over_first(
            simulate_many(healthy, part_of(progress, 0.7, 1))
        )
        figures["healthy_body"] = _healthy_plot(tables["healthy_body"])
        analysis += " The steady state was also found with no tumour, as in their Figure 7."
    name = "blood" if on_normal else "tumour"
    ratios = table.set_index("scenario")[f"{name}_fold_over_control"].iloc[1:]
    low, high = f"{ratios.min():.2f}", f"{ratios.max():.2f}"
    found = f"is {low} times the control's, whichever single value is used"
    if low != high:
        found = (
            f"runs from {low} times the control's ({ratios.idxmin().lower()}) to {high} "
            f"({ratios.idxmax().lower()})"
        )
    summary = f"For {source}, the fold change of free VEGF in the {name} {found}."
    return comparison(results, summary, methods(scenarios, analysis), tables, figures)


def _before_over_first(simulations: Sequence[Simulation]) -> pd.DataFrame:
    table = named_endpoints(simulations).filter(regex="scenario|_before_pM")
    for name in COMPARTMENTS:
        before = table[f"{name}_before_pM"]
        table[f"{name}_before_over_control"] = before / before.iloc[0]
    return table


def _fold_ratio_plot(table: pd.DataFrame) -> Plot:
    return dots_plot(
        "How the choice of a single value changes the response to anti-VEGF",
        "Each dot is one simulation, in which every cell has that value of the receptor levels. "
        "It gives the last day's fold change of free VEGF over that with the control's levels "
        "(the line).",
        table,
        {"Last day": "{}_fold_over_control"},
        "Fold change over the control's",
        base=1,
    )


def _healthy_plot(table: pd.DataFrame) -> Plot:
    plot = dots_plot(
        "How the choice of a single value changes free VEGF in a healthy body",
        "Each dot is the steady state with no tumour and no treatment, over that with the "
        "control's levels (the line).",
        table,
        {"Steady state": "{}_before_over_control"},
        "Free VEGF over the control's",
        base=1,
    )
    return replace(plot, folded=True)


def _joined(slots: Iterable[Slot]) -> str:
    return " and ".join(map(slot_name, slots))


def _samples(data: Mapping[Slot, Measurement]) -> str:
    return "the cells of " + " and of ".join(dict.fromkeys(m.trimmed_sample for m in data.values()))


def _family(families: Mapping[str, Mapping[str, tuple[int, int]]], cells: Receptors) -> str:
    """Return the paper's data set that these levels belong to, or else its first."""
    matches = (
        name
        for name, sets in families.items()
        if any(cells == Receptors(*p) for p in sets.values())
    )
    return next(matches, next(iter(families)))


def components_job(
    scenario: Scenario, received: Iterable[Measurement] = (), progress: Progress = no_progress
) -> Output:
    """Give all cells of a type each mixture component in turn, as Figures 10 and 12 do."""
    data, notes, source = own_data(scenario, received), [], "your cells"
    levels: dict[Slot, dict[str, float]] = {}
    for slot, measured in data.items():
        progress(0, "Fitting mixtures")
        if not measured.components:
            notes.append(f"{slot_name(slot)}: a mixture was fitted here, to the kept cells.")
        levels[slot] = _component_levels(measured)
    origin = f"mixtures fitted to {_samples(data)}"
    if not data:
        age = _family(TUMOUR_ENDOTHELIUM, scenario.tumour_ec)
        source = f"the paper's {age} tumour ({TUMOUR_CM3[age]} cm³), since no cells were sent"
        origin = f"Weddell and Imoukhuede's mixtures for the {age} tumour"
        scenario = scenario.changed(tumour_cm3=TUMOUR_CM3[age])
        for i, receptor in enumerate(RECEPTORS):
            levels["tumour_ec", receptor] = {n: p[i] for n, p in TUMOUR_ENDOTHELIUM[age].items()}
    groups = _component_groups(scenario, levels)
    results = iter(simulate_many([s for group in groups.values() for s in group], progress))
    solved = {name: [next(results) for _ in group] for name, group in groups.items()}
    table = pd.concat({_key(n): against_first(g) for n, g in solved.items()}, names=["updated"])
    table = table.reset_index(0).reset_index(drop=True)
    name = watched(scenario)
    folds = table.groupby("updated")[f"{name}_fold"].tail(-1)
    low, high = f"{folds.min():.2f}", f"{folds.max():.2f}"
    found = f"runs from {low} to {high} across the components"
    if low == high:
        found = f"is {low} with every component"
    if all("D2" not in own for own in levels.values()):
        found = f"is {low}" if low == high else f"runs from {low} to {high} with the level replaced"
        found += ". Each mixture has only one component, so there are no subpopulations to compare"
    summary = f"For {source}, the fold change of free VEGF in the {name} {found}."
    notes.append("D1 is the commonest component. Each run gives every cell that component's level.")
    figures = {
        _key(updated): replace(
            free_vegf_plot(group),
            title=f"Free VEGF with each mixture component's level of {updated}",
            folded=number > 0,
        )
        for number, (updated, group) in enumerate(solved.items())
    }
    has_mixture = any("mixture" in own for own in levels.values())
    mean = ", and the components' weighted mean ('Mixture')" if has_mixture else ""
    analysis = (
        f"Starting from this scenario, the control's levels were taken for {_joined(levels)}. All "
        f"cells of a type then took in turn the level of each component of {origin}{mean}. A "
        "type's receptors were replaced together and singly, as in Weddell and Imoukhuede's "
        "Figures 10 and 12."
    )
    return Output(
        TITLE,
        summary,
        {"components": table},
        figures,
        record_of(scenario),
        methods([scenario], analysis),
        (*notes, *CAVEATS),
        answer=answer(next(iter(solved.values()))).rename(
            columns={"Scenario": f"Level of {next(iter(solved))}"}
        ),
        main_tables={"components": COMPARISON},
    )


def _key(words: str) -> str:
    return words.replace(" ", "_")


def _component_levels(measured: Measurement) -> dict[str, float]:
    """Name the components by rank, after their weighted sum, which the paper calls the mixture."""
    components = measured.components
    if not components:
        if not SortedCells.of(measured.cells).has_log_scale:
            raise InputError(
                f"{slot_name(slot_of(measured))} has too many cells at zero for a mixture. "
                "Use Cell by cell instead."
            )
        fit = fit_mixture(measured.cells)
        components = tuple(map(Component, fit.weights, fit.geometric_means))
    ranked = {f"D{rank}": c.geometric_mean for rank, c in enumerate(components, start=1)}
    if len(components) == 1:
        return ranked
    return {"mixture": sum(c.weight * c.geometric_mean for c in components), **ranked}


def _component_groups(
    scenario: Scenario, levels: Mapping[Slot, Mapping[str, float]]
) -> dict[str, list[Scenario]]:
    """For each cell type, update both receptors and then each alone. The control leads a group."""
    groups = {}
    for cell_type in reversed(dict.fromkeys(cell_type for cell_type, _ in sorted(levels))):
        slots = [slot for slot in sorted(levels) if slot[0] == cell_type]
        control = _reset(scenario, slots)
        updates = {"both receptors": slots} if len(slots) > 1 else {}
        for label, updated in (updates | {RECEPTORS[s[1]]: [s] for s in slots}).items():
            shared = min((levels[slot] for slot in updated), key=len)
            groups[f"{label} on {CELL_TYPES[cell_type].lower()}"] = [
                control,
                *(
                    with_levels(control, {s: levels[s][name] for s in updated}).changed(
                        name=name.capitalize()
                    )
                    for name in shared
                ),
            ]
    return groups
