"""Simulated groups, sweeps and power, as results to show and export."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from punctum.base.text import count_of
from punctum.base.units import with_units
from punctum.fish.comparison.power import Power
from punctum.fish.comparison.sweeps import N_PERMUTATIONS, Sweep
from punctum.fish.patterns import Pattern
from punctum.stats.groups import LEVEL
from punctum.study.fish.compare.columns import POWER, SIMULATED_FOCI, SWEEP
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.compare.output import foci_table
from punctum.study.fish.plots.maps import simulated_plot
from punctum.study.fish.plots.simulations import power_plot, sweep_plot
from punctum.study.output import Output

TITLE = "Pattern simulator"
SIMULATION = (
    "Foci were simulated as round Gaussian hotspots and uniformly scattered points in the body. "
    "Where larvae differed, their counts were negative binomial, their shares of the hotspots "
    "Dirichlet, and their hotspot centres Gaussian."
)
SWEPT_NAMES = {"kld_ab": "KL divergence", "emd": "earth mover's distance", "jaccard": "Jaccard"}


def record_of(patterns: Mapping[str, Pattern]) -> dict[str, Any]:
    """Return the record from which simulated groups can be made again."""
    return {name: asdict(pattern) for name, pattern in patterns.items()}


def groups_output(source: Source, record: dict[str, Any]) -> Output:
    """Present simulated groups."""
    counts = source.foci.groupby("group", sort=False).size()
    each = " and ".join(f"{count_of(n, 'focus', 'foci')} in {name}" for name, n in counts.items())
    return Output(
        TITLE,
        f"Simulated {each or 'no foci'}.",
        {"simulated_foci": foci_table(source.foci)},
        {"simulated_foci": simulated_plot(source.foci, source.template)},
        record,
        f"{SIMULATION}{_seed_text(record)}",
        main_tables={"simulated_foci": SIMULATED_FOCI},
    )


def sweep_output(sweep: Sweep, record: dict[str, Any]) -> Output:
    """Present a sweep, with the least change that each measure finds."""
    found = [
        f"{name} from {step:.3g} px"
        for measure, name in SWEPT_NAMES.items()
        if (step := _first_found(sweep.table[sweep.table["measure"] == measure])) is not None
    ]
    change = "shift" if sweep.change == "shift" else "widening"
    by = f"by {', '.join(found)}" if found else "by no measure, over the range tried"
    return Output(
        TITLE,
        f"The {change} is found in most replicates {by}.",
        {"sweep": with_units(sweep.table, None, {"step": 1})},
        {
            "sweep_measures": sweep_plot(sweep, "value"),
            "sweep_p_values": sweep_plot(sweep, "p_value"),
        },
        record,
        f"{SIMULATION} One hotspot was changed step by step, and each replicate was compared with "
        f"a fresh unchanged group by {N_PERMUTATIONS} permutations.{_seed_text(record)}",
        main_tables={"sweep": SWEEP},
    )


def power_output(power: Power, record: dict[str, Any]) -> Output:
    """Present a power curve, with the number of larvae that it calls for."""
    last = power.table.iloc[-1]
    if power.needed is None:
        summary = (
            f"With {last['larvae']:.0f} larvae a group, the chance of finding this difference is "
            f"{last['power']:.0%}, short of the {power.wanted:.0%} wanted."
        )
    else:
        summary = (
            f"About {power.needed} larvae a group bring the chance of finding this difference to "
            f"{power.wanted:.0%}."
        )
    drawn, notes = SIMULATION, []
    if power.real_share is not None:
        drawn = (
            "Larvae were drawn with replacement from a pilot, its difference reduced for chance."
        )
        notes.append(
            f"{power.real_share:.0%} of the pilot's difference is taken as real, and the rest as "
            "chance. A small pilot gives only a rough figure."
        )
    return Output(
        TITLE,
        summary,
        {"power": power.table},
        {"power": power_plot(power, record["n_experiments"])},
        record,
        f"{drawn} Power is the share of {record['n_experiments']:,} simulated experiments at each "
        f"size whose verdict had p ≤ {LEVEL}.{_seed_text(record)}",
        tuple(notes),
        main_tables={"power": POWER},
    )


def _seed_text(record: Mapping[str, Any]) -> str:
    return f" The random seed was {record['seed']}."


def _first_found(rows: pd.DataFrame) -> float | None:
    """Return the step from which on most replicates have a small p-value."""
    found = (rows["p_value"] <= LEVEL).groupby(rows["step"], sort=False).mean() > 0.5
    lasting = found[::-1].cummin()[::-1]
    return float(lasting.idxmax()) if lasting.any() else None
