"""What a user may have to say about image and point files, which do not always say it."""

import re
from dataclasses import dataclass
from typing import Literal

from punctum.base.errors import InputError
from punctum.base.settings import Settings, setting

_FRAME = re.compile(r"\s*([1-9]\d*)\s*(?:[x×,*]\s*([1-9]\d*))?\s*(?:px)?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class ImportSettings(Settings):
    """Each may be left empty, and then comes from the files."""

    pixel_size: float | None = setting(
        None,
        "Pixel size",
        "The side of one pixel, for the images whose files do not record it.",
        minimum=1e-6,
        unit="nm",
    )
    frame: str | None = setting(
        None,
        "Frame size",
        "For point files with no image: the width and height in pixels of the image on which "
        "they were marked, such as 2650x2650.",
    )
    unit: Literal["px", "nm", "um", "mm"] | None = setting(
        None,
        "Unit of the points",
        "The unit of the coordinates in point files whose header names none. ImageJ uses the "
        "image's calibration, and does not record it.",
    )
    turn: Literal["flip-y", "flip-x", "flip-both", "swap-xy"] | None = setting(
        None,
        "Turn the points",
        "For points that were marked on a flipped view of the image, as Fiji shows an MRC file. "
        "Points that fit their image as they are stay as they are.",
        advanced=True,
    )
    check_points: bool = setting(
        True,
        "Check the points",
        "Refuse imported points that do not lie on particles in their image.",
        advanced=True,
    )
    plane: int | None = setting(
        None,
        "Plane",
        "Which plane of a stack to use, counted from 1. Images of one plane are used as they are.",
        minimum=1,
        advanced=True,
    )
    x_column: str | None = setting(
        None,
        "x column",
        "The column of point files that holds x, by heading or number, where that is unclear.",
        advanced=True,
    )
    y_column: str | None = setting(
        None,
        "y column",
        "The column of point files that holds y, by heading or number, where that is unclear.",
        advanced=True,
    )
    point_files: bool = setting(
        True,
        "Use point files",
        "Take an image's points from the point file of the same name, where there is one, "
        "instead of detecting them.",
        advanced=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shape()
        if bool(self.x_column) != bool(self.y_column):
            raise InputError("Give both the x column and the y column, or neither.")

    def shape(self) -> tuple[int, int] | None:
        """Return the frame as height and width."""
        if not self.frame:
            return None
        if (match := _FRAME.fullmatch(self.frame)) is None:
            raise InputError(f"'{self.frame}' is not a frame size. Write it like 2650x2650.")
        return int(match[2] or match[1]), int(match[1])

    def columns(self) -> tuple[str, str] | None:
        """Return the chosen columns, y first."""
        return (self.y_column, self.x_column) if self.y_column and self.x_column else None
