"""``punctum fish``"""

from pathlib import Path
from typing import Annotated

import typer

from punctum.cli import folder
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
    sheet: folder.Sheet = None,
    exclude: folder.Exclude = None,
    include: folder.Include = None,
    replace_pixel_size: folder.ReplacePixelSize = False,
    accept_changed: folder.AcceptChanged = False,
    detect_again: folder.DetectAgain = False,
    cores: folder.Cores = None,
    scheduler: folder.Scheduler = None,
) -> None:
    """Map larvae onto the template fish, and find and pool their fluorescent foci.

    A folder that has no study becomes one, in the --out folder. Running again skips finished work,
    and keeps the study's hand work and any settings that are not given again.
    """
    from punctum.store.workers import Workers
    from punctum.study.run import Run

    given = given_options(context, settings)
    for name in ("template", "regions"):
        if given.get(name):
            given[name] = str(Path(given[name]).resolve())
    if pixel_size is not None:
        given["pixel_size"] = pixel_size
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
    folder.run_and_announce("fish", run)
