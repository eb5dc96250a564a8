"""``punctum vegf``."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.cli.options import Out, finish, given_options, progress_bar
from punctum.vegf.settings import SweepSettings, Treatment

if TYPE_CHECKING:
    from punctum.study.output import Output
    from punctum.vegf.scenario import Scenario

SBML_FILE = "model.xml"
SCENARIO_FILE = "scenario-as-run.json"


class FurtherAnalysis(StrEnum):
    """What can be run besides the time courses. Each has a folder of its name."""

    UPDATES = "updates"
    VALUES = "single-values"
    COMPONENTS = "components"
    CELLS = "cell-by-cell"
    SWEEP = "sweep"
    SENSITIVITY = "sensitivity"
    INSERTION = "insertion-rate"
    BREAK_EVEN = "break-even"


def command(
    context: typer.Context,
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO_OR_PRESET...",
            help="A saved scenario, or a preset such as control, healthy, c57bl6-median, "
            "3-week-d2 or simulated-cells. Several are overlaid, and the last is analysed.",
        ),
    ],
    out: Out,
    treatment: Treatment,
    swept: SweepSettings,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Change a parameter or a level, as in tumour_ec.vegfr1=5000. May be repeated.",
        ),
    ] = None,
    also: Annotated[
        list[FurtherAnalysis] | None, typer.Option(help="Run a further analysis. May be repeated.")
    ] = None,
    vary: Annotated[
        str, typer.Option(help="What sweep, insertion-rate and break-even vary.")
    ] = "tumour_ec.vegfr1",
) -> None:
    """Simulate free VEGF under anti-VEGF treatment. A research model, not dosing advice.

    An option that you give replaces the scenario's value; the others leave it as it is.
    """
    from punctum.io.scenarios import scenario_text
    from punctum.study.vegf.courses import overlay
    from punctum.vegf.sbml import to_sbml
    from punctum.vegf.simulation import simulate_many

    given = given_options(context, treatment)
    loaded = [_changed(_load(name).changed(**given), changes or []) for name in scenarios]
    kinds = list(dict.fromkeys(also or []))
    with progress_bar() as progress:
        step = 1 / (1 + len(kinds))
        results = simulate_many(loaded, part_of(progress, 0, step))
        further = {
            kind.value: _analyse(
                kind, loaded[-1], vary, swept, part_of(progress, i * step, (i + 1) * step)
            )
            for i, kind in enumerate(kinds, start=1)
        }
    texts = {SBML_FILE: to_sbml(results[-1]), SCENARIO_FILE: scenario_text(loaded[-1])}
    inputs = tuple(map(Path, scenarios))
    finish(replace(overlay(results), texts=texts, subfolders=further, inputs=inputs), out)


def _load(name: str) -> "Scenario":
    from punctum.io.scenarios import read_scenario
    from punctum.vegf.presets import preset

    path = Path(name)
    return read_scenario(path) if path.suffix or path.is_file() else preset(name)


def _changed(scenario: "Scenario", changes: list[str]) -> "Scenario":
    from punctum.study.vegf.names import marked_edited
    from punctum.vegf.quantities import with_value

    for change in changes:
        name, _, text = change.partition("=")
        try:
            value = float(text)
        except ValueError:
            raise InputError(f"--set takes NAME=NUMBER, not '{change}'.") from None
        scenario = with_value(scenario, name.strip(), value)
    return marked_edited(scenario) if changes else scenario


def _analyse(
    kind: FurtherAnalysis, scenario: "Scenario", vary: str, swept: SweepSettings, progress: Progress
) -> "Output":
    from punctum.study.vegf import cells, comparisons, sweeps

    return {
        FurtherAnalysis.UPDATES: lambda: comparisons.updates_job(scenario, progress),
        FurtherAnalysis.VALUES: lambda: comparisons.representatives_job(scenario, (), progress),
        FurtherAnalysis.COMPONENTS: lambda: comparisons.components_job(scenario, (), progress),
        FurtherAnalysis.CELLS: lambda: cells.cells_job(scenario, progress=progress),
        FurtherAnalysis.SWEEP: lambda: sweeps.sweep_job(scenario, vary, swept, progress),
        FurtherAnalysis.SENSITIVITY: lambda: sweeps.sensitivity_job(scenario, progress),
        FurtherAnalysis.INSERTION: lambda: sweeps.insertion_job(scenario, vary, progress),
        FurtherAnalysis.BREAK_EVEN: lambda: sweeps.break_even_job(scenario, vary, progress),
    }[kind]()
