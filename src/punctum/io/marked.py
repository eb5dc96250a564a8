"""Read the points of one image, as the user's import settings describe them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.alignment import TURNS, Reading, check_marks
from punctum.io.columns import PIXELS
from punctum.io.points import read_points
from punctum.io.settings import ImportSettings

IMAGE_COLUMNS = ("image", "slice")


class FrameError(InputError):
    """A point file has no image, and nobody has said how large the image was."""


class MisplacedError(InputError):
    """Points that miss their image's particles. ``fix`` holds the settings under which they fit."""

    def __init__(self, message: str, fix: Mapping[str, object] = {}) -> None:
        super().__init__(message)
        self.fix = dict(fix)


def frame_for(path: Path, settings: ImportSettings) -> tuple[int, int]:
    """Return the height and width for a point file with no image. They are never guessed."""
    if (shape := settings.shape()) is not None:
        return shape
    read_points(path, columns=settings.columns(), pixel_size_nm=1)  # Is it a point file at all?
    raise FrameError(
        f"{path.name} has no image of the same name, so give the frame size (--frame): the width "
        "and height in pixels of the image on which it was marked."
    )


def read_one_image(
    path: Path, settings: ImportSettings, pixel_size_nm: float | None, shape: tuple[int, int] | None
) -> pd.DataFrame:
    """Read points that must all lie on one image of this shape."""
    points = read_points(
        path,
        unit=settings.unit,
        pixel_size_nm=pixel_size_nm,
        shape=shape,
        columns=settings.columns(),
    )
    for name in points:
        if name.casefold() in IMAGE_COLUMNS and points[name].nunique() > 1:
            raise InputError(
                f"{path.name} has points from several images (see its column '{name}'). "
                "Save a file for each."
            )
    return points


def read_marks(
    path: Path,
    settings: ImportSettings,
    pixel_size_nm: float | None,
    shape: tuple[int, int],
    image: NDArray[Any] | None,
) -> pd.DataFrame:
    """Read points that must lie on the particles of ``image``, if there is one to check them by.

    ``attrs["turn"]`` says how they were turned.
    """
    turn, fits = settings.turn or "", True
    if image is not None and settings.check_points:
        raw = read_one_image(path, replace(settings, unit="px"), pixel_size_nm, None)
        size = None if raw.attrs["names_unit"] else pixel_size_nm
        given = Reading((settings.unit or PIXELS) if size else PIXELS, turn)
        alignment = check_marks(image, raw[["y", "x"]].to_numpy(), given, size)
        if alignment.better == replace(given, turn=""):
            turn = ""
        elif alignment.better is not None:
            raise _misplaced(path, given, alignment.better)
        else:
            fits = alignment.fits
    frame = (shape[1], shape[0]) if turn == "swap-xy" else shape
    points = read_one_image(path, settings, pixel_size_nm, frame)  # It may know a plainer cause.
    if not fits:
        raise MisplacedError(
            f"{path.name}: its points do not lie on particles, in any unit or flipped. Check that "
            "they belong to this image, at this pixel size. To use them all the same, turn off "
            "'Check the points' (--no-check-points)."
        )
    points[["y", "x"]] = Reading(turn=turn).applied(points[["y", "x"]].to_numpy(), shape, None)
    points.attrs["turn"] = turn
    if turn:
        points.attrs["notes"] += (f"{path.name}: its points were read {TURNS[turn]}.",)
    return points


def _misplaced(path: Path, given: Reading, better: Reading) -> MisplacedError:
    fix, how = {}, []
    if better.unit != given.unit:
        fix["unit"] = better.unit
        how.append(f"in {better.unit.replace('um', 'µm')}")
    if better.turn and better.turn != given.turn:
        fix["turn"] = better.turn
        how.append(TURNS[better.turn])
    options = " ".join(f"--{name} {value}" for name, value in fix.items())
    return MisplacedError(
        f"{path.name}: its points do not lie on particles, but do when read {' and '.join(how)} "
        f"({options}).",
        fix,
    )
