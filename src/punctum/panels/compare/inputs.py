"""The steps that choose the groups to compare and the template that they were made on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer, Points
from napari.utils.events import Event
from qtpy.QtCore import QObject, QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import QListWidget, QListWidgetItem

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.fish.comparison.settings import AlignSettings, ColumnSettings
from punctum.fish.template import default_template
from punctum.panels.kit import LayerChoice, Panel, SettingsForm, choice, dialogs, sentence
from punctum.panels.kit.layers import is_own
from punctum.panels.template_layers import TemplateLayers, points_in
from punctum.panels.workspace import workspace_of
from punctum.store.study import Study
from punctum.study.fish.compare.inputs import Source, mask_from, read_mask, read_tables

if TYPE_CHECKING:
    from punctum.study.fish.larva import Larva

STUDY, LAYERS, TABLES, SIMULATION = "The open study", "Points layers", "Tables", "A simulation"
OURS, MASK, ENDS = "Punctum's template", "My own mask", "Another: align by snout and tail"
ENDS_LAYER = "Snout and tail"


def is_mask(layer: Layer) -> bool:
    """Say whether a layer could be the user's mask of a body."""
    return isinstance(layer, Image | Labels) and layer.ndim == 2 and not is_own(layer)


def pixels_of(mask: Layer | None) -> np.ndarray | None:
    """Return a mask as it is painted now, without copying it."""
    return None if mask is None else np.asarray(mask.data)


def open_mask(panel: Panel, masks: LayerChoice, path: Path | None = None) -> None:
    """Read a mask, asking for it if there is no ``path``, and choose its new layer."""
    if path := path or dialogs.open_file(panel, "Open a mask", "Images (*.png *.tif *.tiff *.jpg)"):
        panel.run(
            lambda _: read_mask(path).astype(np.uint8),
            lambda mask: masks.choose(panel.viewer.add_labels(mask, name=path.stem, opacity=0.3)),
        )


class LayerTicks(QListWidget):
    """The user's Points layers, each with a tick. ``changed`` follows the ticks."""

    changed = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(
            toolTip="Each ticked layer is a group, unless it has a 'group' feature. A 'fish' "
            "feature names the larvae."
        )
        self.setFixedHeight(70)
        self._viewer = panel.viewer
        self._layers: list[Points] = []
        for name in ("inserted", "removed", "renamed"):
            panel.listen(getattr(panel.viewer.layers.events, name), self._refresh)
        self._refresh()
        self.itemChanged.connect(self.changed)

    @property
    def ticked(self) -> list[Points]:
        """The layers to compare."""
        states = (self.item(row).checkState() for row in range(self.count()))
        pairs = zip(self._layers, states, strict=True)
        return [layer for layer, state in pairs if state == Qt.CheckState.Checked]

    def _refresh(self) -> None:
        before = self.ticked
        unticked = [layer for layer in self._layers if layer not in before]
        self._layers = [
            layer
            for layer in self._viewer.layers
            if isinstance(layer, Points) and layer.ndim == 2 and not is_own(layer)
        ]
        with QSignalBlocker(self):
            self.clear()
            for layer in self._layers:
                state = Qt.CheckState.Unchecked if layer in unticked else Qt.CheckState.Checked
                QListWidgetItem(layer.name, self).setCheckState(state)
        if self.ticked != before:
            self.changed.emit()


class GroupInputs(QObject):
    """Two steps of the panel. ``changed`` says that their ``value`` may be another."""

    changed = Signal()

    def __init__(self, panel: Panel, layers: TemplateLayers, sample: Callable[[], None]) -> None:
        super().__init__(panel)
        self._panel, self._layers = panel, layers
        self._workspace = workspace_of(panel.viewer)
        self._tables: dict[str, pd.DataFrame] = {}
        self._simulation: Source | None = None
        self.columns = SettingsForm(ColumnSettings)
        self._add_groups_step(sample)
        self._add_template_step()
        for control in (self.origin, self.made_on):
            control.currentIndexChanged.connect(self._on_choice_changed)
        for control in (self.columns, self.ends, self.masks, self.ticks):
            control.changed.connect(self.changed)
        panel.listen(self._workspace.changed, self.changed.emit)
        panel.listen(self._workspace.study_changed, self._offer_study)
        self.origin.setCurrentText(LAYERS if self.ticks.count() > 1 else TABLES)
        self._offer_study()
        self._on_choice_changed()

    @property
    def frame(self) -> Layer | None:
        """The layer of the user's own mask, if the points lie on one."""
        uses_mask = self._is_the_users() and self.made_on.currentText() == MASK
        return self.masks.layer if uses_mask else None

    def open_tables(self, paths: list[Path] | None = None) -> None:
        """Read tables of points, asking for them if there are no ``paths``."""
        patterns = "Tables (*.csv *.tsv *.txt *.xlsx)"
        if paths := paths or dialogs.open_files(self._panel, "Open tables of points", patterns):
            self._panel.run(lambda _: read_tables(paths), self._take_tables)

    def use_simulation(self, source: Source) -> None:
        """Compare simulated groups."""
        self._simulation = source
        self.origin.setCurrentText(SIMULATION)
        self.changed.emit()

    def click_ends(self) -> None:
        """Let the user click on the snout and then the tail."""
        first = {"face_color": "yellow", "size": 8}
        if tables := self._open_tables():  # Where the tables put the foci, before any alignment.
            foci = Source.from_tables(tables, self.columns.value()).foci
            self._layers.show_template(default_template())
            self._layers.show_foci("Foci", foci, list(foci["group"].unique()))
        layer = self._layers.show(ENDS_LAYER, "points", np.empty((0, 2)), first)
        self._panel.relay(layer.events.data, self._on_ends_edited)
        self._layers.start_adding(layer)
        self._panel.say("Click on the snout, and then on the tip of the tail.")

    def value(self) -> object:
        """Return what the chosen groups are made from."""
        origin, made_on = self.origin.currentText(), self.made_on.currentText()
        if origin == SIMULATION:
            return self._simulation
        if origin == STUDY:
            return self._study().key(), self.columns.value()
        # Hashed by pandas, since a user's columns may hold anything.
        tables = [
            (name, list(table), pd.util.hash_pandas_object(table))
            for name, table in (self._layer_tables() or self._open_tables()).items()
        ]
        ends = self.ends.value() if made_on == ENDS else None
        return tables, self.columns.value(), made_on, ends, pixels_of(self.frame)

    def _layer_tables(self) -> dict[str, pd.DataFrame]:
        """Return the points and features of the ticked layers, if layers are what is compared."""
        tables = {}
        for layer in self.ticks.ticked if self.origin.currentText() == LAYERS else []:
            y, x = points_in(layer, self.frame).T
            tables[layer.name] = layer.features.assign(y=y, x=x)
        return tables

    def loader(self) -> Callable[[Progress], Source]:
        """Note what is chosen now, and return the work that loads it, for a worker to do."""
        origin, simulation = self.origin.currentText(), self._simulation
        if origin == SIMULATION:
            if simulation is None:
                raise InputError("Simulate groups in the Pattern simulator, or try the sample.")
            return lambda _: simulation
        if origin == STUDY:
            return partial(_pool, self._study(), self.columns.value())
        tables, columns = self._layer_tables() or self._open_tables(), self.columns.value()
        made_on, frame = self.made_on.currentText(), self.frame
        ends = self.ends.value() if made_on == ENDS else AlignSettings()
        if made_on == MASK and frame is None:
            raise InputError("Choose or open the mask of your template.")
        if made_on == ENDS and ends.snout_x is None:
            raise InputError("Type or click the snout and the tail of your template.")
        picture = None if frame is None else (np.array(frame.data), frame.name)
        return lambda _: Source.from_tables(tables, columns).placed(
            None if picture is None else mask_from(*picture), ends
        )

    def _study(self) -> "Study[Larva]":
        study = self._workspace.study
        if study is None or not self._has_study():
            raise InputError("No fish study is open. Open one in the Study panel.")
        return study

    def _add_groups_step(self, sample: Callable[[], None]) -> None:
        step, button = self._panel.step("1. Groups"), self._panel.button
        self.origin = choice([STUDY, LAYERS, TABLES, SIMULATION], "Where the foci come from.")
        step.field("Foci from", self.origin)
        self.ticks = step.add(LayerTicks(self._panel))
        self._names = step.add(sentence("No tables are open."))
        step.row(
            button(
                "Open tables…",
                "Open a table of x and y for each group, or one with a 'group' column. A 'fish' "
                "column names the larvae.",
                self.open_tables,
            ),
            button("Try the sample", "Compare two simulated cell lines.", sample),
        )

    def _add_template_step(self) -> None:
        panel, self.ends = self._panel, SettingsForm(AlignSettings)
        self._template_step = step = panel.step("Template")
        self.made_on = choice([OURS, MASK, ENDS], "The template on which the points were made.")
        step.field("Points made on", self.made_on)
        self.masks = LayerChoice(
            panel.viewer, is_mask, "Your template's body, with the snout left and the belly down."
        )
        opener = panel.button(
            "Open…", "Open a picture of the body.", lambda: open_mask(panel, self.masks)
        )
        self._mask_line = step.field("Mask", self.masks, opener)
        self._ends_box = step.add(self.ends.widget())
        self._ends_box.add(
            panel.button("Click snout and tail", "Mark both in the viewer.", self.click_ends)
        )

    def _has_study(self) -> bool:
        return self._workspace.study is not None and self._workspace.study.kind == "fish"

    def _offer_study(self) -> None:
        if self._has_study():
            self.origin.setCurrentText(STUDY)

    def _is_the_users(self) -> bool:
        return self.origin.currentText() in (LAYERS, TABLES)

    def _open_tables(self) -> dict[str, pd.DataFrame]:
        return self._tables if self.origin.currentText() == TABLES else {}

    def _take_tables(self, tables: dict[str, pd.DataFrame]) -> None:
        self._tables = tables
        self._names.setText(", ".join(f"{name} ({len(t):,} foci)" for name, t in tables.items()))
        self.origin.setCurrentText(TABLES)
        self.changed.emit()

    def _on_choice_changed(self) -> None:
        self.ticks.setVisible(self.origin.currentText() == LAYERS)
        self._names.setVisible(self.origin.currentText() == TABLES)
        self._template_step.setVisible(self._is_the_users())
        self._mask_line.setVisible(self.made_on.currentText() == MASK)
        self._ends_box.setVisible(self.made_on.currentText() == ENDS)
        self.changed.emit()

    def _on_ends_edited(self, event: Event) -> None:
        if event.action in ("added", "changed") and len(event.source.data) >= 2:
            (snout_y, snout_x), (tail_y, tail_x) = points_in(event.source, None)[-2:].round(1)
            self.ends.edit(snout_x=snout_x, snout_y=snout_y, tail_x=tail_x, tail_y=tail_y)


def _pool(study: "Study[Larva]", columns: ColumnSettings, progress: Progress) -> Source:
    # Imported by the worker, since it loads all of the image analysis.
    from punctum.study.fish.source import source_of

    return source_of(study).relabelled(columns)
