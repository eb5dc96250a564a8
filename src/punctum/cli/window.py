"""``punctum`` with no command."""

import os
import sys
from pathlib import Path

import typer

from punctum.cli.options import finish

SAMPLE_FOLDER = Path("punctum-output")


def start(sample: bool) -> None:
    """Open napari or, with no display, analyse the sample."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        from punctum.panels.window import open_window

        open_window(sample)
    elif sample:
        from punctum.jobs.gold_sample import sample_output

        typer.echo("There is no display, so the simulated micrograph is analysed without one.")
        finish(sample_output(), SAMPLE_FOLDER)
    else:
        typer.echo("There is no display for napari. See punctum --help for commands.", err=True)
        raise typer.Exit(1)
