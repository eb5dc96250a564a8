"""Importing a file of points, with a question wherever the file leaves something open."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray
from qtpy.QtWidgets import QWidget

from punctum.io.columns import AmbiguousColumnsError
from punctum.io.marked import MisplacedError, read_marks
from punctum.io.points import UnitError
from punctum.io.settings import ImportSettings
from punctum.panels.kit import dialogs
from punctum.store.specimen import Specimen

UNITS = ["px", "nm", "um", "mm"]


def file_filter(name: str, suffixes: Iterable[str]) -> str:
    """Return a file dialog's filter, for endings in either case."""
    return f"{name} ({' '.join(f'*{s} *{s.upper()}' for s in suffixes)})"


def ask_frame(parent: QWidget) -> tuple[int, int] | None:
    """Ask how large the image was on which points were marked."""
    question = "The size in pixels of the image on which the points were marked (as 800x600):"
    text = dialogs.ask_text(parent, question)
    return ImportSettings(frame=text).shape() if text else None


def clarified(parent: QWidget, error: Exception, settings: ImportSettings) -> ImportSettings | None:
    """Ask for the columns, unit or turn that an error calls for. None means the user gave up."""
    if isinstance(error, MisplacedError) and error.fix.keys() != {"unit"}:
        question = "Read them that way?" if error.fix else "Use them all the same?"
        if not dialogs.confirm(parent, f"{error}\n\n{question}"):
            return None
        return ImportSettings.from_dict(settings.to_dict() | (error.fix or {"check_points": False}))
    if isinstance(error, AmbiguousColumnsError):
        columns = list(error.columns)
        x = dialogs.ask_choice(parent, f"{error}\n\nWhich column holds x?", columns)
        y = x and dialogs.ask_choice(parent, "Which holds y?", [c for c in columns if c != x])
        return replace(settings, x_column=x, y_column=y) if y else None
    fitting = error.fix["unit"] if isinstance(error, MisplacedError) else None
    units = sorted(UNITS, key=lambda unit: unit != fitting)
    unit = dialogs.ask_choice(parent, f"{error}\n\nIn which unit are the points?", units)
    return ImportSettings.from_dict(settings.to_dict() | {"unit": unit}) if unit else None


def read_points_asking(
    parent: QWidget,
    path: Path,
    specimen: Specimen,
    settings: ImportSettings,
    image: NDArray[Any] | None,
) -> pd.DataFrame | None:
    """Read points for a specimen. None means that the user gave up."""
    while True:
        try:
            return read_marks(path, settings, specimen.pixel_size_nm, specimen.shape, image)
        except (AmbiguousColumnsError, MisplacedError, UnitError) as error:
            if isinstance(error, UnitError) and settings.unit:
                raise
            if (answered := clarified(parent, error, settings)) is None:
                return None
            if answered == settings:
                raise
            settings = answered
