"""One slider, for whichever number of the scenario is chosen beside it."""

import math

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QSlider

from punctum.panels.kit import choice
from punctum.panels.kit.widgets import Column
from punctum.vegf.quantities import LEVELS, QUANTITIES, largest_value, value_of
from punctum.vegf.scenario import Scenario

STEPS = 400
RANGES = dict.fromkeys(LEVELS, (100.0, 200_000.0)) | {
    "dose_mg_kg": (0.1, 100.0),
    "tumour_cm3": (0.1, 1000.0),
}
FIRST = "tumour_ec.vegfr1"


class ValueSlider(Column):
    """Its ``bar`` moves by equal ratios, and its ``picker`` chooses the number."""

    def __init__(self) -> None:
        super().__init__()
        self.names = list(RANGES)
        self.picker = choice(
            (QUANTITIES[name].label for name in self.names),
            "What the slider changes. Measured cells are all scaled alike.",
        )
        self.picker.setCurrentIndex(self.names.index(FIRST))
        self.bar = QSlider(Qt.Orientation.Horizontal, maximum=STEPS)
        self.bar.setToolTip("Drag, and the plot follows.")
        line = self.row(self.picker, self.bar).layout()
        line.setStretch(0, 2)
        line.setStretch(1, 1)

    @property
    def name(self) -> str:
        """The quantity that the slider changes."""
        return self.names[self.picker.currentIndex()]

    def value(self, scenario: Scenario) -> float:
        """Return the slider's value, to three figures, within what this scenario allows."""
        low, high = RANGES[self.name]
        value = float(f"{low * (high / low) ** (self.bar.value() / STEPS):.3g}")
        return min(value, largest_value(scenario, self.name))

    def follow(self, scenario: Scenario) -> None:
        """Stand at a scenario's value, with no signal."""
        low, high = RANGES[self.name]
        share = math.log(max(value_of(scenario, self.name), low) / low, high / low)
        with QSignalBlocker(self.bar):
            self.bar.setValue(round(STEPS * share))
