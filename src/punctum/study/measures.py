"""A measure is declared once. Tables, plots, tests and the manual's lists follow from that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import pandas as pd

from punctum.base.units import NM_PER_UNIT, PHYSICAL_SUFFIXES, PIXEL_SUFFIXES, physical_factor

R = TypeVar("R")
UNIT_WORDS = {
    "nm": "nm",
    "nm2": "nm²",
    "um": "µm",
    "um2": "µm²",
    "per_um2": "per µm²",
    "px": "px",
    "px2": "px²",
    "per_px2": "per px²",
}


@dataclass(frozen=True)
class Measure(Generic[R]):
    """One value for each specimen, which ``of`` takes from its result, in pixels.

    ``power`` is that of length in its unit: 1 for a length, 2 for an area and -2 for a density.
    ``compared`` is the scale on which groups are compared on it, if they are.
    """

    name: str
    label: str
    meaning: str
    of: Callable[[R], Any]
    power: int = 0
    compared: Literal["linear", "log", "share"] | None = None
    also_in_pixels: bool = False
    in_micrometres: bool = False
    """Whether it is shown in µm, and has such a column beside the one in nm."""

    def column(self, calibrated: bool) -> str:
        """Return its heading in a table, which ends in its unit."""
        return f"{self.name}_{self._unit(calibrated)}" if self.power else self.name

    def axis_label(self, calibrated: bool) -> str:
        """Return its name in a figure or a sentence, with its unit."""
        return f"{self.label} ({UNIT_WORDS[self._unit(calibrated)]})" if self.power else self.label

    def cells(self, result: R, pixel_size_nm: float | None) -> dict[str, Any]:
        """Return its cells in a specimen's row."""
        value = self.of(result)
        in_pixels = {self.column(False): value}
        if not self.power or pixel_size_nm is None:
            return in_pixels
        in_nm = f"{self.name}_{PHYSICAL_SUFFIXES[self.power]}"
        physical = {in_nm: value * physical_factor(self.power, pixel_size_nm)}
        if self.in_micrometres:
            physical[self.column(True)] = value * (pixel_size_nm / NM_PER_UNIT["um"]) ** self.power
        return in_pixels | physical if self.also_in_pixels else physical

    def _unit(self, calibrated: bool) -> str:
        unit = (PHYSICAL_SUFFIXES if calibrated else PIXEL_SUFFIXES)[self.power]
        return unit.replace("nm", "um") if self.in_micrometres else unit


def row_of(
    result: R, measures: Iterable[Measure[R]], pixel_size_nm: float | None
) -> dict[str, Any]:
    """Return a specimen's cells, each under a heading that ends in its unit."""
    cells = (measure.cells(result, pixel_size_nm) for measure in measures)
    return {column: value for each in cells for column, value in each.items()}


def compared_labels(table: pd.DataFrame, measures: Sequence[Measure[R]]) -> dict[str, str]:
    """Label the columns that groups are compared on: in physical units, if any row has those."""
    units = ((m, m.column(True) in table) for m in measures if m.compared)
    return {m.column(calibrated): m.axis_label(calibrated) for m, calibrated in units}
