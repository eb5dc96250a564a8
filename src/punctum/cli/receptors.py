"""``punctum receptors``"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from punctum.base.errors import InputError
from punctum.cli.options import Out, announce, given_options, progress_bar
from punctum.receptors.settings import (
    BeadSettings,
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)

POOL_NAME = "pooled"


def command(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            help="A sheet with a row a tube, a saved study, or FCS, CSV or xlsx files of cells."
        ),
    ],
    out: Out,
    signal: SignalSettings,
    lot: BeadSettings,
    search: SearchSettings,
    mixture: MixtureSettings,
    bootstrap: BootstrapSettings,
    channel: Annotated[
        str | None, typer.Option(help="The receptor's detector, stain or column.")
    ] = None,
    protocol: Annotated[
        Path | None,
        typer.Option(help="Gates and settings saved from the panel. Options override them."),
    ] = None,
    control: Annotated[
        Path | None, typer.Option(help="An unstained control, whose mean is subtracted.")
    ] = None,
    beads: Annotated[
        Path | None, typer.Option(help="Calibration beads. Give --bead-levels too.")
    ] = None,
    compensation: Annotated[
        Path | None,
        typer.Option(
            help="A spillover matrix, in a table or FCS file, in place of the files' own."
        ),
    ] = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Also pool the files, as replicates.")
    ] = False,
    cutoff: Annotated[
        float | None, typer.Option(help="Remove cells from this value up, in place of the search.")
    ] = None,
    bootstraps: Annotated[
        bool | None,
        typer.Option(help="Run both bootstraps of the search. Off for a sheet, unless given."),
    ] = None,
    each_tube: Annotated[
        bool | None,
        typer.Option(help="Draw every population's histogram, search, mixture and bootstraps."),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(help="The worksheet to read from xlsx files.")
    ] = None,
) -> None:
    """Count receptors from flow cytometry, and compare conditions.

    With a sheet, options for the channel, control and beads fill the cells that it leaves empty.
    """
    from punctum.base.progress import part_of
    from punctum.study.receptors.experiment import run_experiment, with_bootstraps
    from punctum.study.receptors.opening import Request, prepare
    from punctum.study.receptors.output import receptor_output
    from punctum.study.writing import write_output

    named = {"channel": channel, "control": control, "beads": beads}
    cells = {column: str(value) for column, value in named.items() if value}
    cells |= given_options(context, lot) | ({"pool": POOL_NAME} if pool else {})
    settings: dict[str, object] = {}
    for part in (signal, search, mixture, bootstrap):
        settings |= given_options(context, part)
    prepared = prepare(Request(files, out, cells, settings, protocol, compensation, cutoff, sheet))
    if pool and len(prepared.record.specimens) < 2:
        raise InputError("--pool needs two or more files.")
    if bootstraps is None:
        bootstraps = prepared.record.source is None
    with progress_bar() as progress:
        run = run_experiment(prepared.record, part_of(progress, 0, 0.2))
        if bootstraps:
            run = with_bootstraps(run, part_of(progress, 0.2, 0.6))
        output = receptor_output(run, prepared.folder, each_tube, diagnostics=bool(each_tube))
        output = replace(output, notes=(*prepared.notes, *output.notes))
        write_output(output, out, progress=part_of(progress, 0.6, 1))
    prepared.save()
    announce(output, out)
