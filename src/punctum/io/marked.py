"""Read the points of one image, as the user's import settings describe them."""

from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.points import read_points
from punctum.io.settings import ImportSettings

IMAGE_COLUMNS = ("image", "slice")


class FrameError(InputError):
    """A point file has no image, and nobody has said how large the image was."""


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
    path: Path, settings: ImportSettings, pixel_size_nm: float | None, shape: tuple[int, int]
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
