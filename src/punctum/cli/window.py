"""``punctum`` with no command."""

import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import typer

from punctum.cli.folder import run_and_announce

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
        typer.echo("There is no display, so the simulated micrograph is analysed without one.")
        _analyse_sample()
    else:
        typer.echo("There is no display for napari. See punctum --help for commands.", err=True)
        raise typer.Exit(1)


def _analyse_sample() -> None:
    from punctum.gold.micrographs import simulate_micrograph
    from punctum.study.gold.sample import SAMPLE_NAME, SAMPLE_SETTINGS, write_micrograph
    from punctum.study.run import Run

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{SAMPLE_NAME}.tif")
        write_micrograph(simulate_micrograph(), path)
        run_and_announce("gold", Run(path, SAMPLE_FOLDER, SAMPLE_SETTINGS))
