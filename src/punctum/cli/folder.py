"""What the commands that turn a folder into a study share."""

from typing import TYPE_CHECKING, Annotated

import typer

from punctum.base.errors import InputError
from punctum.cli.options import announce, progress_bar

if TYPE_CHECKING:
    from punctum.study.registry import Kind
    from punctum.study.run import Run, Writer

AcceptChanged = Annotated[
    bool, typer.Option("--accept-changed", help="Keep the corrections of images that have changed.")
]
Cores = Annotated[int | None, typer.Option(min=1, help="How many cores to use. By default, all.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on a dask cluster that sees the same files."),
]


def run_folder(kind: "Kind", run: "Run", write: "Writer | None" = None) -> None:
    """Run a study with a progress bar, and fail at the end if any file could not be used."""
    from punctum.store.findings import listed
    from punctum.study.run import run_study

    with progress_bar() as progress:
        output, findings = run_study(kind, run, progress, write)
    announce(output, run.out)
    if findings.problems:
        names = listed([problem.name for problem in findings.problems])
        raise InputError(f"These could not be used, for the reasons above: {names}.")
