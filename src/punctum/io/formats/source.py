"""What the reader of an image format hands over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from punctum.io.calibration import UNKNOWN, Sizes

MAX_VALUES = 2_000_000_000


@dataclass(frozen=True)
class Source:
    """A scene's own account of itself, and the calls that decode its pixels.

    ``axes`` are in the file's order: Y, X, C for channels, S for colours, T for time, and any
    other letter for a stack. ``load_plane`` decodes one plane, counted from 0, where that is
    cheaper than decoding all.
    """

    shape: tuple[int, ...]
    axes: str
    load: Callable[[], NDArray[Any]]
    sizes: Sizes = UNKNOWN
    z_step_nm: float | None = None
    channel_names: tuple[str, ...] = ()
    load_plane: Callable[[int], NDArray[Any]] | None = None
    inverting_lut: bool = False


class Scene(NamedTuple):
    """One place that was imaged. ``name`` is empty if the file gives it none."""

    name: str
    open: Callable[[], Source]
    folder: str = ""
    """Where its files lie, in an image that is a folder."""
