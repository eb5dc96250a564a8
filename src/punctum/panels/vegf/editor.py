"""The controls that hold a scenario: receptor levels, treatment and parameters."""

from dataclasses import replace

import numpy as np
from qtpy.QtCore import QObject, Signal
from qtpy.QtWidgets import QLabel, QWidget

from punctum.base.errors import InputError
from punctum.panels.kit import SettingsForm, TableView, line_edit
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.widgets import Column, when_typed
from punctum.study.vegf.data import Slot, level_at, slot_name, with_levels
from punctum.study.vegf.names import marked_edited
from punctum.vegf.quantities import parameter_table
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import CELL_TYPES, RECEPTORS, Treatment

LABEL_COLUMN_WIDTH = 175


class ScenarioEditor(QObject):
    """Shows a scenario and reads it back. ``changed`` says that the user edited something.

    ``refused`` gives the reason when a parameter is put back to what it was.
    """

    changed = Signal()
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._shown = Scenario()
        self.treatment = SettingsForm(Treatment)
        self.treatment.changed.connect(self.changed)
        self.levels = Column()
        self.levels.field("Per cell", *(QLabel(label) for label in RECEPTORS.values()))
        self.boxes: dict[Slot, QWidget] = {}
        for cell_type, label in CELL_TYPES.items():
            slots = [(cell_type, receptor) for receptor in RECEPTORS]
            self.boxes |= {slot: self._box(slot) for slot in slots}
            self.levels.field(label, *(self.boxes[slot] for slot in slots))
        self.parameters = TableView(
            "Every parameter, with its unit and source. Double-click a value to change it.",
            editable=["value"],
        )
        self.parameters.edited.connect(self._on_parameter_edited)
        self.show(self._shown)
        self.parameters.setColumnWidth(0, LABEL_COLUMN_WIDTH)

    def show(self, scenario: Scenario) -> None:
        """Put a scenario in the controls, without ``changed``."""
        if self.parameters.table.empty or scenario.parameters != self._shown.parameters:
            self.parameters.show_table(parameter_table(scenario.parameters))
        self._shown = scenario
        self.treatment.set_value(Treatment.from_dict(scenario.to_dict()))
        for slot, box in self.boxes.items():
            level = level_at(scenario, slot)
            box.setText(_text(scenario, slot))
            box.setPlaceholderText(f"{np.size(level):,} cells" if np.ndim(level) else "")

    def value(self) -> Scenario:
        """Return the scenario, or raise ``InputError`` that names the number at fault."""
        scenario = self._shown
        for slot, box in self.boxes.items():
            if box.text().strip() != _text(self._shown, slot):
                level = parse_number(box.text(), slot_name(slot))
                try:
                    scenario = with_levels(scenario, {slot: level})
                except InputError as error:
                    raise InputError(f"{CELL_TYPES[slot[0]]}: {error}") from error
        treatment = self.treatment.value().to_dict()
        # The boxes show twelve figures, so a smaller difference is no edit.
        typed = {
            k: v for k, v in treatment.items() if f"{v:.12g}" != f"{getattr(scenario, k):.12g}"
        }
        if scenario is self._shown and not typed:
            return scenario
        return marked_edited(scenario.changed(**typed))

    def _box(self, slot: Slot) -> QWidget:
        box = line_edit(
            "",
            f"{slot_name(slot)}, per whole cell. Where measured cells are in use, type a number "
            "to replace them.",
        )
        when_typed(box, self.changed.emit)
        return box

    def _on_parameter_edited(self, row: int, _: str, text: str) -> None:
        label, name = self.parameters.table.iloc[row][["parameter", "name"]]
        try:
            parameters = replace(self._shown.parameters, **{name: parse_number(text, label)})
        except InputError as error:
            self.refused.emit(str(error))
            return
        self._shown = marked_edited(self._shown.changed(parameters=parameters))
        self.parameters.show_table(parameter_table(parameters))
        self.changed.emit()


def _text(scenario: Scenario, slot: Slot) -> str:
    level = level_at(scenario, slot)
    return "" if np.ndim(level) else f"{level:.6g}"
