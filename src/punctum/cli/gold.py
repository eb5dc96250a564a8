"""``punctum gold``"""

from functools import partial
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
    propose_sizes: Annotated[
        bool, typer.Option("--propose-sizes", help="With no --diameter, measure it in the images.")
    ] = False,
    learn: Annotated[
        bool,
        typer.Option(
            "--learn", help="Learn from the study's corrections, for the images not yet reviewed."
        ),
    ] = False,
    learn_from: Annotated[
        Path | None, typer.Option(metavar="STUDY", help="Use what another study has learnt.")
    ] = None,
    undo_learning: Annotated[
        bool, typer.Option("--undo-learning", help="Take back what was last learnt.")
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
    from punctum.cli.gold_detector import prepare
    from punctum.store.workers import Workers
    from punctum.study.run import Run

    given: dict[str, Any] = {}
    for part in (settings, imports, domains, signalling):
        given |= given_options(context, part)
    workers = Workers(cores, scheduler)
    run = Run(
        source,
        out,
        given,
        statistics,
        workers,
        accept_changed=accept_changed,
        detect_again=detect_again,
        replace_pixel_size=replace_pixel_size,
        sheet=sheet,
        exclude=exclude or (),
        include=include or (),
        prepare=partial(
            prepare,
            workers=workers,
            propose_sizes=propose_sizes,
            learn=learn,
            learn_from=learn_from,
            undo_learning=undo_learning,
        ),
    )
    folder.run_and_announce("gold", run)
