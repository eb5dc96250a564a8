"""``punctum fish``"""

from pathlib import Path
from typing import Annotated

import typer

from punctum.cli.folder import AcceptChanged, Cores, Scheduler, run_folder
from punctum.cli.options import Out, given_options
from punctum.fish.settings import FishSettings


def command(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(
            help="A folder of larva images with a subfolder for each group, or a study."
        ),
    ],
    out: Out,
    settings: FishSettings,
    pixel_size: Annotated[
        float | None, typer.Option(help="The side of a pixel in nm, if the files do not say.")
    ] = None,
    statistics: Annotated[
        bool, typer.Option("--statistics", help="Also test whether the groups differ.")
    ] = False,
    accept_changed: AcceptChanged = False,
    cores: Cores = None,
    scheduler: Scheduler = None,
) -> None:
    """Map larvae onto the template fish, and find and pool their fluorescent foci.

    The folder becomes a study in the --out folder. Running again skips finished work, and keeps the
    study's corrections and any settings that are not given again.
    """
    from punctum.io.settings import ImportSettings
    from punctum.store.record import study_folder
    from punctum.store.study import Study
    from punctum.store.workers import Workers
    from punctum.study.fish.pipeline import KIND
    from punctum.study.fish.template import injection_region
    from punctum.study.run import Run

    source = study_folder(source)
    given = given_options(context, settings)
    for name in ("template", "regions"):
        if given.get(name):
            given[name] = str(Path(given[name]).resolve())
    if pixel_size is not None:
        given["pixel_size"] = ImportSettings(pixel_size=pixel_size).pixel_size
    # A setting that cannot work must not reach the study, which would keep it.
    kept = next((Study.open(f).settings for f in (source, out) if Study.exists(f)), {})
    injection_region(FishSettings.from_dict(kept | given))
    run_folder(KIND, Run(source, out, given, statistics, accept_changed, Workers(cores, scheduler)))
