"""``punctum`` with no command."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import typer

from punctum.cli.options import finish

SAMPLE_FOLDER = Path("punctum-output")


def start(sample: bool) -> None:
    """Open napari or, with no display, analyse the sample."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        if not any(map(find_spec, ("PySide6", "PyQt6", "PyQt5"))):
            typer.echo("The window needs Qt. Install it: pip install PySide6-Essentials", err=True)
            raise typer.Exit(1)
        from punctum.panels.window import open_window

        open_window(sample)
    elif sample:
        from punctum.study.gold.sample import sample_output

        typer.echo("There is no display, so the simulated micrograph is analysed without one.")
        finish(sample_output(), SAMPLE_FOLDER)
    else:
        typer.echo("There is no display for napari. See punctum --help for commands.", err=True)
        raise typer.Exit(1)
