"""``punctum gold``"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from punctum.cli.folder import AcceptChanged, Cores, Scheduler, run_folder
from punctum.cli.options import Out, finish, given_options, progress_bar
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import GoldSettings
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
    statistics: Annotated[
        bool, typer.Option("--statistics", help="Also test for clustering and fit domain models.")
    ] = False,
    accept_changed: AcceptChanged = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
) -> None:
    """Find gold particles and their clusters in a micrograph, or in a folder of them.

    A folder becomes a study in the --out folder. Running again skips finished work, and keeps the
    study's corrections and any settings that are not given again.
    """
    from punctum.store.record import study_folder

    source = study_folder(source)
    if not source.is_dir():
        _one_file(source, out, settings, imports, domains if statistics else None)
        return
    from punctum.store.workers import Workers
    from punctum.study.gold.pipeline import KIND, write_report
    from punctum.study.run import Run

    given: dict[str, Any] = {}
    for part in (settings, imports, domains):
        given |= given_options(context, part)
    run = Run(source, out, given, statistics, accept_changed, Workers(cores, scheduler))
    run_folder(KIND, run, write_report)


def _one_file(
    path: Path,
    out: Path,
    settings: GoldSettings,
    imports: ImportSettings,
    statistics: DomainSettings | None,
) -> None:
    from punctum.study.gold.file import file_output

    with progress_bar() as progress:
        output = file_output(path, settings, imports, statistics, progress)
    finish(replace(output, inputs=(path,)), out)
