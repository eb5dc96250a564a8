"""What the commands that run a study share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from punctum.cli.options import announce, progress_bar

if TYPE_CHECKING:
    from punctum.study.run import Run

AcceptChanged = Annotated[
    bool, typer.Option("--accept-changed", help="Keep the hand work on files that have changed.")
]
DetectAgain = Annotated[
    bool,
    typer.Option(
        "--detect-again",
        help="Replace the points of an earlier version of the detector. Hand work is kept.",
    ),
]
ReplacePixelSize = Annotated[
    bool,
    typer.Option(
        "--replace-pixel-size", help="Give --pixel-size to every image, even one that has its own."
    ),
]
Sheet = Annotated[
    Path | None,
    typer.Option(
        help="A table with a column 'image', and any of group, replicate, experiment and "
        "time_point. Its cells replace what the folders' names say."
    ),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Leave an image out from now on. May be repeated."),
]
Include = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Take an excluded image back in. May be repeated."),
]
Cores = Annotated[int | None, typer.Option(min=1, help="How many cores to use. By default, all.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on a dask cluster that sees the same files."),
]


def run_and_announce(kind: str, run: "Run") -> None:
    """Run a study with a progress bar, and print what it found."""
    from punctum.study.registry import kind_named
    from punctum.study.run import run_study

    with progress_bar() as progress:
        output = run_study(kind_named(kind), run, progress)
    announce(output, run.out)
