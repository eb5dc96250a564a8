"""``punctum gold``"""

from pathlib import Path
from typing import Annotated, Any

import typer

from punctum.cli import folder
from punctum.cli.options import Out, given_options
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import GoldSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.io.settings import ImportSettings


def command(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(help="A micrograph, a point file, a folder of either, or a study."),
    ],
    out: Out,
    settings: GoldSettings,
    imports: ImportSettings,
    domains: DomainSettings,
    signalling: SignallingSettings,
    statistics: Annotated[
        bool,
        typer.Option(
            "--statistics", help="Also test for clustering, fit domains and predict signalling."
        ),
    ] = False,
    sheet: folder.Sheet = None,
    exclude: folder.Exclude = None,
    include: folder.Include = None,
    replace_pixel_size: folder.ReplacePixelSize = False,
    accept_changed: folder.AcceptChanged = False,
    detect_again: folder.DetectAgain = False,
    cores: folder.Cores = None,
    scheduler: folder.Scheduler = None,
) -> None:
    """Find gold particles and their clusters in a micrograph, or in a folder of them.

    A folder that has no study becomes one, in the --out folder. Running again skips finished work,
    and keeps the study's hand work and any settings that are not given again.
    """
    from punctum.store.workers import Workers
    from punctum.study.run import Run

    given: dict[str, Any] = {}
    for part in (settings, imports, domains, signalling):
        given |= given_options(context, part)
    run = Run(
        source,
        out,
        given,
        statistics,
        Workers(cores, scheduler),
        accept_changed=accept_changed,
        detect_again=detect_again,
        replace_pixel_size=replace_pixel_size,
        sheet=sheet,
        exclude=exclude or (),
        include=include or (),
    )
    folder.run_and_announce("gold", run)
