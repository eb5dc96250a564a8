"""``punctum receptors``"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from punctum.base.errors import InputError
from punctum.cli.options import Out, finish, given_options, progress_bar
from punctum.receptors.settings import (
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)

POOL_NAME = "pooled"


def command(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="FCS, CSV or xlsx files, a row a cell.")],
    out: Out,
    signal: SignalSettings,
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
    pool: Annotated[
        bool, typer.Option("--pool", help="Also pool the files, as replicates.")
    ] = False,
    cutoff: Annotated[
        float | None, typer.Option(help="Remove cells from this value up, in place of the search.")
    ] = None,
    bootstraps: Annotated[bool, typer.Option(help="Run both bootstraps of the search.")] = True,
    sheet: Annotated[str | None, typer.Option(help="The sheet to read from xlsx files.")] = None,
) -> None:
    """Clean receptor counts from flow cytometry, by low bin search."""
    from punctum.base.progress import part_of
    from punctum.io.values import read_cells
    from punctum.study.receptors.analysis import analyse_receptors, with_bootstraps
    from punctum.study.receptors.cells import Experiment, read_tubes
    from punctum.study.receptors.output import receptor_output
    from punctum.study.receptors.protocol import Protocol

    record = (Protocol.load(protocol) if protocol else Protocol()).to_dict()
    for settings in (signal, search, mixture, bootstrap):
        record |= given_options(context, settings)
    if record["bead_levels"] and beads is None:
        raise InputError('Bead levels need --beads. To go without, give --bead-levels "".')
    with progress_bar() as progress:
        tubes = read_tubes(files, sheet, part_of(progress, 0, 0.2))
        record["channel"] = channel or record["channel"] or tubes[0].only_channel().name
        if pool and len(tubes) < 2:
            raise InputError("--pool needs two or more files.")
        experiment = Experiment(
            tuple(tubes),
            (POOL_NAME,) * len(tubes) if pool else (),
            read_cells(control) if control else None,
            read_cells(beads) if beads else None,
        )
        run = analyse_receptors(
            experiment,
            Protocol.from_dict(record),
            cutoffs=cutoff,
            progress=part_of(progress, 0.2, 0.4),
        )
        if bootstraps:
            run = with_bootstraps(run, part_of(progress, 0.4, 1))
    read = tuple(path for path in (*files, control, beads) if path)
    finish(replace(receptor_output(run), inputs=read), out)
